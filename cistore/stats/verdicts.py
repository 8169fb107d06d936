"""The verdict on a test's evidence. Absence of evidence is never a finding."""

from collections.abc import Sequence

from cistore.model.findings import Finding
from cistore.stats.intervals import ODDS_RATIO
from cistore.stats.method import Assessment


def is_testable(evidence: Assessment, alpha: float) -> bool:
    """Whether any outcome could have been rejected at this level."""
    return evidence.p is not None and min(evidence.p, evidence.least_p) < alpha


def shows_dependence(evidence: Assessment, alpha: float) -> bool:
    """Whether it rejects at this level, and nothing else may explain that."""
    return evidence.p is not None and evidence.p < alpha and not evidence.doubt


def holm(evidence: Sequence[Assessment], alpha: float) -> list[float | None]:
    """Each p after Holm's (1979) correction. Those that could reject nothing do not count."""
    testable = sorted(
        (own.p or 0.0, i) for i, own in enumerate(evidence) if is_testable(own, alpha)
    )
    adjusted: list[float | None] = [None] * len(evidence)
    running = 0.0
    for rank, (p, place) in enumerate(testable):
        adjusted[place] = running = min(max(running, (len(testable) - rank) * p), 1.0)
    return adjusted


def verdict_on(
    evidence: Assessment, adjusted_p: float | None, alpha: float, margin: float
) -> tuple[Finding, str | None]:
    """The verdict, and the reason if it decides nothing."""
    if evidence.p is None:
        never = "once the conditions are fixed, the sides never both vary"
        return Finding.CANNOT_TEST, evidence.obstacle or never
    if not is_testable(evidence, alpha):
        return Finding.CANNOT_TEST, "no arrangement of so few cases could have been rejected"
    if (evidence.p if adjusted_p is None else adjusted_p) < alpha:
        return Finding.INCONCLUSIVE if evidence.doubt else Finding.DEPENDENT, evidence.doubt
    # A correction for many tests guards against false rejections, and is no reason to accept.
    if evidence.p < alpha and evidence.effect_at_most >= margin / 2:
        return Finding.INCONCLUSIVE, "the data hints at a dependence"
    if evidence.effect_at_most >= margin:
        wide = f"the data cannot exclude an effect of {margin:g}"
        return Finding.INCONCLUSIVE, evidence.obstacle or wide
    if min(evidence.balanced_at_most, 1) > 2 * margin:
        return Finding.INCONCLUSIVE, _for_rare_states(evidence, margin)
    return Finding.INDEPENDENT, None


def _for_rare_states(evidence: Assessment, margin: float) -> str:
    if evidence.estimate and evidence.estimate.of == ODDS_RATIO:
        ratio = ((1 + 2 * margin) / (1 - 2 * margin)) ** 2
        return f"the data cannot exclude that the odds differ {ratio:.3g} times"
    return "a state is so rare that the data cannot exclude a large change in it"
