"""Linear systems in the scatter matrix of the training rows, for tall and wide tables alike."""

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.models.algebra.parts import part_of, slices
from gdcurve.sampling.batch import Batch, Rows

FLAT = 1e-11  # a direction with less than this share of the rows' summed squares has no spread


def solve_scatter(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    """`right` (RᵀR + ridge I)⁺, where R is the features less the centre of each row's class.

    `centres`, `right` and the result are (splits, classes, features).
    """
    m, n = batch.m, batch.task.features
    solve = _solve_tall if n <= m else _solve_wide
    solved = np.empty_like(right)
    for splits in slices(len(batch), m * n):
        solved[splits] = solve(part_of(batch, splits), centres[splits], ridge, right[splits])
    return solved


def scatter_spectrum(batch: Batch, centres: Floats) -> Floats:
    """(splits, min(m, features)): the eigenvalues of RᵀR that need not be zero."""
    m, n = batch.m, batch.task.features
    square = _scatter if n <= m else _gram
    matrices = (square(part_of(batch, part), centres[part]) for part in slices(len(batch), m * n))
    return np.maximum(np.concatenate([np.linalg.eigvalsh(matrix) for matrix in matrices]), 0)


def noise_floor(rows: Rows) -> Floats:
    """For each split, the eigenvalue of scatter below which rounding decides."""
    squares = np.einsum("...ij,...ij->...", rows.dense, rows.dense)
    return FLAT * (squares + rows.codes.shape[-2] * rows.codes.shape[-1])


def _residuals(batch: Batch, centres: Floats, rows: slice) -> Floats:
    features = Rows(batch.dense[:, rows], batch.codes[:, rows], batch.levels).features()
    return features - centres[np.arange(len(batch))[:, None], batch.labels[:, rows]]


def _scatter(batch: Batch, centres: Floats) -> Floats:
    n = batch.task.features
    scatter = np.zeros((len(batch), n, n))
    for rows in slices(batch.m, len(batch) * n):
        residuals = _residuals(batch, centres, rows)
        scatter += residuals.mT @ residuals
    return scatter


def _gram(batch: Batch, centres: Floats) -> Floats:
    residuals = _residuals(batch, centres, slice(None))
    return residuals @ residuals.mT


def _solve_tall(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    return _divide(right, _scatter(batch, centres), ridge, noise_floor(batch))


def _solve_wide(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    """The same through the m × m Gram matrix of the rows."""
    residuals, floor = _residuals(batch, centres, slice(None)), noise_floor(batch)
    gram = residuals @ residuals.mT
    along_rows = _divide(right @ residuals.mT, gram, ridge, floor)
    if ridge:
        return (right - along_rows @ residuals) / ridge  # Woodbury's identity
    return _divide(along_rows, gram, 0.0, floor) @ residuals


def _divide(right: Floats, matrix: Floats, ridge: float, floor: Floats) -> Floats:
    """`right` (matrix + ridge I)⁺ for symmetric matrices, with eigenvalues to `floor` as zeros."""
    solved, regular = np.empty_like(right), ridge > floor
    shifted = matrix[regular] + ridge * np.eye(matrix.shape[1])
    solved[regular] = np.linalg.solve(shifted, right[regular].mT).mT
    values, vectors = np.linalg.eigh(matrix[~regular])
    flat = values <= floor[~regular, None]
    values = np.where(flat, ridge or np.inf, values + ridge)
    solved[~regular] = (right[~regular] @ vectors / values[:, None]) @ vectors.mT
    return solved
