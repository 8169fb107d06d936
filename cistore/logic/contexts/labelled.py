"""A DAG whose arcs vanish in some contexts.

It stands for the distributions that factorise by the DAG, with equal rows where its CSIs say so.
An arc is vacuous in a region if its parent changes none of the child's rows there. Deleting those
arcs and testing d-separation is CSI-separation (Boutilier et al.).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cistore.context.extended import unchanged_along
from cistore.logic.contexts import ties
from cistore.logic.contexts.alphabet import Alphabet, Narrowed, Region
from cistore.logic.contexts.ties import TableCsi
from cistore.model.arrays import Ints
from cistore.model.cpt import Cpt
from cistore.model.graph import Edge, Graph
from cistore.model.statement import Statement

# What is worked out for a table in a region is kept for so many.
REGIONS_KEPT = 2**14

Allowed = tuple[tuple[int, ...] | None, ...]


class Family(NamedTuple):
    """A table's `classes` have an axis for each of its `parents`, and number its rows from 0."""

    parents: tuple[str, ...]
    classes: Ints

    def allowed_in(self, region: Region) -> Allowed:
        """For each parent its states, or None for all."""
        return tuple(map(region.get, self.parents))

    def inside(self, allowed: Allowed) -> Ints:
        """The classes of the rows with those states."""
        classes = self.classes
        for axis, states in enumerate(allowed):
            classes = classes if states is None else classes.take(states, axis)
        return classes


class LabelledDag:
    """Its CSIs are those of the `cpts` and the `stated` ones. Where those overlap, all are joined
    if `first` is None. Otherwise only those that are safe, beginning with the one in that place."""

    def __init__(
        self,
        graph: Graph,
        alphabet: Alphabet,
        cpts: Mapping[str, Cpt],
        stated: Sequence[TableCsi] = (),
        first: int | None = None,
    ) -> None:
        self.graph, self.alphabet = graph, alphabet
        self._cpts, self._all_stated, self._first = cpts, stated, first
        self._stated: dict[str, list[TableCsi]] = defaultdict(list)
        for csi in stated:
            self._stated[csi.child].append(csi)
        self.family = cache(self._family)
        self._vacuous = lru_cache(REGIONS_KEPT)(self._vacuous_parents)

    def parents(self, child: str) -> tuple[str, ...]:
        """Those that its table has an axis for."""
        cpt = self._cpts.get(child)
        return cpt.parents if cpt else tuple(self.graph.parents[child])

    def _family(self, child: str) -> Family | None:
        """None if no rows are equal."""
        parents, cpt = self.parents(child), self._cpts.get(child)
        classes = ties.classes_of_table(cpt) if cpt else None
        if stated := self._stated.get(child):
            if classes is None:
                shape = [self.alphabet.size(parent) for parent in parents]
                classes = np.arange(math.prod(shape)).reshape(shape)
            cells = [ties.cells_of(csi, parents, self.alphabet) for csi in stated]
            if self._first is None:
                classes = ties.join_all(classes, cells)
            else:
                cells.sort(key=lambda own: -own.shape[1])
                cells.insert(0, cells.pop(self._first % len(cells)))
                classes = ties.join_nested(classes, cells)
        if classes is None:
            return None
        return Family(parents, np.unique(classes, return_inverse=True)[1].reshape(classes.shape))

    def safe_readings(self) -> Iterator["LabelledDag"]:
        """Labelled DAGs that hold even where some rows cannot occur. Often that is this one."""
        for first in range(max(map(len, self._stated.values()), default=1)):
            safe = LabelledDag(self.graph, self.alphabet, self._cpts, self._all_stated, first)
            if all(safe._classes(child) == self._classes(child) for child in self._stated):
                yield self
                return
            yield safe

    def _classes(self, child: str) -> int:
        family = self.family(child)
        assert family is not None
        return int(family.classes.max()) + 1

    def vacuous_arcs(self, children: Iterable[str], region: Region) -> set[Edge]:
        """Those into the children."""
        return {
            (parent, child)
            for child in children
            if (family := self.family(child))
            for parent in self._vacuous(child, family.allowed_in(region))
        }

    def _vacuous_parents(self, child: str, allowed: Allowed) -> list[str]:
        family = self.family(child)
        assert family is not None
        classes = family.inside(allowed)
        return [
            parent
            for axis, parent in enumerate(family.parents)
            if classes.shape[axis] > 1 and unchanged_along(classes, axis).all()
        ]

    @cached_property
    def labelled_arcs(self) -> list[Edge]:
        """Those that vanish in some context."""
        return [
            (parent, child)
            for parent, child in self.graph.edges
            if (family := self.family(child))
            and unchanged_along(family.classes, family.parents.index(parent)).any()
        ]

    @cached_property
    def plain_arcs(self) -> list[Edge]:
        """Those that no CSI touches, so that the child can be any function of their parents."""
        return [arc for arc in self.graph.edges if self._is_plain(*arc)]

    def _is_plain(self, parent: str, child: str) -> bool:
        if child in self._stated or child not in self._cpts:
            return child not in self._stated
        cpt = self._cpts[child]
        lines = np.sort(cpt.row_classes.swapaxes(cpt.parents.index(parent), -1))
        return bool((lines[..., 1:] != lines[..., :-1]).all())

    def reasons(self, arc: Edge, region: Region) -> list[Statement]:
        """The CSIs by which the arc is vacuous in the region."""
        parent, child = arc
        stated = [
            self.alphabet.spelled(csi.claim)
            for csi in self._stated.get(child, ())
            if parent in csi.ignored and csi.claim.meets(region)
        ]
        if stated and child not in self._cpts:
            return stated
        others = set(self.parents(child)) - {parent}
        inside = {name: region[name] for name in self.parents(child) if name in region}
        return [self.alphabet.spelled(Narrowed(Statement.of([child], [parent], others), inside))]
