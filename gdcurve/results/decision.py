"""A user's result for a reader who is no statistician: the decision, the gains and the classes.

It renders the stored verdict and tables, with error rates in percent.
"""

from collections.abc import Callable

import pandas as pd

from gdcurve.analysis.forecast import Forecast
from gdcurve.analysis.questions import forecast_sentence
from gdcurve.analysis.wording import shown_level, value, with_and, with_interval
from gdcurve.measure import Measure
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.gains import Interval, outlooks
from gdcurve.results.text import Cells, without_empty_columns

IN_PERCENT = ("error", "balanced-error")  # People write the other measures as plain numbers.


def has_decision(result: DatasetResult) -> bool:
    """Whether the result is of a user's table, in a format that says which model to use."""
    return result.panel is None and "recommended" in result.summary


def level_format(measure: Measure) -> Callable[[float], str]:
    """Return the function that writes a value of `measure`."""
    return _percent if measure.name in IN_PERCENT else value


def decision(result: DatasetResult) -> list[str]:
    """Return the verdict in one short sentence, and then the sentences that support it."""
    measure, record, best = result.measure, result.record, result.verdict.model
    summary, show = result.summary.set_index("model").loc[best], level_format(measure)
    level = shown_level(measure, summary["last"], summary["last_low"], summary["last_high"], show)
    measured = (
        f"Trained on {summary['m_last']:,} of the {record.rows_today:,} rows, its "
        f"{measure.shown_label} on rows that it has not seen is {level}, against "
        f"{show(measure.shown(record.baseline))} for guessing."
    )
    if result.verdict.kind != "recommended" and not result.verdict.is_alone:
        measured = f"The best is {best}. {measured}"
    sentences = [f"{result.verdict.headline}.", measured]
    if result.verdict.too_close:
        sentences.append(f"Too close to call: {with_and(result.verdict.too_close)}.")
    for row in result.forecast.to_dict("records"):
        if row["question"] == "target-error" and row["model"] == best:
            given = {
                key: row[key] for key in ("model", "question", "given", "estimate", "low", "high")
            }
            target = Forecast(**given, reason=row["reason"] if pd.isna(row["estimate"]) else None)
            sentences.append(forecast_sentence(target, measure, record.rows_today, show))
    return sentences


def gains_table(result: DatasetResult) -> Cells:
    """Return a header, and a row of text for each size that has a forecast."""
    measure, expected, best = result.measure, outlooks(result), result.verdict.model
    changes = any(outlook.model != best for outlook in expected)
    header = ["training rows", "best model", f"expected {measure.shown_label}", "gain over today"]
    body = [
        [
            f"{outlook.m:,}",
            outlook.model if changes else "",
            shown_level(measure, *outlook.error, level_format(measure)),
            _difference(measure, outlook.gain),
        ]
        for outlook in expected
    ]
    return without_empty_columns(header, body)


def classes_table(result: DatasetResult) -> Cells:
    """Return a header, and a row of text for each class as the best model predicts it."""
    best = result.verdict.model
    body = [
        [
            str(row["class"]),
            f"{row['rows']:,}",
            "never predicted" if pd.isna(row["precision"]) else _percent(row["precision"]),
            "never tested" if pd.isna(row["recall"]) else _percent(row["recall"]),
        ]
        for row in result.classes.to_dict("records")
        if row["model"] == best
    ]
    return ["class", "rows", "precision", "recall"], body


def _difference(measure: Measure, interval: Interval) -> str:
    """Write a difference with its interval. One that rounds to zero gets only the interval."""
    estimate, low, high = interval
    if pd.isna(estimate):
        return ""
    show, unit = (_points, " points") if measure.name in IN_PERCENT else (value, "")
    if show(estimate) == show(low) == show(high) == show(0):
        return "next to nothing"
    between = with_interval(None, low, high, show)
    if show(estimate) == show(0) and between:
        return f"{between}{unit}"
    return f"{show(estimate)}{unit} ({between})" if between else f"{show(estimate)}{unit}"


def _percent(share: float) -> str:
    return f"{_points(share)}%"


def _points(share: float) -> str:
    """Write a share in percentage points, with the digits that `value` gives it."""
    return f"{100 * float(value(share)):z.1f}"
