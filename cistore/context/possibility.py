"""Which contexts have a probability above zero, by SAT over the zeros of the tables."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

import numpy as np
from pysat.card import CardEnc
from pysat.solvers import Solver

from cistore.model.cpt import Network

_MOST_CONFLICTS = 10_000
_MOST_ROWS = 2**16


class Possibility:
    """A context counts as possible unless it is proved not to be."""

    def __init__(self, network: Network) -> None:
        self._network = network
        starts = list(accumulate(map(len, network.states.values()), initial=1))
        self._first, self._top = dict(zip(network.states, starts, strict=False)), starts[-1]
        self._encoded: set[str] = set()
        self._known: dict[frozenset[tuple[str, int]], bool] = {}

    @cached_property
    def _solver(self) -> Solver:
        return Solver(name="minisat22")

    def allows(self, context: Mapping[str, int]) -> bool:
        key = frozenset(context.items())
        if key not in self._known:
            # Any states of the ancestors extend to the rest of the network.
            self._encode(sorted(self._network.graph.ancestors(context) - self._encoded))
            self._solver.conf_budget(_MOST_CONFLICTS)
            chosen = [self._first[name] + state for name, state in context.items()]
            self._known[key] = (
                self._solver.solve_limited(chosen, expect_interrupt=True) is not False
            )
        return self._known[key]

    def _encode(self, names: Iterable[str]) -> None:
        for name in names:
            self._encoded.add(name)
            own = self._first[name] + np.arange(len(self._network.states[name]))
            exactly_one = CardEnc.equals(own.tolist(), top_id=self._top)
            self._top = max(self._top, exactly_one.nv)
            self._solver.append_formula(exactly_one.clauses)
            cpt = self._network.cpts.get(name)
            if cpt is None or cpt.table.all() or len(cpt.rows) > _MOST_ROWS:
                continue
            firsts = np.array([self._first[parent] for parent in cpt.parents], int)
            places = np.argwhere(~cpt.table.all(axis=-1))
            for place, others in zip(map(tuple, places), (-firsts - places).tolist(), strict=True):
                self._solver.add_clause([*others, *own[cpt.table[place] > 0].tolist()])
