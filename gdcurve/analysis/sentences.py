"""The answers in plain words."""

from collections.abc import Sequence

import numpy as np

from gdcurve.analysis.crossover import Crossover
from gdcurve.analysis.forecast import NO_EXTENSION, Forecast
from gdcurve.analysis.metrics import Metric
from gdcurve.analysis.summary import Summary

MOST_PAIRS = 3


def describe(
    metric: Metric,
    summaries: Sequence[Summary],
    crossovers: Sequence[Crossover],
    forecasts: Sequence[Forecast],
) -> tuple[str, ...]:
    if len(crossovers) > MOST_PAIRS:
        comparisons = _standings(metric, summaries, crossovers)
    else:
        comparisons = [_comparison(metric, pair, summaries[0].m_last) for pair in crossovers]
    return (
        *comparisons,
        *(_outlook(metric, summary) for summary in summaries),
        *(_prediction(metric, forecast) for forecast in forecasts),
    )


def _comparison(metric: Metric, pair: Crossover, m_last: int) -> str:
    a, b = pair.model_a, pair.model_b
    if np.isnan(pair.gap_low):
        return f"{a} and {b} cannot be compared: {NO_EXTENSION['one repeat']}."
    if pair.verdict == "unclear":
        return f"The data cannot tell {a} and {b} apart."
    leader, other = (a, b) if pair.verdict == "a_lower" or pair.lower_after == a else (b, a)
    if pair.verdict == "crosses":
        lead = (
            f"{other} has the lower {metric.noun} below about {_rows(pair.m_cross)} rows "
            f"({_rows(pair.m_cross_low)} to {_rows(pair.m_cross_high)}), and {leader} above that"
        )
    elif pair.lead_from == pair.lead_to:
        lead = f"{leader} has a lower {metric.noun} than {other} at {pair.lead_to:,} rows"
    else:
        lead = (
            f"{leader} has a lower {metric.noun} than {other} "
            f"from {pair.lead_from:,} to {pair.lead_to:,} rows"
        )
    if pair.lead_to == m_last:
        return f"{lead}."
    if pair.gap_low > 0 or pair.gap_high < 0:
        likely = a if pair.gap < 0 else b
        return f"{lead}; at {m_last:,} rows {likely} looks lower, but that is not certain."
    return f"{lead}; at {m_last:,} rows the data cannot tell them apart."


def _standings(
    metric: Metric, summaries: Sequence[Summary], crossovers: Sequence[Crossover]
) -> list[str]:
    """Many models: how the one that ends lowest stands against the others."""
    best = min(summaries, key=lambda summary: summary.last)
    rivals = {
        pair.model_b if pair.model_a == best.model else pair.model_a: pair
        for pair in crossovers
        if best.model in (pair.model_a, pair.model_b)
    }
    close = [name for name, pair in rivals.items() if pair.lead_to != best.m_last]
    first = f"At {best.m_last:,} rows {best.model} has the lowest {metric.noun}"
    first += f", but the data cannot tell it from {_listed(close, 'or')}." if close else "."
    overtaken = [
        f"{name} at about {_rows(pair.m_cross)} rows"
        for name, pair in rivals.items()
        if pair.lower_after == best.model
    ]
    return [first, f"It overtakes {_listed(overtaken, 'and')}."] if overtaken else [first]


def _outlook(metric: Metric, summary: Summary) -> str:
    now = f"{summary.model}: {metric.noun} {_value(summary.last)} at {summary.m_last:,} rows"
    if summary.state in NO_EXTENSION:
        return f"{now}. No asymptote: {NO_EXTENSION[summary.state]}."
    interval = f"{_value(summary.asymptote_low)} to {_value(summary.asymptote_high)}"
    if summary.converged:
        return (
            f"{now}. It has levelled off at {_value(summary.asymptote)} ({interval}) "
            f"since {summary.m_converged:,} rows, so more labels will help little."
        )
    if summary.state == "falling":
        return (
            f"{now} and still falling, so more labels should help. "
            f"It heads for about {_value(summary.asymptote)} ({interval})."
        )
    return f"{now}. The data cannot say whether more labels will help: it may end at {interval}."


def _prediction(metric: Metric, forecast: Forecast) -> str:
    if forecast.question == "forecast":
        asked = f"{metric.noun} at {forecast.given:,} rows"
        if forecast.reason:
            return f"{forecast.model}: no forecast of the {asked}: {forecast.reason}."
        interval = f" ({_value(forecast.low)} to {_value(forecast.high)})"
        interval = "" if np.isnan(forecast.low) else interval
        return f"{forecast.model}: expected {asked} is {_value(forecast.estimate)}{interval}."
    asked = f"{metric.noun} {forecast.given:g}"
    if forecast.reason:
        return f"{forecast.model}: no size can be given for {asked}: {forecast.reason}."
    if np.isnan(forecast.low):
        interval = ""
    elif np.isnan(forecast.high):
        interval = f" (at least {_rows(forecast.low)}, and possibly never)"
    else:
        interval = f" ({_rows(forecast.low)} to {_rows(forecast.high)})"
    return f"{forecast.model} reaches {asked} at about {_rows(forecast.estimate)} rows{interval}."


def _value(number: float) -> str:
    return f"{number:.3f}" if abs(number) < 100 else f"{number:,.0f}"


def _rows(m: float) -> str:
    """An estimated size, to two significant figures."""
    return f"{float(f'{m:.2g}'):,.0f}"


def _listed(items: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]
