"""Why a rejection by the test of residuals may show no dependence."""

from cistore.stats.features import Regressor
from cistore.stats.fitting import CASES_A_CODE, MOST_TARGETS
from cistore.stats.interactions import pairs_explain_much
from cistore.stats.likeness import code_explains_much
from cistore.stats.sides import Residuals, Side
from cistore.stats.worth import Independent

_CONFOUNDED = "joint effects of the given variables may explain this, and not all could be fitted"
_LIKE_A_CODE = "a given number seems to be a code, whose values could not each get a mean"
# Of the values that a side has, a number with fewer than this share has ties of its own.
_MOST_DISTINCT = 0.8


def doubt_of(residuals: Residuals, a: Side, b: Side, units: Independent) -> str | None:
    """If the sides seem related through what the regression had no room for."""
    rows, pairs = residuals.rows, residuals.unfitted_pairs
    if not rows.dataset.units and any(
        code_explains_much(z, a.lead, b.lead, units) for z in _repeated(residuals, a, b)
    ):
        return _LIKE_A_CODE
    leads = [side.lead[:MOST_TARGETS] for side in (a, b)]
    if pairs and pairs_explain_much(residuals.adjustment, pairs, leads, rows.weights, rows.weight):
        return _CONFOUNDED
    return None


def _repeated(residuals: Residuals, a: Side, b: Side) -> list[Regressor]:
    """The given numbers with more ties than repeated rows, as in a resample, would make."""
    finest = max(len(own.distinct) for own in (*a.variables, *b.variables))
    most = max(residuals.rows.cases / CASES_A_CODE, _MOST_DISTINCT * finest)
    return [z for z in residuals.smooth if len(z.distinct) <= most]
