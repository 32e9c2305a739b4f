"""The answers in plain words."""

from collections.abc import Sequence

import numpy as np

from gdcurve.analysis.crossover import Crossover
from gdcurve.analysis.forecast import Forecast
from gdcurve.analysis.summary import Summary
from gdcurve.analysis.tail import NO_EXTENSION
from gdcurve.scoring.metrics import Metric

MOST_PAIRS = 3


def describe(
    metric: Metric,
    tolerance: float,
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
        *(_outlook(metric, tolerance, summary) for summary in summaries),
        *(_prediction(metric, forecast) for forecast in forecasts),
    )


def _comparison(metric: Metric, pair: Crossover, m_last: int) -> str:
    a, b = pair.model_a, pair.model_b
    if np.isnan(pair.gap_low):
        return f"{a} and {b} cannot be compared: {NO_EXTENSION['one repeat']}."
    if pair.verdict == "unclear":
        return f"The data cannot tell {a} and {b} apart."
    leader, other = (a, b) if _leader(pair) == a else (b, a)
    if pair.verdict == "crosses":
        lead = (
            f"{other} has the lower {metric.noun} below about {_rows(pair.m_cross)} rows "
            f"({_rows(pair.m_cross_low)} to {_rows(pair.m_cross_high)}), and {leader} above that"
        )
    else:
        lead = f"{leader} has a lower {metric.noun} than {other} {_span(pair)}"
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
    earlier = [
        f"{name} up to about {_rows(pair.m_cross)} rows"
        if pair.lower_after == best.model
        else f"{name} {_span(pair)}"
        for name, pair in rivals.items()
        if pair.verdict == "crosses" or _leader(pair) == name
    ]
    return [first, f"Lower at smaller sizes: {'; '.join(earlier)}."] if earlier else [first]


def _leader(pair: Crossover) -> str | None:
    """The model that was last shown to be lower."""
    return {"a_lower": pair.model_a, "b_lower": pair.model_b}.get(pair.verdict, pair.lower_after)


def _span(pair: Crossover) -> str:
    if pair.lead_from == pair.lead_to:
        return f"at {pair.lead_to:,} rows"
    return f"from {pair.lead_from:,} to {pair.lead_to:,} rows"


def _outlook(metric: Metric, tolerance: float, summary: Summary) -> str:
    now = f"{summary.model}: {metric.noun} {_value(summary.last)} at {summary.m_last:,} rows"
    if summary.state in NO_EXTENSION:
        return f"{now}. No asymptote: {NO_EXTENSION[summary.state]}."
    interval = f"{_value(summary.asymptote_low)} to {_value(summary.asymptote_high)}"
    asymptote = f"{_value(summary.asymptote)} ({interval})"
    if summary.converged:
        return (
            f"{now}. More labels will help little: from {summary.m_converged:,} rows "
            f"it is within {tolerance:g} of its asymptote, {asymptote}."
        )
    anywhere = f"it could end anywhere from {interval}"
    if summary.state == "unsettled":
        return f"{now}. The data cannot say whether more labels will help: {anywhere}."
    end = anywhere if np.isnan(summary.asymptote) else f"it heads for about {asymptote}"
    much = " a little" if summary.last - summary.asymptote <= tolerance else ""
    return f"{now} and still falling. More labels should help{much}: {end}."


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
    return f"{number:z.3f}" if abs(number) < 100 else f"{number:,.0f}"


def _rows(m: float) -> str:
    """An estimated size, to two significant figures."""
    return f"{float(f'{m:.2g}'):,.0f}"


def _listed(items: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]
