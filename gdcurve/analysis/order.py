"""Whether the rows' order matters: the error on whole blocks of the file, against that by row."""

import numpy as np

from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.uncertainty import model_curve
from gdcurve.analysis.wording import value
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding

LEAST_RISE = 0.02  # of the dearest mistake; a smaller one changes no decision


def order_finding(by_row: Measurements, by_block: Measurements) -> Finding | None:
    """Both errors, if the one on blocks lies clearly above the interval of the one by row.

    `by_block` has one model at one size, tested on each block of the file in turn.
    """
    [model], [m] = by_block.models, by_block.sizes
    extended, blocks = extend_curve(by_row, model), model_curve(by_block, model)
    _, (usual,), (high,) = extended.errors(np.array([max(m, extended.curve.sizes[0])], float))
    least = blocks.mean[0] - 2 * np.sqrt(blocks.split_covariance[0, 0])
    if not least > max(high, usual + LEAST_RISE * by_row.metric.dearest_mistake):
        return None
    measure = by_row.metric.measure
    return Finding(
        "remark",
        f"The order of the rows matters. On parts of the file that it was not trained on, the "
        f"{measure.shown_label} of {model} is {value(measure.shown(blocks.mean[0]))}, against "
        f"{value(measure.shown(usual))} on random rows. Expect the first if the rows are in order "
        "of time (--time file-order) or come in groups (--groups), and the second if the file was "
        "only sorted.",
    )
