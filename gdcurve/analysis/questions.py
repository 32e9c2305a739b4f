"""The answers to a forecast and to a target for one model, and the check of a target."""

from collections.abc import Callable
from math import isnan

from gdcurve.analysis.forecast import Forecast
from gdcurve.analysis.wording import rows, shown_level, value, with_interval
from gdcurve.errors import UsageError
from gdcurve.measure import Measure


def forecast_sentence(
    row: Forecast, measure: Measure, today: int, show: Callable[[float], str] = "{:g}".format
) -> str:
    """One row of forecast.csv in words. The table has `today` rows, and `show` writes a target."""
    if row.question == "forecast":
        asked = f"{measure.shown_label} at {row.given:,} rows"
        if row.reason:
            return f"{row.model}: no forecast of the {asked}: {row.reason}."
        level = shown_level(measure, row.estimate, row.low, row.high)
        if row.given > today and value(row.gain) != value(0):
            level += f", a gain of {with_interval(row.gain, row.gain_low, row.gain_high)}"
        return f"{row.model}: expected {asked} is {level}."
    asked = f"{measure.shown_label} {show(measure.shown(row.given))}"
    if row.reason:
        return f"{row.model}: no size can be given for {asked}: {row.reason}."
    if row.estimate <= today:
        doubt = "" if row.high <= today else " On new rows it may fall a little short."
        return f"{row.model} already reaches {asked}, from about {rows(row.estimate)} rows.{doubt}"
    interval = with_interval(None, row.low, row.high, rows)
    never = ", and possibly never" if isnan(row.high) else ""
    interval = f" ({interval}{never})" if interval else ""
    return f"{row.model} reaches {asked} at about {rows(row.estimate)} rows{interval}."


def target_of(
    error: float | None, score: float | None, guess: float, measure: Measure
) -> float | None:
    """The target as the CSVs hold it. One that guessing meets is refused, with a hint."""
    if score is not None:
        if not measure.higher_is_better:
            raise UsageError(
                f"--target-score is for --metric auc or macro-f1. For the {measure.label}, give "
                f"--target-error: an accuracy of {score:g} is an error of {1 - score:.6g}."
            )
        if 1 - score >= guess:
            level = value(1 - guess)
            raise UsageError(f"--target-score {score:g} needs no model: guessing has {level}.")
        return round(1 - score, 12)
    if (target := error) is None or target < guess:
        return target
    message = (
        f"--target-error {target:g} needs no model: the {measure.label} of guessing is "
        f"{value(guess)}, and lower is better."
    )
    if measure.higher_is_better and 1 - guess < target <= 1:
        raise UsageError(f"{message} Did you mean --target-score {target:g}?")
    # The user may have given a score such as an AUC or an accuracy, a percentage, or both.
    for meant in 1 - target, 1 - target / 100, target / 100:
        if 0 <= meant < guess and (meant == 1 - target or target >= 1) and measure.most == 1:
            raise UsageError(f"{message} Did you mean --target-error {meant:.6g}?")
    raise UsageError(f"{message} Give a lower target.")
