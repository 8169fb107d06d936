"""The steps of each Store method: read, call the mathematics, write. No algorithms."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cistore.operations import analyzing
    from cistore.operations import auditing
    from cistore.operations import conflicts
    from cistore.operations import contexts
    from cistore.operations import editing
    from cistore.operations import exporting
    from cistore.logic import in_context
    from cistore.operations import in_place
    from cistore.operations import inferring
    from cistore.operations import learning
    from cistore.operations import loading
    from cistore.operations import pages
    from cistore.operations import pruning
    from cistore.operations import querying
    from cistore.operations import questions
    from cistore.operations import testing
    from cistore.operations import upkeep
    from cistore.operations import viewing

__all__ = [
    "analyzing",
    "auditing",
    "conflicts",
    "contexts",
    "editing",
    "exporting",
    "in_context",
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
