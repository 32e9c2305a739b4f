"""The error under a second split, where it is in doubt which split fits the user's purpose."""

import numpy as np

from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.uncertainty import model_curve
from gdcurve.analysis.wording import value
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding

LEAST_DIFFERENCE = 0.02  # of the costliest mistake; a smaller one changes no decision


def both_errors(
    chosen: Measurements, chosen_tests: str, other: Measurements, other_tests: str
) -> list[Finding]:
    """A sentence with both errors, if one of them lies outside the other's interval.

    `other` has one model at one size. Each phrase says what its split tests on.
    """
    [model], [m] = other.models, other.sizes
    extended, second = extend_curve(chosen, model), model_curve(other, model)
    _, (first,), (high,) = extended.errors(np.array([max(m, extended.curve.sizes[0])], float))
    margin = np.fmin(high - first, second.margin()[0])
    if not abs(second.mean[0] - first) > max(
        LEAST_DIFFERENCE * chosen.metric.dearest_mistake, margin
    ):
        return []
    measure = chosen.metric.measure
    size = "" if m == chosen.sizes[-1] else f" at {m:,} rows"
    text = (
        f"The split matters: the {measure.shown_label} of {model}{size} is "
        f"{value(measure.shown(first))} {chosen_tests}, and "
        f"{value(measure.shown(second.mean[0]))} {other_tests}."
    )
    return [Finding("remark", text)]
