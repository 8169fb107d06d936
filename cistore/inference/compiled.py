"""A network in numbers, and the tables that a question leaves of it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from cistore.errors import InputError
from cistore.inference.contraction import Factor
from cistore.inference.order import good_order
from cistore.inference.shrinking import may_be_vacuous, without_vacuous
from cistore.model.arrays import Floats
from cistore.model.bits import members
from cistore.model.cpt import Network
from cistore.model.spelling import label

# Tables that were cut down to some evidence are cached, which trades memory for repeated work.
_SLICES_KEPT = 2**14


@dataclass(frozen=True)
class Evidence:
    """What is known when a question is asked. `fixed` has states by number, of which those in
    `done` were set and not observed. No likelihood is above 1."""

    fixed: Mapping[int, int] = field(default_factory=dict)
    done: frozenset[int] = frozenset()
    likelihoods: Mapping[int, Floats] = field(default_factory=dict)


class CompiledNetwork:
    """A network whose variables are numbered by their place in it. A variable's family is its
    parents and then itself. Unless `use_csi`, no context deletes an arc, which shows what that
    saves."""

    def __init__(self, network: Network, use_csi: bool = True) -> None:
        self.network = network
        self.use_csi = use_csi
        self.names = list(network.states)
        self.number = {name: v for v, name in enumerate(self.names)}
        self.sizes = [len(states) for states in network.states.values()]
        self.families = {
            self.number[name]: tuple(self.number[member] for member in (*cpt.parents, name))
            for name, cpt in network.cpts.items()
        }
        self._above = [0] * len(self.names)
        for name in network.graph.topological_order():
            v = self.number[name]
            self._above[v] = 1 << v
            for parent in self.families.get(v, ())[:-1]:
                self._above[v] |= self._above[parent]
        self._table = lru_cache(None)(self._normalised)
        self.sliced = lru_cache(_SLICES_KEPT)(self._slice)

    @cached_property
    def turn(self) -> list[int]:
        """Each variable's place in one order for the whole network, which suits small questions."""
        scopes = list(self.families.values())
        order = good_order(scopes, (), self.sizes, uses=2, is_needed=False).variables
        place = {v: i for i, v in enumerate(dict.fromkeys([*order, *range(len(self.names))]))}
        return [place[v] for v in range(len(self.names))]

    def ancestors(self, variables: Iterable[int], cut: frozenset[int] = frozenset()) -> list[int]:
        """The variables and all above them: every other table sums to 1. Nothing lies above a
        variable that is `cut`."""
        if not cut:
            above = 0
            for v in variables:
                above |= self._above[v]
            return list(members(above))
        reached = dict.fromkeys(variables)
        waiting = list(reached)
        while waiting:
            v = waiting.pop()
            if v not in cut:
                family = self.families.get(v, ())
                waiting += [member for member in family if member not in reached]
                reached.update(dict.fromkeys(family))
        return sorted(reached)

    def factors(
        self, asked: Iterable[int], evidence: Evidence, observed: Collection[int] = ()
    ) -> list[Factor]:
        """The tables that bear on the variables, cut down to the evidence. A variable that is fixed
        or `observed` need have no table."""
        fixed, done = evidence.fixed, evidence.done
        factors = []
        for v in self.ancestors([*asked, *fixed, *evidence.likelihoods], done):
            if v in self.families and v not in done:
                factors.append(self.sliced(v, tuple(map(fixed.get, self.families[v]))))
            elif v not in fixed and v not in observed:
                name = label(self.names[v])
                raise InputError(f"{name} has no table. Load one, or give its state.")
        return factors + [((v,), likelihood) for v, likelihood in evidence.likelihoods.items()]

    def _normalised(self, v: int) -> tuple[Floats, list[int]]:
        """The table, and the parents that a context can delete.

        Files round their rows. Unless each sums to 1, answers would depend on what is left out.
        """
        table = self.network.cpts[self.names[v]].table
        table = table / table.sum(axis=-1, keepdims=True)
        suspects = may_be_vacuous((self.families[v], table)) if self.use_csi else []
        return table, [u for u in suspects if u != v]

    def _slice(self, v: int, states: tuple[int | None, ...]) -> Factor:
        table, suspects = self._table(v)
        index = tuple([slice(None) if state is None else state for state in states])
        scope = tuple([u for u, k in zip(self.families[v], states, strict=True) if k is None])
        return without_vacuous((scope, np.asarray(table[index])), suspects)
