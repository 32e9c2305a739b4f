"""The answers to --forecast and --target-error for one model, and the check of the second."""

from math import isnan

from gdcurve.analysis.forecast import Forecast
from gdcurve.analysis.wording import rows, shown_level, value, with_interval
from gdcurve.errors import UsageError
from gdcurve.measure import Measure


def forecast_sentence(row: Forecast, measure: Measure, today: int) -> str:
    """One row of forecast.csv in words. `today` is the table's number of rows."""
    if row.question == "forecast":
        asked = f"{measure.shown_label} at {row.given:,} rows"
        if row.reason:
            return f"{row.model}: no forecast of the {asked}: {row.reason}."
        level = shown_level(measure, row.estimate, row.low, row.high)
        if row.given > today and value(row.gain) != value(0):
            level += f", a gain of {with_interval(row.gain, row.gain_low, row.gain_high)}"
        return f"{row.model}: expected {asked} is {level}."
    asked = f"{measure.shown_label} {measure.shown(row.given):g}"
    if row.reason:
        return f"{row.model}: no size can be given for {asked}: {row.reason}."
    interval = with_interval(None, row.low, row.high, rows)
    never = ", and possibly never" if isnan(row.high) else ""
    interval = f" ({interval}{never})" if interval else ""
    return f"{row.model} reaches {asked} at about {rows(row.estimate)} rows{interval}."


def check_target_error(target: float, guess: float, measure: Measure) -> None:
    """Refuse a target that guessing already meets, and say what was probably meant."""
    if target < guess:
        return
    message = (
        f"--target-error {target:g} needs no model: the {measure.label} of guessing is "
        f"{value(guess)}, and lower is better."
    )
    # The user may have given a score such as an AUC or an accuracy, a percentage, or both.
    for meant in 1 - target, 1 - target / 100, target / 100:
        if 0 <= meant < guess and (meant == 1 - target or target >= 1) and measure.most == 1:
            raise UsageError(f"{message} Did you mean --target-error {meant:.6g}?")
    raise UsageError(f"{message} Give a lower target.")
