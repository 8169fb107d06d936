"""For continuous and mixed variables: the generalised covariance measure (Shah and Peters 2020).

Under independence, a residual of one side times a residual of the other has mean zero. Three sets
of such products are tested, and the level is shared among them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.dataset import Scale, WeightKind
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.effects import effect_and_bound, surely_largest
from cistore.stats.features import products
from cistore.stats.method import Assessment
from cistore.stats.sides import MOST_ROWS, Residuals

_HOW = "test of residuals, on the values and not their bins"
# The shift gets most of the level, as it is the commonest kind of dependence.
_SHARE_OF_SHIFT = 0.5
_MOST_PRODUCTS = 120
_MOST_CELLS = 2**24


class _Part(NamedTuple):
    """`excess` and `room` are as in `effects`."""

    statistic: float
    df: int
    p: float
    excess: float
    room: float


class ResidualTest:
    def suits(self, source: DataSource, statement: Statement) -> bool:
        free = (source.measure(name) for name in (*statement.a, *statement.b, *statement.given))
        fixed = (source.measure(name) for name, _ in statement.context)
        return any(
            one.has_values or (one.scale == Scale.CONTINUOUS and not one.binned) for one in free
        ) or any(one.has_values for one in fixed)

    def run(self, source: DataSource, statements: Sequence[Statement]) -> list[Assessment]:
        sampled = source.weight_kind == WeightKind.SAMPLING
        return [_test(Residuals(source.sample(), one), sampled) for one in statements]

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        residuals = Residuals(source.sample(), statement)
        if residuals.sides is None:
            return None
        a, b = (side.lead for side in residuals.sides)
        weights = np.ones(residuals.rows) if residuals.weights is None else residuals.weights
        groups = [(name, state) for name in statement.given for state in source.states[name]]
        sums = np.zeros((3, len(groups)))
        for place, (name, state) in enumerate(groups):
            codes = source.sample().codes[name][residuals.chosen]
            own = weights * (codes == source.states[name].index(state))
            squares = np.outer(a**2 @ own, b**2 @ own)
            varied = squares > 1e-9
            correlations = ((a * own) @ b.T)[varied] ** 2 / squares[varied]
            sums[:, place] = own.sum() * correlations.sum() - varied.sum(), varied.sum(), own.sum()
        room = sums[2] * min(len(a), len(b))
        if (best := surely_largest(sums[0], sums[1], room)) is None:
            return None
        effect = min(sums[0, best] / room[best], 1) ** 0.5
        return Subgroup(dict([groups[best]]), effect, round(sums[2, best]))


def _test(residuals: Residuals, sampled: bool) -> Assessment:
    weights = np.ones(residuals.rows) if residuals.weights is None else residuals.weights
    rows = residuals.rows if sampled else float(weights.sum())
    how = f"{_HOW}, in a sample of {MOST_ROWS:,} rows" if residuals.is_sample else _HOW
    if residuals.sides is None:
        return Assessment("residual", how, rows)
    a, b = residuals.sides
    spare = 1 - np.minimum(residuals.adjustment.leverages() * (weights if sampled else 1), 0.999)
    tester = _Tester(weights, weights**2 if sampled else weights, spare)
    most = min(_MOST_PRODUCTS, max(_MOST_CELLS // residuals.rows, 10))
    shift = products(a.lead, b.lead)
    dimensions = min(len(a.lead), len(b.lead))
    found = [tester.test(shift, None, dimensions)]
    if len(shift) < len(a.every) * len(b.every) <= max(most, 4 * len(shift)):
        found.append(tester.test(products(a.every, b.every), None, dimensions))
    modifiers = [one.polynomials(2) for one in residuals.smooth]
    modifiers += [one.indicators() for one in residuals.discrete]
    changing = np.vstack([shift[:0], *modifiers])[: max(most // len(shift) - 1, 0)]
    if len(changing):
        found.append(tester.test(shift, changing, dimensions))
    others = len(found) - 1
    shares = [_SHARE_OF_SHIFT, *[(1 - _SHARE_OF_SHIFT) / others] * others] if others else [1.0]
    p, best = min((part.p / share, part) for part, share in zip(found, shares, strict=True))
    _, df, _, excess, room = zip(*found, strict=True)
    effect, bound = (float(values.max()) for values in effect_and_bound(excess, df, room))
    return Assessment("residual", how, rows, best.statistic, best.df, min(p, 1.0), effect, bound)


class _Tester(NamedTuple):
    """A sum with these `weights` has a variance with these `spreads`. A residual keeps the `spare`
    share of its variance, and the regression took the rest."""

    weights: Floats
    spreads: Floats
    spare: Floats

    def test(self, base: Floats, modifiers: Floats | None, dimensions: int) -> _Part:
        """Whether the products, and each times each modifier, have mean zero."""
        from scipy.special import chdtrc

        cases, free = self.weights.sum(), self.weights @ self.spare
        terms = base
        if modifiers is not None:
            modifiers = np.vstack([np.ones(len(self.weights)), modifiers])
            values, vectors = np.linalg.eigh(
                (modifiers * self.weights * self.spare) @ modifiers.T / free
            )
            kept = values > 1e-9
            terms = products(base, (vectors[:, kept] / np.sqrt(values[kept])).T @ modifiers)
        sums = terms @ self.weights
        # The variance of each sum, if the residuals' spread is the same in every row.
        even = self.spreads @ self.spare * (cases / free) ** 2
        own = (terms * (self.spreads / self.spare)) @ terms.T / even
        # Where rare states never meet, the rows show far too little variance. So no direction is
        # given less than an even spread would give it.
        values, vectors = np.linalg.eigh(own)
        squares = (vectors.T @ sums) ** 2 / even
        statistic = float((squares / np.maximum(values, 1)).sum())
        inflation = max(float(values.mean()) - squares.sum() / len(sums) / free, 1.0)
        excess, room = (
            squares.sum() / inflation - len(sums),
            cases**2 * dimensions / even / inflation,
        )
        p = float(chdtrc(len(sums), statistic))
        return _Part(statistic, len(sums), p, excess, room - len(sums))
