"""A user's result for a reader who is no statistician: the decision, the gains and the classes.

All of it is built from the stored tables, with error rates in percent.
"""

from collections.abc import Callable

import pandas as pd

from gdcurve.analysis.wording import rows, shown_level, value, with_and, with_interval
from gdcurve.measure import Measure
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.gains import Interval, best_model, outlooks
from gdcurve.results.text import Cells, without_empty_columns

IN_PERCENT = ("error", "balanced-error")  # People write the other measures as plain numbers.


def has_decision(result: DatasetResult) -> bool:
    """Whether the result is of a user's table, in a format that says which model to use."""
    return result.panel is None and "recommended" in result.summary


def level_format(measure: Measure) -> Callable[[float], str]:
    """Return the function that writes a value of `measure`."""
    return _percent if measure.name in IN_PERCENT else value


def decision(result: DatasetResult) -> list[str]:
    """Return the decision in one short sentence, and then the sentences that support it."""
    measure, record, best = result.measure, result.record, best_model(result)
    summary, show = result.summary.set_index("model").loc[best], level_format(measure)
    level = shown_level(measure, summary["last"], summary["last_low"], summary["last_high"], show)
    measured = (
        f"Trained on {summary['m_last']:,} of the {record.rows_today:,} rows, its "
        f"{measure.shown_label} on rows that it has not seen is {level}, against "
        f"{show(measure.shown(record.baseline))} for guessing."
    )
    if not summary["recommended"]:
        sentences = ["No model is shown to beat guessing.", f"The best is {best}. {measured}"]
    elif len(result.summary) == 1:
        sentences = [f"{best} beats guessing.", measured]
    else:
        sentences = [f"Use {best}.", measured, _rivals(result, best)]
    return [sentence for sentence in (*sentences, _target(result, best)) if sentence]


def gains_table(result: DatasetResult) -> Cells:
    """Return a header, and a row of text for each size that has a forecast."""
    measure, expected, best = result.measure, outlooks(result), best_model(result)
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
    best = best_model(result)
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


def _rivals(result: DatasetResult, best: str) -> str:
    """Say how far each other model is behind the best, from their paired difference."""
    gaps: dict[str, Interval] = {}
    for pair in result.crossover.to_dict("records"):
        if pair["model_b"] == best:
            gaps[pair["model_a"]] = pair["gap"], pair["gap_low"], pair["gap_high"]
        elif pair["model_a"] == best:
            gaps[pair["model_b"]] = -pair["gap"], -pair["gap_high"], -pair["gap_low"]
    order = sorted(gaps, key=lambda model: gaps[model])
    worse = [model for model in order if gaps[model][1] > 0]
    close = [model for model in order if model not in worse]
    sentences = []
    if close:
        sentences.append(f"Too close to call: {with_and(close)}.")
    if len(close) == 1:
        sentences.append(f"The difference is {_difference(result.measure, gaps[close[0]])}.")
    for model in worse:
        sentences.append(f"{model} is worse by {_difference(result.measure, gaps[model])}.")
    return " ".join(sentences)


def _target(result: DatasetResult, best: str) -> str:
    """Say how many rows the best model needs to reach the target, if one was asked for."""
    for row in result.forecast.to_dict("records"):
        if row["question"] == "target-error" and row["model"] == best:
            target = level_format(result.measure)(result.measure.shown(row["given"]))
            if pd.isna(row["estimate"]):
                return f"No size can be given for the target of {target}: {row['reason']}."
            needed = with_interval(row["estimate"], row["low"], row["high"], rows)
            never = ", and may never reach it" if pd.isna(row["high"]) else ""
            return f"It needs about {needed} rows for the target of {target}{never}."
    return ""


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
