"""Reading text from files, plain or gzipped, and writing files whole or not at all."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import file_digest
from pathlib import Path
from typing import IO, Self, cast

from cistore.errors import InputError, LimitError, located
from cistore.model import limits
from cistore.scratch import clear_abandoned, new_path
from cistore.usage import option

_NUL = ", as it holds a NUL character"
_MOST_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 2**26


def format_suffix(path: Path) -> str:
    """The extension that names the format: ".bif" for alarm.bif.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    """The name without its extensions: "alarm" for alarm.bif.gz, "asia" for asia.dag.txt."""
    return path.name.strip(".").partition(".")[0] or "unnamed"


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None = None

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def is_utf8(self) -> bool:
        return self._codec == "utf-8-sig"

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as file:
                yield cast(IO[bytes], file)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"this is not a whole gzip file ({error}).") from None
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}.") from None
        except UnicodeError:
            raise self._not_text() from None

    def _not_text(self, flaw: str = "") -> InputError:
        return InputError(
            f"this is not {self.encoding or 'UTF-8'} text{flaw}. Name its encoding with "
            f"{option('encoding')}, such as cp1252 for Windows, mac-roman or utf-16, or save it "
            "as UTF-8."
        )

    @classmethod
    def checked(cls, path: Path, encoding: str | None = None) -> Self:
        """The source, once it is known to be readable, and not to expand beyond reason."""
        source = cls(path, encoding)
        with source._bytes() as file:
            most = max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * path.stat().st_size)
            while source.gzipped and file.read(2**22):
                if file.tell() > most:
                    raise LimitError(
                        f"it expands more than {_MOST_EXPANSION} times, which is past the limit "
                        "for gzip. If that is intended, unpack it first."
                    )
        return source

    def digest(self) -> str:
        with self._bytes() as file:
            return file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()

    @property
    def _codec(self) -> str:
        try:
            codec = codecs.lookup(self.encoding or "utf-8").name
            "".encode(codec)
        except (LookupError, ValueError):
            message = f"{option('encoding', self.encoding)} is not a known text encoding."
            raise InputError(message) from None
        return "utf-8-sig" if codec == "utf-8" else codec

    def head(self) -> str:
        """The start of the file, good enough to tell its format by."""
        return self.first_bytes(2**16).decode(self._codec, "replace")

    def first_bytes(self, count: int) -> bytes:
        with self._bytes() as file:
            return file.read(count)

    def content(self) -> bytes:
        with self._bytes() as file:
            content = file.read(limits.DOCUMENT_CHARACTERS + 1)
        limits.require_at_most(len(content), limits.DOCUMENT_CHARACTERS, "bytes in one document")
        return content

    def text(self) -> str:
        with self._bytes() as file, io.TextIOWrapper(file, self._codec) as decoded:
            text = decoded.read(limits.DOCUMENT_CHARACTERS + 1)
        limits.require_at_most(len(text), limits.DOCUMENT_CHARACTERS, "characters in one document")
        if "\0" in text:
            raise self._not_text(_NUL)
        return text

    def lines(self) -> Iterator[str]:
        """The lines with their ends, of whatever kind."""
        with self._bytes() as file, io.TextIOWrapper(file, self._codec, newline="") as decoded:
            for line in iter(partial(decoded.readline, limits.LINE_CHARACTERS + 1), ""):
                if "\0" in line:
                    raise self._not_text(_NUL)
                if len(line) > limits.LINE_CHARACTERS:
                    limits.require_at_most(len(line), limits.LINE_CHARACTERS, "characters a line")
                yield line


def require_replaceable(path: Path, allowed: bool) -> None:
    if not path.parent.is_dir():
        raise InputError("cannot write it: there is no such folder.")
    if os.access(path, os.F_OK) and not path.is_file():
        raise InputError("this is not a regular file. Give the name of a file to write.")
    if os.access(path, os.F_OK) and not allowed:
        raise InputError(f"it exists already. Pass {option('replace', True)} to overwrite it.")


@contextmanager
def replacing(path: Path, allowed: bool) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place if all goes well."""
    with located(file=path):
        clear_abandoned(path.resolve().parent)
        scratch = new_path(path.resolve().parent, ".part")
        try:
            require_replaceable(path, allowed)
            scratch.touch(exist_ok=False)
            if path.exists():
                scratch.chmod(0o600)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if path.exists():
                scratch.chmod(path.stat().st_mode)
            scratch.replace(path.resolve())
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror or error}.") from None
        finally:
            if scratch.exists():
                scratch.unlink()


def write_text(scratch: Path, pieces: Iterable[str], *, gzipped: bool) -> None:
    with (gzip.open if gzipped else open)(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
