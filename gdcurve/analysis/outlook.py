"""What more rows gain, if the model that is best at each size is the one used there."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gdcurve.analysis.extended import ExtendedCurve
from gdcurve.analysis.forecast import Forecast, error_at
from gdcurve.analysis.law import range_of
from gdcurve.analysis.summary import NEAR, NO_ASYMPTOTE, Summary, best_of
from gdcurve.analysis.uncertainty import paired_curve
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements

NAMING_SHARE = 0.5  # of a little gain: the lead that another model needs at m to be named


@dataclass(frozen=True)
class Outlook:
    """The best error with all of today's rows, less the best error at m rows."""

    m: int
    model: str  # the one that is expected to be best at m
    gain: float = np.nan
    low: float = np.nan
    high: float = np.nan
    reason: str | None = None  # why there is no estimate
    little: float = NEAR  # a gain up to this hardly matters

    @property
    def too_small_to_tell(self) -> bool:
        """Whether little gain is expected, but the table cannot rule out twice as much."""
        return bool(self.gain <= self.little and self.high > 2 * self.little)


def outlook_at(
    measurements: Measurements,
    extensions: Mapping[str, ExtendedCurve],
    summaries: Mapping[str, Summary],
    m: int,
) -> Outlook:
    """The outlook at m rows, given each model's extended curve and summary by its name."""
    best, today = best_of(summaries.values()).model, measurements.rows
    if why_no_law := extensions[best].why_no_law:
        return Outlook(m, best, reason=NO_ASYMPTOTE[why_no_law])
    forecasts = {
        model: error_at(extended, summaries[model], m, today)
        for model, extended in extensions.items()
        if extended.law
    }
    if reason := forecasts[best].reason:
        return Outlook(m, best, reason=reason)
    known = [forecast for forecast in forecasts.values() if not forecast.reason]
    # Whichever model is best today, the gain is that of the best change from it.
    low, gain, high = _gains_of_changes(measurements, known).max(axis=2).min(axis=1)
    # The best error cannot fall by more than some model's own error does.
    high = min(high, max(forecast.gain_high for forecast in known))
    # Nor can it fall by more than there is left.
    left = summaries[best].last_high - range_of(measurements.metric)[0]
    high = min(high, max(left, gain))
    little = NEAR * measurements.metric.dearest_mistake
    lowest = min(known, key=lambda forecast: forecast.estimate)
    is_worth_naming = forecasts[best].estimate - lowest.estimate > NAMING_SHARE * little
    return Outlook(m, lowest.model if is_worth_naming else best, gain, low, high, little=little)


def _gains_of_changes(measurements: Measurements, forecasts: list[Forecast]) -> Floats:
    """(3, models, models): the low, expected and high gain from one model today to another at m."""
    margins = np.zeros((len(forecasts), len(forecasts)))
    for (i, a), (j, b) in combinations(enumerate(forecasts), 2):
        margins[i, j] = margins[j, i] = paired_curve(measurements, a.model, b.model).margin()[-1]
    then, low, gain, high = np.transpose(
        [(row.estimate, row.gain_low, row.gain, row.gain_high) for row in forecasts]
    )
    expected = (then + gain)[:, None] - then
    below, above = np.hypot(margins, gain - low), np.hypot(margins, high - gain)
    return np.array([expected - below, expected, expected + above])
