"""Each variable's block of features, for the regressions that score a network.

A number enters as its values, their logarithms or their normal scores: whichever the other
variables explain best. On the wrong scale its noise is uneven and effects do not add up, and
further arcs would seem to mend that.
"""

import math
from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.dataset import Scale
from cistore.stats.features import Regressor

MOST_FEATURES_EACH = 24
# Beyond this kurtosis a few values would decide every fit.
_HEAVIEST_TAILS = 25
# The cases times what values lack of a correlation of 1 with their normal scores. A normal sample
# of 30 to 100,000 stays below it over 99 times in 100.
_BEYOND_NORMAL = 3
# A feature adds nothing if the earlier ones leave less than this share of it.
_LEAST_SHARE = 1e-6
# So that a near copy, which is explained on any scale, does not decide alone.
_MOST_EXPLAINED = 0.999


def blocks_of(
    variables: Sequence[Regressor], scales: Sequence[Scale], shares: Floats, pieces: int, most: int
) -> list[Floats]:
    """Orthonormal under the rows' `shares`, with at `most` so many features each. The first alone
    is the variable as a number, unless it is categorical. A curve has so many `pieces`."""

    def block(place: int, number: Floats) -> Floats:
        variable = variables[place]
        if scales[place] == Scale.CONTINUOUS:
            return orthonormal_in_turn(
                np.vstack([number, variable.spline(pieces)[1:]])[:most], shares
            )
        features = variable.indicators(MOST_FEATURES_EACH)
        if scales[place] == Scale.ORDINAL:
            features = np.vstack([number, features])
        return orthonormal_in_turn(features[:most], shares)

    forms = [
        _forms(variable, shares) if scale == Scale.CONTINUOUS else [variable.scores]
        for variable, scale in zip(variables, scales, strict=True)
    ]
    blocks = [block(place, own[0]) for place, own in enumerate(forms)]
    for place, best in _best_forms(forms, blocks, shares).items():
        if best:
            blocks[place] = block(place, forms[place][best])
    many = [v for v, own in enumerate(variables) if has_many_states(len(own.distinct), scales[v])]
    leads = [
        lead
        for v, own in enumerate(blocks)
        if v not in many
        for lead in (own if scales[v] == Scale.CATEGORICAL else own[:1])
    ]
    for place in many if leads else ():
        blocks[place] = _telling_contrasts(variables[place], leads, shares)[:most]
    return blocks


def has_many_states(states: int, scale: Scale) -> bool:
    """Too many for an indicator each."""
    return scale == Scale.CATEGORICAL and states > MOST_FEATURES_EACH + 1


def _telling_contrasts(variable: Regressor, others: Sequence[Floats], shares: Floats) -> Floats:
    """The contrasts of its states in which the `others` differ most. They explain as much of those
    as all its indicators would, and cost as many parameters."""
    sizes = np.bincount(variable.levels, shares)
    roots = np.where(sizes > 0, np.sqrt(sizes), np.inf)
    means = np.array([np.bincount(variable.levels, own * shares) for own in others]) / roots
    _, strengths, directions = np.linalg.svd(means, full_matrices=False)
    contrasts = directions[strengths > _LEAST_SHARE][:MOST_FEATURES_EACH] / roots
    return np.asarray(contrasts.take(variable.levels, 1))


def _forms(variable: Regressor, shares: Floats) -> list[Floats]:
    """The scales on which a number may be fitted, each standardised."""
    forms = [variable.standard]
    if variable.sizes.sum() * (1 - variable.normality) < _BEYOND_NORMAL:
        return forms
    # Logarithms would only add to a long lower tail.
    if variable.distinct[0] > 0 and variable.standard**3 @ shares > 0:
        forms.append(_standardised(np.log(variable.values), shares))
    tame = [form for form in forms if np.square(np.square(form)).mean() < _HEAVIEST_TAILS]
    return [*tame, _standardised(variable.scores, shares)]


def _standardised(values: Floats, shares: Floats) -> Floats:
    centred = values - values @ shares
    return np.asarray(centred / max(math.sqrt(centred**2 @ shares), 1e-300))


def _best_forms(
    forms: Sequence[Sequence[Floats]], blocks: Sequence[Floats], shares: Floats
) -> dict[int, int]:
    """For each variable that has several, the one whose likelihood gains most from the other
    variables, each taken by itself."""
    undecided = [place for place, own in enumerate(forms) if len(own) > 1]
    if not undecided:
        return {}
    # Single precision is enough to choose by.
    offered = np.array([form * shares for v in undecided for form in forms[v]], np.float32)
    explained = np.stack(
        [np.square(offered @ block.astype(np.float32).T).sum(axis=1) for block in blocks], axis=1
    )
    owners = np.repeat(undecided, [len(forms[v]) for v in undecided])
    explained[np.arange(len(owners)), owners] = 0
    gains = -np.log1p(-explained.clip(max=_MOST_EXPLAINED)).sum(axis=1)
    return {v: int(gains[owners == v].argmax()) for v in undecided}


def orthonormal_in_turn(features: Floats, shares: Floats) -> Floats:
    """Each feature less what the earlier ones explain, with a mean of 0 and a mean square of 1."""
    centred = features - (features @ shares)[:, None]
    products = (centred * shares) @ centred.T
    mixtures = np.zeros((0, len(features)))
    for place, mixture in enumerate(np.eye(len(features))):
        mixture -= (mixtures @ products[place]) @ mixtures
        if (square := mixture @ products @ mixture) > max(
            _LEAST_SHARE * products[place, place], 1e-20
        ):
            mixtures = np.vstack([mixtures, mixture / math.sqrt(square)])
    return mixtures @ centred
