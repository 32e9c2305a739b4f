"""How many examples a model needs to come near its asymptote, as the features grow in number."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdcurve.analysis.crossing import size_reaching
from gdcurve.arrays import Floats
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import FEWER, Runner
from gdcurve.errors import UsageError
from gdcurve.models.base import Model
from gdcurve.results.csv_files import curve_table
from gdcurve.settings.simulation import MOST_CELLS, SimulationSettings
from gdcurve.simulation.populations import Member

STANDARD_ERRORS = 2
LARGEST_SIZE = 1 << 16
MOST_REPEATS, FEWEST_REPEATS = 1000, 10
CELLS_A_POINT = 1 << 22
LIKELY_ROWS = 4  # a feature: about where a search ends, for the time left


def scaling_tables(
    runner: Runner,
    settings: SimulationSettings,
    members: list[Member],
    models: Mapping[str, Model],
    asymptotes: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    if len(unknown := asymptotes[asymptotes.asymptote.isna()]):
        raise UsageError(
            f"A scaling study needs an exact asymptote, which {unknown.model.iloc[0]} lacks. Use "
            "naive-bayes, nearest-centroid, lda, logistic or logistic-l2."
        )
    by_name = {member.name: member for member in members}
    searches = [
        _Search(settings, by_name[dataset], {model: models[model]})
        for dataset, model in zip(asymptotes.dataset, asymptotes.model, strict=True)
    ]
    runner.progress.begin("", sum(search.likely_seconds() for search in searches))
    runner.progress.expect(0, FEWER)  # where each search ends is not known, so only the pace counts
    curves, rows = [], []
    for row, search in zip(asymptotes.to_dict("records"), searches, strict=True):
        level = row["asymptote"] + settings.tolerance
        curve = search.curve_down_to(level, runner)
        margin = STANDARD_ERRORS * curve.se.fillna(0).to_numpy()
        sizes, errors = curve.m.to_numpy(), curve.error.to_numpy()
        rows.append(
            {key: row[key] for key in ("dataset", "group", "model", "features")}
            | {
                "needed": size_reaching(level, sizes, errors),
                "needed_low": size_reaching(level, sizes, errors - margin),
                "needed_high": size_reaching(level, sizes, errors + margin),
            }
        )
        curves.append(curve)
    needed = pd.DataFrame(rows)
    return {
        "curve": pd.concat(curves, ignore_index=True),
        "scaling": needed,
        "scaling_fits": growth_fits(needed),
    }


def repeats_at(m: int, features: int, repeats: int | None) -> int:
    """By default, fewer repeats for larger training sets, whose results vary less."""
    return repeats or min(max(CELLS_A_POINT // (m * (features + 32)), FEWEST_REPEATS), MOST_REPEATS)


@dataclass(frozen=True)
class _Search:
    """One model on one population, at sizes that grow by √2."""

    settings: SimulationSettings
    member: Member
    model: Mapping[str, Model]

    def curve_down_to(self, level: float, runner: Runner) -> pd.DataFrame:
        """As far as the first size at which the error is clearly under `level`."""
        points = []
        for step in self._steps(until=np.inf):
            points.append(point := curve_table(runner.measure(step)))
            if (point.error + STANDARD_ERRORS * point.se.fillna(0)).item() <= level:
                break
        return pd.concat(points)

    def likely_seconds(self) -> float:
        steps = self._steps(until=LIKELY_ROWS * self.member.population.features)
        return sum(step.seconds(item) for step in steps for item in step.work_items())

    def _steps(self, until: float) -> Iterator[Experiment]:
        settings, n = self.settings, self.member.population.features
        last = int(2 * np.log2(min(LARGEST_SIZE, MOST_CELLS // n)))
        experiment = self.member.experiment(settings, self.model)
        for m in sorted(set(settings.sizes or (round(2 ** (i / 2)) for i in range(2, last + 1)))):
            yield replace(experiment, sizes=[m], repeats=repeats_at(m, n, settings.repeats))
            if m >= until:
                return


def growth_fits(needed: pd.DataFrame) -> pd.DataFrame:
    """Fit m = a + b log n and m = a nᵇ to each group and model, both by relative error."""
    rows = []
    for (group, model), points in needed.groupby(["group", "model"], sort=False):
        points = points.dropna(subset="needed")
        logs, m = np.log(points.features.to_numpy(float)), points.needed.to_numpy()
        fits = {"logarithmic": [np.nan] * 3, "power": [np.nan] * 3}
        if len(points) > 2:
            b, a = np.polyfit(logs, m, 1, w=1 / m)
            fits["logarithmic"] = [a, b, _misfit(a + b * logs, m)]
            b, a = np.polyfit(logs, np.log(m), 1)
            fits["power"] = [np.exp(a), b, _misfit(np.exp(a + b * logs), m)]
        rows += [(group, model, law, *fit) for law, fit in fits.items()]
    return pd.DataFrame(rows, columns=["group", "model", "law", "a", "b", "misfit"])


def _misfit(fitted: Floats, measured: Floats) -> float:
    return float(np.sqrt(np.mean((fitted / measured - 1) ** 2)))
