"""What a split costs, from its shape alone: it sets the default repeats and the estimated time.

The figures are rough on purpose. Results depend on them, so they stay when a kernel is tuned.
"""

from typing import NamedTuple

from gdcurve.sampling.batch import Task

ROW_OVERHEAD = 10  # what handling a row costs beside its entries, in entries
SPARSE_ENTRY = 4  # and a sparse entry, which cannot share a vector with its neighbours
ROW, ENTRY, WEIGHT = 40e-9, 1.5e-9, 15e-9  # seconds to draw or prepare each, whatever the model
OWN_BINS, BINNED_ENTRY = 2e-4, 3e-9  # what it costs a split to have bins of its own
SEPARABLE_ROWS = 10  # a feature; training sets of more rows are seldom separable


class CostClass(NamedTuple):
    """Seconds for each of these. An entry counts once for each class score that it feeds."""

    split: float
    training_entry: float
    scored_entry: float
    paired_entry: float = 0.0  # of a training row, against each other row
    paired_constraint: float = 0.0  # pairs of constraints on a separating hyperplane
    training_row: float = 0.0  # however many entries it has, as is the next
    scored_row: float = 0.0
    block: float = 0.15  # of one work item: long beside the overhead of a call, short beside a run
    has_few_repeats: bool = False


COST_CLASSES = {
    "counting": CostClass(1e-5, 0.05e-9, 0.05e-9),
    "convex": CostClass(2e-5, 4e-9, 0.05e-9),
    "sampled": CostClass(2e-5, 20e-9, 0.05e-9, paired_constraint=1e-9),
    # On wide tables these take up to four times the estimate, so their blocks are shorter.
    "several fits": CostClass(1e-4, 16e-9, 0.05e-9, block=0.04),
    "trees": CostClass(
        1e-3, 40e-9, 2e-9, training_row=5e-6, scored_row=0.4e-6, has_few_repeats=True
    ),
    "one at a time": CostClass(2e-3, 60e-9, 3e-9),
    "pairwise": CostClass(2e-3, 10e-9, 3e-9, paired_entry=0.2e-9),
    "search": CostClass(50e-3, 1200e-9, 60e-9),
}


def split_seconds(cost_class: str, task: Task, m: int) -> float:
    cost = COST_CLASSES[cost_class]
    entries = task.entries + (SPARSE_ENTRY - 1) * task.stored + ROW_OVERHEAD
    constraints = (task.classes - 1) * min(m, SEPARABLE_ROWS * task.features)
    fit = m * cost.training_entry + task.scored_rows * cost.scored_entry
    return (
        cost.split
        + bool(task.binned) * (OWN_BINS + task.scored_rows * BINNED_ENTRY * entries * task.outputs)
        + m * (ROW + ENTRY * entries)
        + WEIGHT * task.classes * task.features
        + entries * (task.outputs * fit + cost.paired_entry * m * (m + task.scored_rows))
        + cost.paired_constraint * constraints**2
        + cost.training_row * m
        + cost.scored_row * task.scored_rows
    )
