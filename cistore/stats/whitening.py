"""What takes a regression's columns to orthonormal ones, from their products alone."""

import numpy as np

from cistore.model.arrays import Floats

# A column adds nothing if the earlier ones leave less than this share of it.
_LEAST_SHARE = 1e-8
# It lets the factorisation pass over such a column.
_RIDGE = 1e-12
# Up to this size, LAPACK's general inverse is quicker than splitting the matrix again.
_SMALL = 48


def extended(whitening: Floats, across: Floats, own: Floats, floor: float) -> Floats:
    """The `whitening` has a row for each orthonormal column. The new columns have the products
    `across` with the old ones, and their `own`. One whose square is under the `floor` is noise."""
    explained = whitening @ across.T
    norms = np.sqrt(np.maximum(own.diagonal(), floor))
    left = (own - explained.T @ explained) / np.outer(norms, norms)
    new = _of_products(left) / norms
    padded = np.hstack([whitening, np.zeros((len(whitening), len(own)))])
    return np.vstack([padded, np.hstack([-(new @ explained.T) @ whitening, new])])


def _of_products(products: Floats) -> Floats:
    """By Cholesky's factor, which takes a tenth of the time that eigenvectors do."""
    try:
        factor = np.linalg.cholesky(products + _RIDGE * np.eye(len(products)))
        is_new = factor.diagonal() ** 2 > _LEAST_SHARE
        if not is_new.all():
            factor = np.linalg.cholesky(products[np.ix_(is_new, is_new)])
    except np.linalg.LinAlgError:
        # Rounding has left a column a little less than nothing.
        values, vectors = np.linalg.eigh(products)
        kept = values > _LEAST_SHARE
        return np.asarray((vectors[:, kept] / np.sqrt(values[kept])).T)
    whitening = np.zeros((len(factor), len(products)))
    whitening[:, is_new] = _inverse_of_lower(np.asarray(factor, float))
    return whitening


def _inverse_of_lower(factor: Floats) -> Floats:
    if len(factor) <= _SMALL:
        return np.asarray(np.linalg.inv(factor), float)
    half, inverse = len(factor) // 2, np.zeros_like(factor)
    inverse[:half, :half] = first = _inverse_of_lower(factor[:half, :half])
    inverse[half:, half:] = second = _inverse_of_lower(factor[half:, half:])
    inverse[half:, :half] = -second @ factor[half:, :half] @ first
    return inverse
