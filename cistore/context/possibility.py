"""Which contexts have a probability above zero, by SAT over the zeros of the tables.

A context is possible if it extends to states of all the variables at which no table is zero. There
is a literal for each state of each variable.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

import numpy as np
from pysat.card import CardEnc
from pysat.solvers import Solver

from cistore.model.cpt import Network

# Every CSI of a network is asked about as it loads, so a hard one is left as possible.
_MOST_SAT_CONFLICTS = 10_000
# Each row with a zero is a clause. A larger table is read as having no zeros.
_MOST_ROWS_TO_ENCODE = 2**16


class Possibility:
    """A context counts as possible unless it is proved not to be."""

    def __init__(self, network: Network) -> None:
        self._network = network
        starts = list(accumulate(map(len, network.states.values()), initial=1))
        self._first_literal = dict(zip(network.states, starts, strict=False))
        self._top_literal = starts[-1]
        self._encoded: set[str] = set()
        self._known: dict[frozenset[tuple[str, tuple[int, ...]]], bool] = {}

    @cached_property
    def _solver(self) -> Solver:
        return Solver(name="minisat22")

    def allows(self, context: Mapping[str, int]) -> bool:
        """Whether these states, given by number, may occur together."""
        return self.allows_some({name: (state,) for name, state in context.items()})

    def allows_some(self, sets: Mapping[str, tuple[int, ...]]) -> bool:
        """Whether the variables may each be in one of their states at once."""
        key = frozenset(sets.items())
        if key not in self._known:
            # Any states of the ancestors extend to the rest of the network.
            self._encode(sorted(self._network.graph.ancestors(sets) - self._encoded))
            self._solver.conf_budget(_MOST_SAT_CONFLICTS)
            chosen = [literal for own in sets.items() for literal in self._assumptions(*own)]
            # It is None if the budget ran out.
            has_model = self._solver.solve_limited(chosen, expect_interrupt=True)
            self._known[key] = has_model is not False
        return self._known[key]

    def _assumptions(self, name: str, states: tuple[int, ...]) -> list[int]:
        first = self._first_literal[name]
        if len(states) == 1:
            return [first + states[0]]
        return [-first - k for k in range(len(self._network.states[name])) if k not in states]

    def _encode(self, names: Iterable[str]) -> None:
        for name in names:
            self._encoded.add(name)
            literals = self._first_literal[name] + np.arange(len(self._network.states[name]))
            exactly_one = CardEnc.equals(literals.tolist(), top_id=self._top_literal)
            self._top_literal = max(self._top_literal, exactly_one.nv)
            self._solver.append_formula(exactly_one.clauses)
            cpt = self._network.cpts.get(name)
            if cpt is None or cpt.table.all() or len(cpt.rows) > _MOST_ROWS_TO_ENCODE:
                continue
            firsts = np.array([self._first_literal[parent] for parent in cpt.parents], int)
            places = np.argwhere(~cpt.table.all(axis=-1))
            negations = (-firsts - places).tolist()
            # Either a parent is in another state, or the variable is in one that the row allows.
            for place, other_row in zip(map(tuple, places), negations, strict=True):
                self._solver.add_clause([*other_row, *literals[cpt.table[place] > 0].tolist()])
