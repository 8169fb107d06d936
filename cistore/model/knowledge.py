"""What the user knows of a network before it is learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cistore.errors import InputError
from cistore.model.graph import Edge, Graph
from cistore.model.names import first_repeat
from cistore.model.spelling import label, labels


@dataclass(frozen=True)
class Knowledge:
    """No arc runs from a later tier to an earlier one. A variable need not be in any."""

    required: frozenset[Edge] = frozenset()
    forbidden: frozenset[Edge] = frozenset()
    tiers: tuple[tuple[str, ...], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.required or self.forbidden or self.tiers)

    def __str__(self) -> str:
        parts = [
            f"{word} {', '.join(map(arc_text, sorted(arcs)))}"
            for word, arcs in (("required", self.required), ("forbidden", self.forbidden))
            if arcs
        ]
        if self.tiers:
            parts.append(f"tiers {' < '.join(map(labels, self.tiers))}")
        return "; ".join(parts)

    @cached_property
    def _tier_of(self) -> dict[str, int]:
        return {name: place for place, tier in enumerate(self.tiers) for name in tier}

    @property
    def variables(self) -> set[str]:
        """All that it names."""
        return {name for group in (*self.required, *self.forbidden, *self.tiers) for name in group}

    def allows(self, parent: str, child: str) -> bool:
        """Whether the arc is neither forbidden nor from a later tier to an earlier one."""
        return (parent, child) not in self.forbidden and not self._runs_back(parent, child)

    def settles(self, parent: str, child: str) -> bool:
        """Whether an arc that is there could not run the other way."""
        return (parent, child) in self.required or not self.allows(child, parent)

    def updated_by(self, newer: "Knowledge") -> "Knowledge":
        """Both, with the newer word on an arc, and the newer tiers, in place of the older."""
        overruled = newer.forbidden | {(b, a) for a, b in newer.required}
        return Knowledge(
            (self.required - overruled) | newer.required,
            (self.forbidden - newer.required) | newer.forbidden,
            newer.tiers or self.tiers,
        )

    def require_consistent(self, variables: Sequence[str]) -> None:
        """Raise an InputError if a variable is in two tiers, or no DAG could obey it all."""
        if repeat := first_repeat(name for tier in self.tiers for name in tier):
            raise InputError(f"{label(repeat)} is listed twice in the tiers. Keep it in one.")
        for arc in sorted(self.required):
            if arc in self.forbidden:
                raise InputError(f"{arc_text(arc)} is both required and forbidden.")
            if self._runs_back(*arc):
                raise InputError(
                    f"{arc_text(arc)} is required, but runs from a later tier to an earlier one."
                )
        try:
            Graph(tuple(variables), tuple(sorted(self.required))).topological_order()
        except InputError as error:
            raise InputError(f"among the required arcs, {error.message}") from None

    def _runs_back(self, parent: str, child: str) -> bool:
        tiers = self._tier_of
        return parent in tiers and child in tiers and tiers[parent] > tiers[child]


def arc_text(arc: Edge) -> str:
    """The arc as it is written, such as `a -> b`."""
    parent, child = arc
    return f"{label(parent)} -> {label(child)}"
