"""The steps of each Store method: read, call the mathematics, write. No algorithms."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cistore.logic import in_context
    from cistore.operations import (
        analyzing,
        auditing,
        conflicts,
        contexts,
        editing,
        exporting,
        in_place,
        inferring,
        learning,
        loading,
        pages,
        pruning,
        querying,
        questions,
        testing,
        upkeep,
        viewing,
    )

__all__ = [
    "analyzing",
    "auditing",
    "conflicts",
    "contexts",
    "editing",
    "exporting",
    "in_place",
    "inferring",
    "learning",
    "loading",
    "pages",
    "pruning",
    "querying",
    "questions",
    "testing",
    "upkeep",
    "viewing",
]


def __getattr__(name: str) -> object:
    """Each is imported on first use, so that a small question does not wait for them all."""
    if name not in __all__:
        raise AttributeError(f"module 'cistore.operations' has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
