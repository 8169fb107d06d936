"""A table's probabilities from its counts. A thin row borrows from the rows that share its states.

Each row has a Dirichlet prior. Its mean is what a logistic regression on the parents' states gives
that row. Its weight, in cases, is that under which the whole table is likeliest (empirical Bayes).
So a row with no case is the regression's, and a full row is hardly moved. No CSI follows.
"""

from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats, Ints

# Each odds ratio of the regression is pulled toward 1 by so many cases, which keeps it finite.
_PRIOR_OF_A_RATIO = 1.0
_MOST_STEPS, _TOLERANCE = 50, 1e-3
_WEIGHTS = 2.0 ** np.arange(-1, 11)


def smoothed(counts: Floats, groups: Ints) -> Floats:
    """`counts` has an axis for each parent and then the variable's. The rows of a group, which is
    numbered by its first row, get one distribution."""
    rows = counts.reshape(len(groups), -1)
    cases = rows.sum(axis=1, keepdims=True)
    expected = _additive(rows, counts.shape[:-1])
    pooled, means = np.zeros_like(rows), np.zeros_like(rows)
    np.add.at(pooled, groups, rows)
    np.add.at(means, groups, expected * (cases + 1e-9))
    pooled, means = pooled[groups], means[groups]
    means /= means.sum(axis=1, keepdims=True)
    is_first = groups == np.arange(len(groups))
    posterior = pooled + _likeliest_weight(pooled[is_first], means[is_first]) * means
    return np.asarray(posterior / posterior.sum(axis=1, keepdims=True)).reshape(counts.shape)


def _additive(rows: Floats, shape: Sequence[int]) -> Floats:
    """A multinomial logistic regression, by iterative scaling on the rows that have cases."""
    margin = rows.sum(axis=0) + _PRIOR_OF_A_RATIO / 2
    filled = np.flatnonzero(rows.any(axis=1))
    seen, cases = rows[filled], rows[filled].sum(axis=1, keepdims=True)
    states = np.unravel_index(filled, shape) if shape else ()
    indicators = [np.arange(size)[:, None] == own for size, own in zip(shape, states, strict=True)]
    sums = [indicator.astype(float) for indicator in indicators]
    observed = [own @ seen + _PRIOR_OF_A_RATIO for own in sums]
    ratios = [np.ones_like(own) for own in observed]
    odds = np.tile(margin / margin.sum(), (len(filled), 1))
    for _ in range(_MOST_STEPS):
        moved = 0.0
        for ratio, wanted, summing, own in zip(ratios, observed, sums, states, strict=True):
            step = wanted / (summing @ (odds * cases) + _PRIOR_OF_A_RATIO * ratio)
            ratio *= step
            odds *= step[own]
            odds /= odds.sum(axis=1, keepdims=True)
            moved = max(moved, float(abs(step - 1).max()))
        if moved < _TOLERANCE:
            break
    logits = np.log(margin)
    for ratio in ratios:
        logits = logits[..., None, :] + np.log(ratio)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True)).reshape(rows.shape)
    # No state is to be impossible.
    return np.asarray(np.maximum(odds / odds.sum(axis=1, keepdims=True), 1e-12))


def _likeliest_weight(rows: Floats, means: Floats) -> float:
    from scipy.special import gammaln

    weights, is_seen = _WEIGHTS[:, None], rows > 0
    cases, priors = rows[is_seen.any(axis=1)].sum(axis=1), weights * means[is_seen]
    of_cells = (gammaln(rows[is_seen] + priors) - gammaln(priors)).sum(axis=1)
    of_rows = (gammaln(cases + weights) - gammaln(weights)).sum(axis=1)
    likelihoods = of_cells - of_rows
    # Where the data cannot tell weights apart, the least moves the counts least.
    return float(_WEIGHTS[np.flatnonzero(likelihoods > likelihoods.max() - 1)[0]])
