"""Progress on stderr, for work that lasts over two seconds."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cistore.progress import watch_progress

_QUIET_SECONDS = 2.0
_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 10.0


class _Ticker(threading.Thread):
    """A thread, because a solver or a query can work for long without reporting."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.state: tuple[str, int | None, int | None] = "Working", None, None
        self._finished = threading.Event()

    def run(self) -> None:
        start, wait, terminal = time.monotonic(), _QUIET_SECONDS, sys.stderr.isatty()
        with suppress(OSError):
            while not self._finished.wait(wait):
                task, done, total = self.state
                count = f": {done:,}" + (f" of {total:,}" if total else "") if done else ""
                text = f"{task}{count} ({time.monotonic() - start:.0f} s)"
                sys.stderr.write(f"\r\x1b[K{text}" if terminal else f"{text}\n")
                sys.stderr.flush()
                wait = _TERMINAL_SECONDS if terminal else _LOG_SECONDS
            if terminal and wait != _QUIET_SECONDS:
                sys.stderr.write("\r\x1b[K")
                sys.stderr.flush()

    def finish(self) -> None:
        self._finished.set()
        self.join()


@contextmanager
def shown_progress() -> Iterator[None]:
    ticker = _Ticker()
    ticker.start()
    try:
        with watch_progress(lambda *state: setattr(ticker, "state", state)):
            yield
    finally:
        ticker.finish()
