"""The optional libraries: those that read other programs' files, and those of other programs."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cistore.errors import CistoreError, InputError


def imported(module: str, extra: str | None = None) -> Any:
    """The module, or an InputError that says how to install it: as cistore's `extra`, if it has
    one."""
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        how = (
            f'pip install ".[{extra}]" in cistore\'s folder' if extra else f"pip install {package}"
        )
        raise InputError(f"this needs {package}. Install it with: {how}") from None


@contextmanager
def reading_with(package: str, kind: str) -> Iterator[Any]:
    """The package's module. What it raises for a broken file has no one class."""
    try:
        module = import_module(package.replace("-", "_"))
    except ImportError:
        raise InputError(
            f"reading {kind} needs the extra cistore[files]. Install it in cistore's folder with: "
            f'pip install ".[files]", or only this part with: pip install {package}'
        ) from None
    try:
        yield module
    except (CistoreError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as one of {kind}: {error}") from None
