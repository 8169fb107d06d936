"""Short tasks shared with other processes. Threads would only wait for the interpreter's lock."""

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import cached_property
from importlib import import_module
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each takes 70 MB, and this process could not keep many more supplied.
_MOST_WORKERS = 7
_IDLE_SECONDS = 20
# A worker takes about so long to start, so none does until this process has worked as long.
_SECONDS_TO_START = 0.1
# While this process does a task of its own, a worker must not run out.
_TASKS_A_WORKER = 3


class Workers:
    """For tasks that need these `modules`. They start when needed, and end when they are idle."""

    def __init__(self, *modules: str) -> None:
        self._modules, self._seconds_alone = modules, 0.0
        self._greeting: Future[int] | None = None
        self._last_used = 0.0

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], most: int) -> list[Result]:
        """The result for each item, with at `most` so many at once. This process takes its share,
        and so never waits for a worker to start. The `work` and the items must pickle."""
        waiting = deque(enumerate(items))
        results: dict[int, Result] = {}
        sent: dict[int, Future[Result]] = {}
        while waiting:
            for place in [place for place, task in sent.items() if task.done()]:
                results[place] = sent.pop(place).result()
            if len(waiting) > 1 and most > 1 and self._are_ready():
                room = self._count * _TASKS_A_WORKER if most > self._count else most - 1
                while len(sent) < min(room, len(waiting) * self._count - self._count):
                    place, item = waiting.pop()
                    sent[place] = self._pool.submit(work, item)
            place, item = waiting.popleft()
            start = time.perf_counter()
            results[place] = work(item)
            self._seconds_alone += time.perf_counter() - start
        results |= {place: task.result() for place, task in sent.items()}
        return [results[place] for place in range(len(items))]

    def _are_ready(self) -> bool:
        if self._seconds_alone < _SECONDS_TO_START or not self._count:
            return False
        now = time.monotonic()
        if self._greeting is None or now - self._last_used > _IDLE_SECONDS / 2:
            self._greeting = self._pool.submit(int)
        self._last_used = now
        return self._greeting.done()

    @cached_property
    def _count(self) -> int:
        from joblib import cpu_count

        # Whoever started this process as a worker has a use for the other cores.
        return 0 if multiprocessing.parent_process() else min(cpu_count() - 1, _MOST_WORKERS)

    @cached_property
    def _pool(self) -> Executor:
        from joblib.externals.loky import ProcessPoolExecutor

        one_thread = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        pool: Executor = ProcessPoolExecutor(
            self._count,
            timeout=_IDLE_SECONDS,
            initializer=_prepare,
            initargs=self._modules,
            env=one_thread,
        )
        return pool


def _prepare(*modules: str) -> None:
    # Ctrl-C reaches every process, and is for the first to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in modules:
        import_module(module)
