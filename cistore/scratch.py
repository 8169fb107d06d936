"""Scratch files and folders. Each is named after its process, so a later run can tell one that a
kill left behind from one that is in use."""

import os
import re
import secrets
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\.cistore-(?P<host>[0-9a-f]{8})-(?P<process>[0-9]{1,9})-[0-9a-f]{12}\..+")
# Where the process cannot be asked, only age shows that its work is over.
_ABANDONED_SECONDS = 24 * 3600


def new_path(beside: Path, suffix: str) -> Path:
    """An unused path in the folder `beside`, named after this process. Nothing is created."""
    return beside / f".cistore-{_host()}-{os.getpid()}-{secrets.token_hex(6)}{suffix}"


def temporary_path() -> Path:
    """An unused path in the system's temporary folder."""
    return new_path(Path(tempfile.gettempdir()), ".tmp")


@contextmanager
def folder() -> Iterator[Path]:
    """A temporary folder that only this user can read, and that is deleted afterwards."""
    path = temporary_path()
    try:
        path.mkdir(0o700)
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def found_in(place: Path) -> list[Path]:
    """The scratch files and folders of any process. A folder that cannot be listed has none."""
    try:
        return [place / name for name in os.listdir(place) if _NAME.fullmatch(name)]  # noqa: PTH208
    except OSError:
        return []


def clear_abandoned(place: Path) -> None:
    """Delete the scratch files and folders whose process has ended, as far as that is allowed."""
    for path in found_in(place):
        with suppress(OSError):
            if not _is_abandoned(path):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_abandoned(path: Path) -> bool:
    owner = _NAME.fullmatch(path.name)
    if owner is None or owner["host"] != _host() or os.name != "posix":
        return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
    try:
        os.kill(int(owner["process"]), 0)
    except ProcessLookupError:
        return True
    return False


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
