"""The BDeu score of Buntine (1991): the chance of counts under a uniform Dirichlet prior."""

import math

import numpy as np

from cistore.model.arrays import Floats

# The weight of the prior, spread over a table's cells. It is bnlearn's default.
_PRIOR_CASES = 1.0


def log_evidence(counts: Floats, cells: int) -> Floats:
    """Each count's term, in a table of so many cells. It is 0 for an empty cell. A family's score
    is the sum over its own table, less the sum over its parents' table."""
    from scipy.special import gammaln

    prior = _PRIOR_CASES / cells
    return np.asarray(gammaln(counts + prior) - math.lgamma(prior))
