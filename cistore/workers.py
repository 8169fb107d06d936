"""Short tasks shared with other processes. Threads would only wait for the interpreter's lock.

A worker reads tasks from a pipe, and ends when that closes. Those of multiprocessing and joblib
would run the user's script again, or outlive a command that is killed and hold its output open.
"""

import multiprocessing
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread
from typing import IO, Any, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each takes 70 MB, and this process could not keep many more supplied.
_MOST_WORKERS = 7
_IDLE_SECONDS = 20
# A worker takes about so long to start, so none does until this process has worked as long.
_SECONDS_TO_START = 0.1
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class _Task(NamedTuple):
    work: Callable[[Any], Any]
    item: Any
    result: Future[Any]


class Workers:
    """For tasks that need these `modules`. They start when needed, and end when they are idle."""

    def __init__(self, *modules: str) -> None:
        self._modules, self._seconds_worked, self._has_failed = modules, 0.0, False
        self._suppliers: list[Thread] = []
        # Each entry invites one worker to help with a list of tasks.
        self._invitations: SimpleQueue[deque[_Task]] = SimpleQueue()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], most: int) -> list[Result]:
        """The result for each item, with at `most` so many at once. The `work` and the items must
        pickle. This process does each task that no worker has begun, or that one has failed."""
        tasks = [_Task(work, item, Future()) for item in items]
        waiting, helpers = deque(tasks), min(len(tasks), most) - 1
        results = []
        try:
            for task in tasks:
                if helpers > 0 and self._seconds_worked > _SECONDS_TO_START:
                    self._invite(waiting, helpers)
                    helpers = 0
                if task.result.cancel() or task.result.exception():
                    start = time.perf_counter()
                    results.append(work(task.item))
                    self._seconds_worked += time.perf_counter() - start
                else:
                    results.append(task.result.result())
        finally:
            waiting.clear()
        return results

    def _invite(self, tasks: deque[_Task], helpers: int) -> None:
        from joblib import cpu_count

        # Whoever started this process as a worker has a use for the other cores.
        if self._has_failed or multiprocessing.parent_process():
            return
        # In a bundled application, `sys.executable` would run the whole of it again.
        if getattr(sys, "frozen", False):
            return
        self._suppliers = [thread for thread in self._suppliers if thread.is_alive()]
        for number in range(min(helpers, cpu_count() - 1, _MOST_WORKERS)):
            self._invitations.put(tasks)
            if number == len(self._suppliers):
                self._suppliers.append(Thread(target=self._supply, daemon=True))
                self._suppliers[-1].start()

    def _supply(self) -> None:
        """Start a worker, and give it tasks from the ends of the lists until none come."""
        command = [sys.executable, "-P", "-m", __name__, *self._modules]
        settings = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        try:
            # In a session of its own, it leaves Ctrl-C for this process to answer.
            with Popen(
                command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                env=settings,
                start_new_session=True,
            ) as worker:
                assert worker.stdin and worker.stdout
                pickle.load(worker.stdout)
                while True:
                    tasks = self._invitations.get(timeout=_IDLE_SECONDS)
                    _hand_over(tasks, worker.stdin, worker.stdout)
        except Empty:
            return
        except Exception:
            self._has_failed = True


def _hand_over(tasks: deque[_Task], to_worker: IO[bytes], from_worker: IO[bytes]) -> None:
    with suppress(IndexError):
        while (task := tasks.pop()).result.set_running_or_notify_cancel():
            try:
                _send((task.work, task.item), to_worker)
                task.result.set_result(pickle.load(from_worker))
            except Exception as error:
                task.result.set_exception(error)
                raise


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _work(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)
    _send("ready", sys.stdout.buffer)
    with suppress(EOFError):
        while True:
            work, item = pickle.load(sys.stdin.buffer)
            _send(work(item), sys.stdout.buffer)


if __name__ == "__main__":
    _work(sys.argv[1:])
