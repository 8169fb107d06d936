"""An open path that carries dependence, once the variables beside it are held constant.

A constant has the same row everywhere, so it breaks no CSI. If with those constants each table
along the path still depends on its parents on the path, almost any numbers make the two ends
dependent, whichever states the path's given variables have.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from cistore.logic.contexts.alphabet import Narrowed, Region
from cistore.logic.contexts.labelled import REGIONS_KEPT, Allowed, LabelledDag
from cistore.logic.contexts.ties import joined
from cistore.model.arrays import Bools
from cistore.model.graph import Edge, Graph
from cistore.model.statement import Statement

# Both searches are only shortcuts: what they miss is found case by case.
_MOST_PATHS = 8
_MOST_DEAD_ENDS = 100

# A node, and whether the walk came down an arc into it.
_Visit = tuple[str, bool]


class Carrier(NamedTuple):
    """An open `path`. `parents` has its arcs, and those from its colliders down to what is given.
    They form a tree. It carries dependence with the `constants` in these states."""

    path: list[str]
    parents: Mapping[str, Sequence[str]]
    constants: Region


class _Need(NamedTuple):
    """The arcs into `child` act where `acts` is true. That has an axis for each other parent, with
    a place for each of its `states`. It is true of this `share` of them, such as the `easiest`."""

    child: str
    states: Region
    acts: Bools
    share: float
    easiest: Region


def find_walk(dag: Graph, statement: Statement, absent: Collection[Edge]) -> list[str] | None:
    """A shortest walk between the sides that turns up again just at the given nodes. There is one
    exactly if they are d-connected, in the DAG without the `absent` arcs."""
    given, targets = set(statement.given), set(statement.b)
    previous: dict[_Visit, _Visit | None] = {(node, False): None for node in statement.a}
    waiting = deque(previous)
    while waiting:
        visit = waiting.popleft()
        node, came_down = visit
        onward = []
        if came_down == (node in given):
            onward += [(up, False) for up in dag.parents[node] if (up, node) not in absent]
        if node not in given:
            onward += [(down, True) for down in dag.children[node] if (node, down) not in absent]
        for step in onward:
            if step not in previous:
                previous[step] = visit
                if step[0] in targets:
                    return _names_up_to(step, previous)
                waiting.append(step)
    return None


def _names_up_to(end: _Visit, previous: Mapping[_Visit, _Visit | None]) -> list[str]:
    visits = [end]
    while before := previous[visits[-1]]:
        visits.append(before)
    return [node for node, _ in reversed(visits)]


def _as_tree(dag: Graph, walk: list[str], given: Collection[str]) -> Carrier:
    """A shortest walk meets a node twice only to go down to a given one and come back."""
    last_place = {node: place for place, node in enumerate(walk)}
    parents: dict[str, list[str]] = {}
    path, place = [], 0
    while place < len(walk):
        node = walk[place]
        path.append(node)
        parents[node] = []
        for above, below in pairwise(walk[place : last_place[node]]):
            parents[below] = [above]
            if below in given:
                break
        place = last_place[node] + 1
    for first, second in pairwise(path):
        parent, child = (first, second) if first in dag.parents[second] else (second, first)
        parents[child].append(parent)
    return Carrier(path, parents, {})


class CarrierSearch:
    """It keeps what it has worked out of each table."""

    def __init__(self, dag: LabelledDag) -> None:
        self._dag = dag
        self._need = lru_cache(REGIONS_KEPT)(self._need_of)

    def find(self, claim: Narrowed, accepts: Callable[[Carrier], bool]) -> Carrier | None:
        """One within the claim's region that the caller `accepts`. There may be one after all."""
        graph, (statement, region) = self._dag.graph, claim
        switched = {child for name in region for child in graph.children[name]}
        absent = self._dag.vacuous_arcs(switched, region)
        for _ in range(_MOST_PATHS):
            if (walk := find_walk(graph, statement, absent)) is None:
                return None
            bare = _as_tree(graph, walk, statement.given)
            needs = sorted(self._needs(bare, claim), key=lambda need: need.share)
            for constants in islice(_assignments(needs), _MOST_DEAD_ENDS):
                carrier = None if constants is None else bare._replace(constants=constants)
                if carrier and accepts(carrier):
                    return carrier
            weakest = needs[0].child if needs else next(v for v in bare.path if bare.parents[v])
            absent.add((bare.parents[weakest][0], weakest))
        return None

    def acts_throughout(self, carrier: Carrier, claim: Narrowed) -> bool:
        """Whether any constants within the claim's region will do."""
        return next(self._needs(carrier, claim), None) is None

    def _needs(self, carrier: Carrier, claim: Narrowed) -> Iterator[_Need]:
        """Those that not every constant meets."""
        varying = carrier.parents.keys() - claim.statement.given
        for child, on_path in carrier.parents.items():
            if on_path and (family := self._dag.family(child)):
                beside = tuple([p for p in family.parents if p in varying and p not in on_path])
                allowed = family.allowed_in(claim.region)
                if need := self._need(child, tuple(on_path), beside, allowed):
                    yield need

    def _need_of(
        self, child: str, on_path: tuple[str, ...], beside: tuple[str, ...], allowed: Allowed
    ) -> _Need | None:
        """The table is to ignore the parents `beside` the path's own, which vary too."""
        family = self._dag.family(child)
        assert family is not None
        names = tuple(parent for parent in family.parents if parent not in (*on_path, *beside))
        axes = [family.parents.index(parent) for parent in (*names, *on_path, *beside)]
        classes = family.inside(allowed).transpose(axes)
        outer, inner = classes.shape[: len(names)], classes.shape[len(names) :][: len(on_path)]
        classes = classes.reshape(int(np.prod(outer)), int(np.prod(inner)), -1)
        if beside:
            apart = classes + np.arange(len(classes))[:, None, None] * (classes.max() + 1)
            lines = np.arange(classes.size) // classes.shape[-1]
            groups = np.unique(apart, return_inverse=True)[1].ravel()
            classes = joined([groups, lines]).reshape(classes.shape)
        tables = classes[..., 0].reshape(-1, *inner)
        acts = np.ones(len(tables), bool)
        for axis in range(1, tables.ndim):
            acts &= (tables != tables.take([0], axis)).reshape(len(tables), -1).any(axis=1)
        if acts.all():
            return None
        region = {parent: own for parent, own in zip(family.parents, allowed, strict=True) if own}
        states = {name: self._dag.alphabet.allowed(name, region) for name in names}
        easiest = next(_acting(acts.reshape(outer), states), {})
        return _Need(child, states, acts.reshape(outer), float(acts.mean()), easiest)


