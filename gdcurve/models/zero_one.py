"""The linear classifier of least training error, which the paper's theory is about."""

import numpy as np
from pydantic import Field

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.models.base import Linear, Model
from gdcurve.models.logistic import Logistic
from gdcurve.sampling.batch import Batch, Task

MARGIN = 1e-4  # the least margin, out of 1, that counts as right; the solver's tolerance is 1e-6
LIMIT = 60


class ZeroOne(Model):
    """Fewest training errors, by mixed-integer programming; on separable rows, as `logistic`."""

    kind = "discriminative"
    cost = "search"
    partner = "naive-bayes"
    accepts = f"any table, up to m = {LIMIT}"
    python_bound = True

    limit: int = Field(LIMIT, ge=2, description="the largest m; the time grows exponentially")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        fit = Logistic().fit(batch, seeds)
        assert fit.separable is not None
        for split in np.flatnonzero(~fit.separable).tolist():
            # Several sets of rows may be equally cheap to give up, and their order picks one.
            order = np.random.default_rng(seeds[split]).permutation(batch.m)
            design, labels = batch.split(split).design()[order], batch.labels[split, order]
            fit.weights[split] = _fewest_errors(design, labels, batch.task)
        return fit

    def gives_probabilities(self) -> bool:
        return False

    def memory(self, task: Task, m: int) -> int:
        return 4 * m * task.features

    def objection(self, task: Task, largest_m: int) -> str | None:
        if largest_m > self.limit:
            return (
                f"takes sizes up to {self.limit:,}, not {largest_m:,}, as its time grows "
                "exponentially. Train it on fewer rows, or raise its option `limit`."
            )
        return None


def _fewest_errors(design: Floats, labels: Ints, task: Task) -> Floats:
    """Weights (outputs, width) that misclassify as few rows of `design` as possible."""
    # An orthonormal basis makes MARGIN mean the same whatever the columns' units and overlaps.
    basis, lengths, axes = np.linalg.svd(design, full_matrices=False)
    rank = np.count_nonzero(lengths > 1e-9 * lengths[0])
    owners, rivals = np.nonzero(labels[:, None] != np.arange(task.classes))
    signs = np.eye(task.classes)[:, -task.outputs :]
    contrasts = signs[labels[owners]] - signs[rivals]
    # Times the weights, each row of `margins` is one training row's margin over one other class.
    margins = (contrasts[:, :, None] * basis[owners, None, :rank]).reshape(len(owners), -1)
    margins /= np.abs(margins).sum(axis=1, keepdims=True)

    slacks = (1 + MARGIN) * np.eye(len(labels))[owners]
    wrong: Bools = _solve(margins, slacks, MARGIN, cost=1, integer=True)[1] > 0.5
    # Of the classifiers that get the other rows right, take the one of widest margin.
    kept = margins[~wrong[owners]]
    weights, _ = _solve(kept, -np.ones((len(kept), 1)), 0, cost=-1, integer=False)
    return weights.reshape(task.outputs, rank) / lengths[:rank] @ axes[:rank]


def _solve(
    margins: Floats, slacks: Floats, least: float, *, cost: float, integer: bool
) -> tuple[Floats, Floats]:
    """Minimise cost · Σz over w in [-1, 1] and z in [0, 1], with margins w + slacks z ≥ least.

    Returns w and z. With `integer`, each z is 0 or 1.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp

    is_slack = np.repeat([0, 1], [margins.shape[1], slacks.shape[1]])
    result = milp(
        cost * is_slack,
        integrality=integer * is_slack,
        bounds=Bounds(is_slack - 1, 1),
        constraints=LinearConstraint(np.hstack([margins, slacks]), lb=least),
    )
    if not result.success:
        raise GdcurveError(f"The solver found no optimum: {result.message}")
    return result.x[is_slack == 0], result.x[is_slack == 1]
