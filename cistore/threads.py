"""Our matrices are small, so BLAS's threads mostly wait. Whole tasks run side by side instead."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# More threads would only wait for the interpreter's lock.
_MOST_THREADS = 3


@cache
def _controller() -> Any:
    import numpy  # noqa: F401  The controller sees only the libraries that are loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The caller's own setting comes back afterwards."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], most: int) -> list[Result]:
    """The result for each item, with at `most` so many at once. It pays for work in numpy."""
    threads = min(len(items), most, os.cpu_count() or 1, _MOST_THREADS)
    if threads < 2:
        return [*map(work, items)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
