"""Our matrices are small, so BLAS's threads mostly wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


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
