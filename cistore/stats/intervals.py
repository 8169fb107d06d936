"""95% intervals, each on the scale on which its estimate is near normal."""

import math
from collections.abc import Sequence

from cistore.data.counting.source import DataSource
from cistore.model.dataset import Scale
from cistore.model.findings import Estimate
from cistore.model.statement import Statement

ODDS_RATIO, CORRELATION = "odds ratio", "correlation"
Z_975 = 1.959963984540054
# Beyond this a logarithm says only that nothing is known, and its power would overflow.
_LARGEST_LOG = 50.0


def kind_of_estimate(
    source: DataSource, statement: Statement, state_counts: Sequence[int]
) -> str | None:
    """The size that suits the two sides, of which so many states occur. Most have none."""
    if len(statement.a) > 1 or len(statement.b) > 1:
        return None
    sides = zip((*statement.a, *statement.b), state_counts, strict=True)
    scales = [source.measure(name).scale for name, count in sides if count > 2]
    if not scales:
        return ODDS_RATIO
    return None if Scale.CATEGORICAL in scales else CORRELATION


def half_width(error: float, df: float) -> float:
    """For a standard error that was estimated with so many degrees of freedom."""
    from scipy.special import stdtrit

    return error * (Z_975 if df == math.inf else float(stdtrit(max(df, 1), 0.975)))


def odds_ratio(logarithm: float, error: float, df: float = math.inf) -> Estimate:
    """From its logarithm, and the standard error of that."""
    reach = min(half_width(error, df), _LARGEST_LOG)
    return Estimate(ODDS_RATIO, *map(math.exp, (logarithm, logarithm - reach, logarithm + reach)))


def correlation(value: float, error: float, df: float) -> Estimate:
    """By Fisher's transformation, which keeps it between -1 and 1."""
    if abs(value) > 1 - 1e-12:
        return Estimate(CORRELATION, *[math.copysign(1, value)] * 3)
    centre, reach = math.atanh(value), half_width(error / (1 - value**2), df)
    return Estimate(CORRELATION, value, math.tanh(centre - reach), math.tanh(centre + reach))


def yule_at_most(estimate: Estimate) -> float:
    """The largest Yule's Y in an odds ratio's interval. That is the correlation that a two-by-two
    table would have, if both of its margins were even."""
    return math.tanh(max(math.log(estimate.high), -math.log(estimate.low)) / 4)
