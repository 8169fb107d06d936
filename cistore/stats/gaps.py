"""How far the rows that a test leaves out, for their missing cells, may have moved its result.

If a and b both cause c, and a is missing more often where c is high, then a and b are dependent in
the rows that are left. So the variables that go with the gaps are found. The regression on them is
the same in all rows, which tells what the correlations would be without the gaps (Lawley 1943).
That rests on straight lines, so it can only withhold a verdict.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from cistore.model.arrays import Bools, Floats
from cistore.model.dataset import MISSING, Dataset, Scale
from cistore.model.names import in_order
from cistore.model.spelling import labels
from cistore.model.statement import Statement
from cistore.stats.blocks import orthonormal_in_turn
from cistore.stats.features import Regressor, values_of
from cistore.stats.method import Assessment

_MOST_ROWS, _MOST_STATES, _MOST_DRIVERS = 10_000, 8, 3
# Fewer gaps, or a variable that explains less of them, would move a correlation by under 0.01.
_LEAST_MISSING = _LEAST_EXPLAINED = 0.02
# The chi-square statistic at which a variable surely goes with the gaps.
_SURE = 30
_ROWS_A_FEATURE = 5
# A rejection is in doubt if the gaps made this share of its effect.
_SHARE_OF_A_DOUBT = 0.5
# A slope that only a few complete rows show is pulled toward 0, as if by so many more.
_PRIOR_ROWS = 10
_RIDGE = 1e-9
_KNOWN: WeakKeyDictionary[Dataset, "_Gaps"] = WeakKeyDictionary()


def has_gaps(dataset: Dataset) -> bool:
    """Whether some variable has enough of them to move a test."""
    return bool(_gaps_of(dataset).gappy)


def _gaps_of(dataset: Dataset) -> "_Gaps":
    if dataset not in _KNOWN:
        _KNOWN[dataset] = _Gaps(dataset)
    return _KNOWN[dataset]


def with_gaps_heeded(dataset: Dataset, statement: Statement, evidence: Assessment) -> Assessment:
    """With a doubt if the gaps made much of its effect, and a wider bound if they hid some."""
    gaps = _gaps_of(dataset)
    if evidence.p is None or not (drivers := gaps.drivers_of(statement.variables)):
        return evidence
    seen, in_all = gaps.correlations(statement, drivers)
    cause = f"the rows with missing cells differ in {labels(drivers)}, and leaving them out may"
    if seen - in_all > _SHARE_OF_A_DOUBT * max(seen, evidence.effect or 0) > 0:
        return evidence._replace(doubt=evidence.doubt or f"{cause} explain this")
    if (hidden := max(in_all - seen, 0)) > evidence.effect_at_most:
        evidence = evidence._replace(obstacle=f"{cause} hide a dependence", is_masked=True)
    return evidence._replace(effect_at_most=min(evidence.effect_at_most + hidden, 1))


class _Gaps:
    """Of some of a data set's rows. The `gappy` variables lack enough cells to matter."""

    def __init__(self, dataset: Dataset) -> None:
        self._rows = dataset.take(np.arange(0, len(dataset), math.ceil(len(dataset) / _MOST_ROWS)))
        self._known = {name: codes != MISSING for name, codes in self._rows.codes.items()}
        self.gappy = [
            name
            for name in in_order(self._known)
            if 0 < self._known[name].mean() <= 1 - _LEAST_MISSING
        ]

    @cached_property
    def _features(self) -> dict[str, Floats]:
        """Orthonormal, and 0 in a gap. The first of an ordered variable is a straight line."""
        features = {}
        for name in in_order(name for name, known in self._known.items() if known.any()):
            known = self._known[name]
            variable = Regressor.of(values_of(self._rows, name)[known], None)
            if self._rows.measure(name).scale == Scale.CATEGORICAL:
                own = variable.indicators(_MOST_STATES)
            else:
                own = np.stack([variable.lead, variable.scores**2])
            own = orthonormal_in_turn(own, np.full(len(variable.levels), 1 / len(variable.levels)))
            features[name] = np.zeros((len(own), len(known)))
            features[name][:, known] = own
        return features

    @cached_property
    def _explained(self) -> dict[str, dict[str, float]]:
        """For each variable with gaps, the share of them that each of its drivers explains."""
        gaps = np.array([self._known[name] for name in self.gappy], float)
        gaps = (gaps - gaps.mean(axis=1, keepdims=True)) / gaps.std(axis=1, keepdims=True)
        least = max(_LEAST_EXPLAINED, _SURE / len(self._rows))
        shares = {
            name: np.square(own @ gaps.T / len(self._rows)).sum(axis=0).tolist()
            for name, own in self._features.items()
        }
        return {
            gappy: {name: own[place] for name, own in shares.items() if own[place] > least}
            for place, gappy in enumerate(self.gappy)
        }

    def drivers_of(self, names: Collection[str]) -> list[str]:
        """The other variables that go most with the gaps of these."""
        pairs = [
            own for name in self.gappy if name in names for own in self._explained[name].items()
        ]
        ranked = dict.fromkeys(name for name, _ in sorted(pairs, key=lambda pair: -pair[1]))
        return [name for name in ranked if name not in names][:_MOST_DRIVERS]

    def correlations(self, statement: Statement, drivers: Sequence[str]) -> tuple[float, float]:
        """The partial correlation in the complete rows, and as it would be in all."""
        weights = np.ones(len(self._rows)) if self._rows.weights is None else self._rows.weights
        wanted = np.all([weights > 0, *(self._known[name] for name in drivers)], axis=0)
        for name, state in statement.context:
            wanted &= self._rows.codes[name] == self._rows.states[name].index(state)
        names = [*statement.a, *statement.b, *statement.given, *drivers]
        complete = np.all([wanted, *(self._known[name] for name in names)], axis=0)
        if not complete.any():
            return 0.0, 0.0
        # A state with no complete row is one in which a question was not asked, and is no gap.
        for codes in map(self._rows.codes.__getitem__, drivers):
            wanted &= np.isin(codes, codes[complete])
        table = np.vstack([self._features[name] for name in names])
        owners = np.repeat(names, [len(self._features[name]) for name in names])
        if np.count_nonzero(complete) < _ROWS_A_FEATURE * len(table):
            return 0.0, 0.0
        seen, of_all = (
            np.cov(table[:, rows], aweights=weights[rows], bias=True) for rows in (complete, wanted)
        )
        whole = np.isin(owners, [name for name in names if self._known[name][wanted].all()])
        among = np.ix_(whole, whole)
        prior = _PRIOR_ROWS / np.count_nonzero(complete) * np.eye(whole.sum())
        slopes = np.linalg.solve(seen[among] + prior, seen[whole])
        restored = seen + slopes.T @ (of_all[among] - seen[among]) @ slopes
        # The square of a side follows products of the others, which the regression lacks.
        is_lead = np.concatenate([self._are_leads(name) for name in names])
        parts = [np.isin(owners, side) & is_lead for side in (statement.a, statement.b)]
        parts.append(np.isin(owners, statement.given))
        return _partial_correlation(seen, *parts), _partial_correlation(restored, *parts)

    def _are_leads(self, name: str) -> Bools:
        is_categorical = self._rows.measure(name).scale == Scale.CATEGORICAL
        return np.asarray((np.arange(len(self._features[name])) == 0) | is_categorical)


def _partial_correlation(covariances: Floats, a: Bools, b: Bools, given: Bools) -> float:
    """The largest between two sets of features, given a third."""
    order = np.concatenate([np.flatnonzero(own) for own in (given, a, b)])
    start, middle = given.sum(), given.sum() + a.sum()
    factor = np.linalg.cholesky(covariances[np.ix_(order, order)] + _RIDGE * np.eye(len(order)))
    of_b = factor[middle:, start:]
    across = np.linalg.solve(np.linalg.cholesky(of_b @ of_b.T), factor[middle:, start:middle])
    return float(np.linalg.svd(across, compute_uv=False).max(initial=0))
