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
# A small gzip file can expand until it fills the memory. It may grow by this factor, or to this
# many bytes if that is more, as a short and repetitive file does no harm.
_MOST_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 2**26
# The expansion is measured in pieces, so that measuring it takes little memory.
_BYTES_AT_ONCE = 2**22
# Enough to get past the comments that a file may open with.
_HEAD_BYTES = 2**16


def format_suffix(path: Path) -> str:
    """The extension that names the format: ".bif" for alarm.bif.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    """The name without its extensions: "alarm" for alarm.bif.gz, "asia" for asia.dag.txt."""
    return path.name.strip(".").partition(".")[0] or "unnamed"


@dataclass(frozen=True)
class Source:
    """A file to read, which is unpacked on the way if it is gzipped. With no `encoding`, it is
    UTF-8. A failure to read it is an InputError."""

    path: Path
    encoding: str | None = None

    @property
    def gzipped(self) -> bool:
        """Whether its name ends in .gz. Its contents are not looked at."""
        return self.path.suffix.lower() == ".gz"

    @property
    def is_utf8(self) -> bool:
        """Whether it is to be read as UTF-8, under any of that encoding's names."""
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
            while source.gzipped and file.read(_BYTES_AT_ONCE):
                if file.tell() > most:
                    raise LimitError(
                        f"it expands more than {_MOST_EXPANSION} times, which is past the limit "
                        "for gzip. If that is intended, unpack it first."
                    )
        return source

    def digest(self) -> str:
        """The SHA-256 of the unpacked contents, in hexadecimal."""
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
        return self.first_bytes(_HEAD_BYTES).decode(self._codec, "replace")

    def first_bytes(self, count: int) -> bytes:
        """Up to `count` bytes from the start of the unpacked contents."""
        with self._bytes() as file:
            return file.read(count)

    def content(self) -> bytes:
        """All the unpacked bytes, if they are within the limit for one document."""
        with self._bytes() as file:
            content = file.read(limits.DOCUMENT_CHARACTERS + 1)
        limits.require_at_most(len(content), limits.DOCUMENT_CHARACTERS, "bytes in one document")
        return content

    def text(self) -> str:
        """All the text, with each line ending in a newline alone, if it is within the limit for one
        document."""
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
    """Raise an InputError unless a file can go at the path. One that is there already is in the
    way, unless replacing it is `allowed`."""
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
    """Write the pieces as UTF-8, with their line ends as they are."""
    with (gzip.open if gzipped else open)(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
