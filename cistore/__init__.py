"""A knowledge store for conditional independence, in one DuckDB file."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

from cistore.errors import CistoreError, InputError, LimitError, SourceError, StoreError
from cistore.progress import watch_progress

if TYPE_CHECKING:
    from cistore.model.statement import Statement
    from cistore.model.verdict import Answer, Counterexample, Verdict
    from cistore.store import Store

__all__ = [
    "Answer",
    "CistoreError",
    "Counterexample",
    "InputError",
    "LimitError",
    "SourceError",
    "Statement",
    "Store",
    "StoreError",
    "Verdict",
    "open",
    "watch_progress",
]

# These are imported on first use, so that `cistore --help` does not wait for DuckDB.
_HOMES = {
    "Answer": "cistore.model.verdict",
    "Counterexample": "cistore.model.verdict",
    "Statement": "cistore.model.statement",
    "Store": "cistore.store",
    "Verdict": "cistore.model.verdict",
}


def open(path: str | PathLike[str] | None = None) -> "Store":
    """The store in a file, which the first write creates. With no path, a store in memory."""
    from cistore.store import Store

    return Store(path)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'cistore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
