"""Missing cells filled in by draws from a network, so that all scores are of the same rows.

Drawing and searching in turn is the stochastic form of structural EM (Friedman 1998).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING, Dataset
from cistore.model.names import in_order

_SWEEPS = 4
_PRIOR_CASES = 1.0


class Imputation:
    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._observed, self._random = dataset, np.random.default_rng(seed)
        gaps = {
            name: np.flatnonzero(dataset.codes[name] == MISSING)
            for name in in_order(dataset.states)
        }
        self._gaps = {name: rows for name, rows in gaps.items() if len(rows)}
        self._codes = {**dataset.codes, **{name: dataset.codes[name].copy() for name in self._gaps}}
        for name, rows in self._gaps.items():
            seen = np.delete(dataset.codes[name], rows)
            self._codes[name][rows] = self._random.choice(seen, len(rows)) if len(seen) else 0

    @property
    def is_needed(self) -> bool:
        return bool(self._gaps)

    def completed(self) -> Dataset:
        """A missing number is that of a random case in the bin that was drawn."""
        values = dict(self._observed.values)
        for name in in_order(values.keys() & self._gaps.keys()):
            rows, codes = self._gaps[name], self._observed.codes[name]
            values[name] = np.nan_to_num(values[name])
            for state in np.unique(codes[codes != MISSING]):
                wanting = rows[self._codes[name][rows] == state]
                values[name][wanting] = self._random.choice(
                    values[name][codes == state], len(wanting)
                )
        codes_now = {
            name: self._codes[name].copy() if name in self._gaps else self._codes[name]
            for name in self._codes
        }
        return replace(self._observed, codes=codes_now, values=values)

    def redraw(self, parents: Mapping[str, Sequence[str]]) -> None:
        """Gibbs sampling: each cell is drawn given the rest of its row, from tables that are fitted
        again after each sweep."""
        children: dict[str, list[str]] = {name: [name] for name in parents}
        for child, own in parents.items():
            for parent in own:
                children[parent].append(child)
        for _ in range(_SWEEPS):
            tables = {name: self._log_table([*parents[name], name]) for name in parents}
            for name, rows in self._gaps.items():
                states = np.arange(len(self._observed.states[name]))[:, None]
                odds = self._random.gumbel(size=(len(states), len(rows)))
                for child in children[name]:
                    family = (*parents[child], child)
                    odds += tables[child][
                        tuple(states if v == name else self._codes[v][rows] for v in family)
                    ]
                self._codes[name][rows] = odds.argmax(axis=0)

    def _log_table(self, family: Sequence[str]) -> Floats:
        shape = [len(self._observed.states[name]) for name in family]
        cells: Ints = np.ravel_multi_index([self._codes[name] for name in family], shape)
        counts = np.bincount(cells, self._observed.case_weights, np.prod(shape)).reshape(shape)
        smoothed = counts + _PRIOR_CASES / shape[-1]
        return np.asarray(np.log(smoothed / smoothed.sum(axis=-1, keepdims=True)))
