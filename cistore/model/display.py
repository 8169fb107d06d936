"""How a result shows itself in a notebook, and as a table."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cistore.report.display import Views


class Displayed:
    """A result that prints as a one-line summary, and shows its whole report in a notebook."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._views().headline()}>"

    def _repr_html_(self) -> str:
        return self._views().html()

    def to_records(self) -> list[dict[str, Any]]:
        """Flat dictionaries, as any data frame library takes them."""
        return self._views().records()

    def _views(self) -> "Views":
        # Reports import the results, so they can be imported only once a result is shown.
        from cistore.report.display import Views

        return Views(self)
