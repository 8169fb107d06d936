"""Missing cells filled in by draws from a network, so that all scores are of the same rows.

Drawing and searching in turn is the stochastic form of structural EM (Friedman 1998). A missing
cell borrows the value of another row, its donor.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.learning.rough_fits import Fit, Variable, fit_of, variable_of
from cistore.model.arrays import Ints
from cistore.model.dataset import MISSING, Dataset
from cistore.model.names import in_order

_SWEEPS = 8
# In each sweep, a missing number chooses among its donor and so many others.
_DONORS_TRIED = 8
_ROWS_TO_FIT = 10_000


class Imputation:
    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._observed, self._random = dataset, np.random.default_rng(seed)
        gaps = {name: dataset.codes[name] == MISSING for name in in_order(dataset.states)}
        self._gaps = {name: np.flatnonzero(own) for name, own in gaps.items() if own.any()}
        self._seen = {name: np.flatnonzero(~gaps[name]) for name in self._gaps}
        self._donors = {
            name: self._random.choice(seen, len(self._gaps[name]))
            for name, seen in self._seen.items()
            if len(seen)
        }

    @property
    def is_needed(self) -> bool:
        return bool(self._gaps)

    @property
    def share(self) -> float:
        """Of all the cells, those that are missing."""
        return sum(map(len, self._gaps.values())) / len(self._observed) / len(self._observed.codes)

    def completed(self) -> Dataset:
        """A variable that is missing in every row is in its first state."""
        dataset = self._observed
        codes = {name: self._filled(name, own) for name, own in dataset.codes.items()}
        values = {name: self._filled(name, own) for name, own in dataset.values.items()}
        return replace(dataset, codes=codes, values=values)

    def _filled(self, name: str, column: NDArray[Any]) -> NDArray[Any]:
        if name not in self._gaps:
            return column
        filled = column.copy()
        filled[self._gaps[name]] = column[self._donors[name]] if name in self._donors else 0
        return filled

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        """Their `levels` follow the donors."""
        dataset = self.completed()
        return {name: variable_of(dataset, name) for name in dataset.states}

    def redraw(self, parents: Mapping[str, Collection[str]]) -> None:
        """Gibbs sampling: each cell is drawn given the rest of its row, from families that are
        fitted again after each sweep."""
        variables, rows = self._variables, len(self._observed)
        families = [[*in_order(parents[v]), v] for v in in_order(parents) if parents[v]]
        families = [own for own in families if self._donors.keys() & own]
        some, weights = self._random.permutation(rows)[:_ROWS_TO_FIT], self._observed.case_weights
        weights = np.ones(len(some)) if weights is None else weights[some]
        for _ in range(_SWEEPS):
            fits = [(own, fit_of([variables[v] for v in own], some, weights)) for own in families]
            for name in self._donors:
                self._draw(name, [(family, fit) for family, fit in fits if name in family])

    def _draw(self, name: str, fits: Collection[tuple[list[str], Fit]]) -> None:
        variables, rows, seen = self._variables, self._gaps[name], self._seen[name]
        levels = variables[name].levels
        if variables[name].is_number:
            others = self._random.choice(seen, (_DONORS_TRIED, len(rows)))
            donors = np.vstack([self._donors[name], others])
            odds = self._random.gumbel(size=donors.shape)
        else:
            donors = self._examples[name][:, None]
            odds = self._random.gumbel(size=(len(donors), len(rows)))
            odds += variables[name].log_shares[:, None]
        for family, fit in fits:
            odds += fit(
                [levels[donors] if v == name else variables[v].levels[rows] for v in family]
            )
        chosen = np.broadcast_to(donors, odds.shape)[odds.argmax(axis=0), np.arange(len(rows))]
        self._donors[name], levels[rows] = chosen, levels[chosen]

    @cached_property
    def _examples(self) -> dict[str, Ints]:
        """For each level of a variable with states, a row in which it was observed."""
        examples: dict[str, Ints] = {}
        for name in self._donors:
            variable, seen = self._variables[name], self._seen[name]
            if not variable.is_number:
                examples[name] = np.empty(len(variable.log_shares), np.intp)
                examples[name][variable.levels[seen]] = seen
        return examples
