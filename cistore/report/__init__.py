"""Results as documents, and documents as text. Nothing here prints."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cistore.report import (
        analysis,
        audit,
        changes,
        conflicts,
        contexts,
        inference,
        pages,
        reasoning,
        statistics,
        structures,
    )

__all__ = [
    "analysis",
    "audit",
    "changes",
    "conflicts",
    "contexts",
    "inference",
    "pages",
    "reasoning",
    "statistics",
    "structures",
]


def __getattr__(name: str) -> object:
    """The reports are imported on first use, so that `cistore --help` does not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'cistore.report' has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
