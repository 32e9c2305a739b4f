"""Wide training sets, rewritten in an orthonormal basis of the span of their rows.

A ridge fit lies in that span, and the rows constrain no direction outside it, so m coordinates do
the work of thousands of features.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from gdcurve.arrays import Floats
from gdcurve.sampling.batch import Batch


def is_wide(batch: Batch) -> bool:
    """Levels are quicker left as codes, unless the numeric columns outnumber them."""
    return batch.intercept > max(2 * batch.m, 256, sum(batch.levels))


class Span:
    def __init__(self, batch: Batch) -> None:
        self._design, self._intercept = batch.design(), batch.intercept
        self._bases = []
        self.dense = np.zeros((len(batch), batch.m, batch.m + 1))  # coordinates, then ones
        self.dense[..., -1] = 1
        for design, coordinates in zip(self._design, self.dense, strict=True):
            gram = design @ design.T - 1  # the column of ones stays a feature of its own
            factor, pivots, rank, _ = lapack.dpstrf(gram, lower=1, tol=1e-11 * gram.max())
            factor = np.tril(factor)[:, :rank]
            coordinates[pivots - 1, :rank] = factor
            self._bases.append((pivots[:rank] - 1, factor[:rank]))

    def lift(self, split: int, weights: Floats, outside: Floats) -> Floats:
        """The full weights with coordinates `weights` in the span, and `outside`'s part beyond."""
        design, (rows, factor) = self._design[split], self._bases[split]
        outside[:, self._intercept] = 0
        wanted = weights[:, : len(rows)].T
        if outside.any():
            wanted = wanted - solve_triangular(factor, (design @ outside.T)[rows], lower=True)
        combination = np.zeros((len(design), len(weights)))
        combination[rows] = solve_triangular(factor, wanted, lower=True, trans="T")
        lifted = outside + combination.T @ design
        lifted[:, self._intercept] = weights[:, -1]
        return lifted