def _assignments(needs: Sequence[_Need]) -> Iterator[Region | None]:
    """Constants that meet all the needs, depth first. A None marks each dead end."""
    if not needs:
        yield {}
        return
    options = [_extensions(needs[0], {})]
    while options:
        constants = next(options[-1], None)
        if constants is None:
            options.pop()
            yield None
        elif len(options) == len(needs):
            yield constants
        else:
            options.append(_extensions(needs[len(options)], constants))


def _extensions(need: _Need, constants: Region) -> Iterator[Region]:
    """Each fixes only the further variables that matter."""
    if need.share and all(constants.get(name, own) == own for name, own in need.easiest.items()):
        yield {**constants, **need.easiest}
    index = tuple(
        states.index(constants[name][0]) if name in constants else slice(None)
        for name, states in need.states.items()
    )
    free = {name: states for name, states in need.states.items() if name not in constants}
    for case in _acting(np.asarray(need.acts[index]), free):
        yield {**constants, **case}


def _acting(acts: Bools, states: Region) -> Iterator[Region]:
    """Cases that together cover the places where `acts` is true."""
    untried = acts.copy()
    while untried.any():
        place: list[int | slice] = [*map(int, np.unravel_index(untried.argmax(), acts.shape))]
        for axis in range(len(place)):
            if acts[(*place[:axis], slice(None), *place[axis + 1 :])].all():
                place[axis] = slice(None)
        untried[tuple(place)] = False
        fixed = zip(states, place, strict=True)
        yield {name: (states[name][k],) for name, k in fixed if isinstance(k, int)}
