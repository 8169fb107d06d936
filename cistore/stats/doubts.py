"""Why a rejection by the test of residuals may show no dependence."""

from cistore.stats.fitting import MOST_TARGETS
from cistore.stats.interactions import pairs_explain_much
from cistore.stats.likeness import code_explains_much
from cistore.stats.sides import Residuals, Side
from cistore.stats.worth import Independent

_CONFOUNDED = "joint effects of the given variables may explain this, and not all could be fitted"
_LIKE_A_CODE = "a given number seems to be a code, whose values could not each get a mean"


def doubt_of(residuals: Residuals, a: Side, b: Side, units: Independent) -> str | None:
    """If the sides seem related through what the regression had no room for."""
    rows, pairs = residuals.rows, residuals.unfitted_pairs
    repeated = (z for z in residuals.smooth if len(z.distinct) < rows.cases)
    if not rows.dataset.units and any(
        code_explains_much(z, a.lead, b.lead, units) for z in repeated
    ):
        return _LIKE_A_CODE
    leads = [side.lead[:MOST_TARGETS] for side in (a, b)]
    if pairs and pairs_explain_much(residuals.adjustment, pairs, leads, rows.weights, rows.weight):
        return _CONFOUNDED
    return None
