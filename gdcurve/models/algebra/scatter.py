"""The scatter matrix of the training rows and linear systems in it, for tall and wide tables."""

from collections.abc import Iterable

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.models.algebra.statistics import FLAT
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import slices


def scatter_memory(task: Task, m: int) -> int:
    """About how many numbers `solve_scatter` holds for one split of m rows."""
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


def scatter_blocks(
    tiles: Iterable[tuple[Floats, Floats]], count: int = 1
) -> tuple[list[Floats], Floats]:
    """The scatter matrix Σ (x - centre)ᵀ(x - centre), summed over a few rows at a time.

    Each tile is the features of some rows, (..., rows, n), and their centres. Returns `count`
    blocks along the matrix's diagonal, so all of it by default, and its `noise_floor`.
    """
    blocks: list[Floats] = [np.zeros(())] * count
    floor: Floats = np.zeros(())
    for features, centres in tiles:
        bands = np.array_split(features - centres, count, axis=-1)
        blocks = [block + band.mT @ band for block, band in zip(blocks, bands, strict=True)]
        floor = floor + noise_floor(features)
    return blocks, floor


def _tile(batch: Batch, centres: Floats, rows: slice) -> tuple[Floats, Floats]:
    """The features of some of the training rows, and the centre of each one's class."""
    own_centres = centres[np.arange(len(batch))[:, None], batch.labels[:, rows]]
    return batch.some(rows).features(), own_centres


def _solve_tall(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    runs = slices(batch.m, len(batch) * batch.task.features)
    [scatter], floor = scatter_blocks(_tile(batch, centres, rows) for rows in runs)
    return _divide(right, scatter, ridge, floor)


def _solve_wide(batch: Batch, centres: Floats, ridge: float, right: Floats) -> Floats:
    """With more features than rows, solve through the m × m Gram matrix of the rows."""
    features, own_centres = _tile(batch, centres, slice(None))
    residuals, floor = features - own_centres, noise_floor(features)
    gram = residuals @ residuals.mT
    along_rows = _divide(right @ residuals.mT, gram, ridge, floor)
    if ridge:
        return (right - along_rows @ residuals) / ridge  # Woodbury's identity
    return _divide(along_rows, gram, 0.0, floor) @ residuals


def _divide(right: Floats, matrix: Floats, ridge: float, floor: Floats) -> Floats:
    """`right` (matrix + ridge I)⁺ for symmetric matrices. Eigenvalues up to `floor` count as 0."""
    solved, regular = np.empty_like(right), ridge > floor
    shifted = matrix[regular] + ridge * np.eye(matrix.shape[1])
    solved[regular] = np.linalg.solve(shifted, right[regular].mT).mT
    values, vectors = np.linalg.eigh(matrix[~regular])
    flat = values <= floor[~regular, None]
    values = np.where(flat, ridge or np.inf, values + ridge)
    solved[~regular] = (right[~regular] @ vectors / values[:, None]) @ vectors.mT
    return solved
