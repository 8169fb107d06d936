"""How long work says where it is, and learns that its time is up."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

Listener = Callable[[str, int | None, int | None], None]
Item = TypeVar("Item")

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def watch_progress(listener: Listener) -> Iterator[None]:
    """Call `listener(task, done, total)` as the work inside goes on."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: str, done: int | None = None, total: int | None = None) -> None:
    """Tell the listener, if there is one, what is being done and how far it has come."""
    if listener := _listener.get():
        listener(task, done, total)


def tracked(task: str, items: Iterable[Item]) -> Iterator[Item]:
    """The items, with a report before each. They are listed first, to count them."""
    listed = list(items)
    for done, item in enumerate(listed):
        report(task, done, len(listed))
        yield item


@contextmanager
def stopped_by(event: Event) -> Iterator[None]:
    """Pass Ctrl-C on to a search in another thread, which no signal reaches."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


class OutOfTime(Exception):
    """Raised inside a search, and turned into `unknown` by its caller."""


class Deadline:
    """The moment by which a search must stop, so many `seconds` from now. With None, it never
    comes."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        """The seconds that are left, which are negative once it has passed."""
        return self._end - time.monotonic()

    def check(self) -> None:
        """Raise OutOfTime if it has passed, or KeyboardInterrupt if the search was told to stop."""
        if (stop := _stop.get()) and stop.is_set():
            raise KeyboardInterrupt
        if self.remaining <= 0:
            raise OutOfTime
