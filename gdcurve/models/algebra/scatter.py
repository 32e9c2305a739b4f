"""Linear systems in the scatter matrix of the training rows, for tall and wide tables alike."""

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.models.algebra.statistics import FLAT
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import slices


def scatter_memory(task: Task, m: int) -> int:
    side = min(m, task.features)
    return 4 * side * (side + task.features)


def solve_scatter(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    """`right` (RᵀR + ridge I)⁺, where R is the features less the centre of each row's class.

    `centres`, `right` and the result are (splits, classes, features).
    """
    m, n = batch.m, batch.task.features
    solve = _solve_tall if n <= m else _solve_wide
    solved = np.empty_like(right)
    for splits, part in batch.parts(m * n):
        solved[splits] = solve(part, centres[splits], ridge, right[splits])
    return solved


def noise_floor(features: Floats) -> Floats:
    """For each split, the eigenvalue of these rows' scatter below which rounding decides."""
    return FLAT * (np.einsum("...ij,...ij->...", features, features) + features.shape[-2])


def _residuals(batch: Batch, centres: Floats, rows: slice) -> tuple[Floats, Floats]:
    features = batch.some(rows).features()
    own_centres = centres[np.arange(len(batch))[:, None], batch.labels[:, rows]]
    return features - own_centres, noise_floor(features)


def _solve_tall(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    n = batch.task.features
    scatter, floor = np.zeros((len(batch), n, n)), np.zeros(len(batch))
    for rows in slices(batch.m, len(batch) * n):
        residuals, noise = _residuals(batch, centres, rows)
        scatter += residuals.mT @ residuals
        floor += noise
    return _divide(right, scatter, ridge, floor)


def _solve_wide(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    """The same through the m × m Gram matrix of the rows."""
    residuals, floor = _residuals(batch, centres, slice(None))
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
