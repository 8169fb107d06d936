"""How a result shows itself in a notebook, and as a table."""

from collections.abc import Callable
from typing import Any, ClassVar, Protocol


class Views(Protocol):
    def headline(self) -> str: ...

    def html(self) -> str: ...

    def records(self) -> list[dict[str, Any]]: ...


class Displayed:
    """Reports lie above the values, so the Store says where the views come from."""

    views_of: ClassVar[Callable[[Any], Views]]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {Displayed.views_of(self).headline()}>"

    def _repr_html_(self) -> str:
        return Displayed.views_of(self).html()

    def to_records(self) -> list[dict[str, Any]]:
        """Flat dictionaries, as any data frame library takes them."""
        return Displayed.views_of(self).records()
