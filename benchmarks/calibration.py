"""Do the intervals cover the truth? Draw tables from known populations and count.

python benchmarks/calibration.py [--tables 200] [--repeats 100] [--seed 2] [--keep FOLDER]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cached, curves
from populations import Bernoulli, Gaussian, grouped_table, series_table
from scipy.special import ndtri

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.crossing import size_reaching, zeros
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements
from gdcurve.settings.protocol import USERS
from gdcurve.table import Table

MODELS = ("naive-bayes", "logistic")
DEPENDENT_MODELS = ("naive-bayes", "logistic-l2")
DEPENDENT_ASYMPTOTE = 0.25
ROWS = (200, 2000)
GROUPS = (20, 50, 200)
CORRELATIONS = (0.9, 0.98)
POPULATION_ROWS, POPULATION_GROUPS = 100_000, 8000
SIZES = np.geomspace(4, 40_000, 29).round()  # of a population's true curves

Family = Gaussian | Bernoulli
FAMILIES: dict[str, Family] = {
    "gaussian-10": Gaussian((1.2,) * 4 + (0.5,) * 6, 0.3),
    "bernoulli-13": Bernoulli(9, 0.7, 4),
    "gaussian-40": Gaussian((0.8,) * 10 + (0.25,) * 30, 0.1),
    "four-classes": Gaussian((1.6,) * 3 + (0.4,) * 7, 0.3, classes=4),
}
Maker = Callable[[np.random.Generator], Table]
Lines = Iterator[tuple[str, tuple[object, ...], dict[str, float]]]  # a title, a line, its figures


def drawn(family: Family, rows: int, rng: np.random.Generator) -> Table:
    return family.table(rng.integers(family.classes, size=rows), rng)


@dataclass(frozen=True)
class Sampler:
    tables: int
    repeats: int
    seed: int
    keep: Path | None = None

    def runs(self, name: str, make: Maker, models: Sequence[str]) -> Iterator[Measurements]:
        def run(number: int) -> Measurements:
            table = make(np.random.default_rng([self.seed, number]))
            return curves(table, models, repeats=self.repeats, seed=number)

        for number in range(self.tables):
            key = f"{name}-{self.repeats}-{self.seed}-{number}"
            yield cached(self.keep, key, partial(run, number))

    def rivals(self, model: str, gap: float, rows: int) -> Iterator[Measurements]:
        """One model on two independent sets of 5 features, with Bayes errors 0.2 and 0.2 + gap."""

        def side(name: str, error: float) -> Iterator[Measurements]:
            def make(rng: np.random.Generator) -> Table:
                family = Gaussian((-2 * ndtri(error) / np.sqrt(5),) * 5)
                return family.table(rng.integers(2, size=rows), rng.spawn(2)["ab".index(name)])

            return self.runs(f"rival-{name}-{model}-{error:g}-{rows}", make, [model])

        for a, b in zip(side("a", 0.2), side("b", 0.2 + gap), strict=True):
            sides = {"a": a.points, "b": b.points}
            points = {(k, m): sides[k][model, m] for k in sides for m in a.sizes}
            yield replace(a, models=("a", "b"), points=points)

    def excesses(self, name: str, make: Maker, models: Sequence[str]) -> dict[str, Floats]:
        """Over the asymptote at SIZES, from a table so large that it stands for the population."""

        def means() -> dict[str, Floats]:
            sizes = SIZES.astype(int).tolist()
            points = curves(make(np.random.default_rng(0)), models, sizes).points
            return {k: np.array([points[k, m].errors.mean() for m in sizes]) for k in models}

        return {k: v - v[-1] for k, v in cached(self.keep, f"{name}-truth", means).items()}


def answers_of(runs: Iterable[Measurements]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summaries, each with its gain at ten times the rows, and the crossovers."""
    summaries, crossovers = [], []
    for run in runs:
        answers = analyse(run, USERS)
        tenfold = answers.forecast[answers.forecast.given == 10 * run.rows]
        summaries.append(answers.summary.merge(tenfold).assign(rows=run.rows))
        crossovers.append(answers.crossover)
    return pd.concat(summaries, ignore_index=True), pd.concat(crossovers, ignore_index=True)


def covered(answers: pd.DataFrame, column: str, truth: Floats | float) -> float:
    """An empty end leaves that side open for a size, and is a miss for an error."""
    low, high = (answers[f"{column}_{end}"].astype(float) for end in ("low", "high"))
    if column.startswith("m_"):
        low, high = low.fillna(0), high.fillna(np.inf)
    return ((low <= truth) & (truth <= high)).mean()


def asymptote_coverage(summaries: pd.DataFrame, asymptote: float) -> dict[str, float]:
    return {
        "asymptote": covered(summaries, "asymptote", asymptote),
        "its width": (summaries.asymptote_high - summaries.asymptote_low).median(),
    }


def curve_coverage(summaries: pd.DataFrame, asymptote: float, excess: Floats) -> dict[str, float]:
    def at(sizes: pd.Series) -> Floats:
        return asymptote + np.interp(np.log(sizes.to_numpy(float)), np.log(SIZES), excess)

    needed = [size_reaching(tolerance, SIZES, abs(excess)) for tolerance in summaries.tolerance]
    return {
        "last": covered(summaries, "last", at(summaries.m_last)),
        **asymptote_coverage(summaries, asymptote),
        "gain": covered(summaries, "gain", at(summaries.rows) - at(summaries.given)),
        "m_converged": covered(summaries, "m_converged", np.nan_to_num(needed, nan=1)),
    }


def independent_rows(sampler: Sampler) -> Lines:
    for name, family in FAMILIES.items():
        excesses = sampler.excesses(name, partial(drawn, family, POPULATION_ROWS), MODELS)
        asymptotes = dict(zip(MODELS, family.asymptotes(), strict=True))
        crossing = zeros(SIZES, np.subtract(*(asymptotes[k] + excesses[k] for k in MODELS)))[-1]
        for rows in ROWS:
            runs = sampler.runs(f"{name}-{rows}", partial(drawn, family, rows), MODELS)
            summaries, pairs = answers_of(runs)
            for k in MODELS:
                own = summaries[summaries.model == k]
                yield "Covered", (name, rows, k), curve_coverage(own, asymptotes[k], excesses[k])
            spans = (pairs.m_cross_high / pairs.m_cross_low).dropna()
            found = {"truth": crossing, "covered": covered(pairs, "m_cross", crossing)}
            found |= {"bounded": len(spans) / len(pairs), "high / low": spans.median()}
            yield "Crossover", (name, rows), found


def dependent_rows(sampler: Sampler) -> Lines:
    models, asymptote = DEPENDENT_MODELS, DEPENDENT_ASYMPTOTE
    excesses = sampler.excesses("groups", partial(grouped_table, POPULATION_GROUPS), models)
    for groups in GROUPS:
        runs = sampler.runs(f"groups-{groups}", partial(grouped_table, groups), models)
        for k, own in answers_of(runs)[0].groupby("model"):
            yield "Covered", ("groups", groups, k), curve_coverage(own, asymptote, excesses[k])
    for correlation in CORRELATIONS:
        make = partial(series_table, ROWS[-1], correlation)
        runs = sampler.runs(f"series-{correlation}", make, models)
        for k, own in answers_of(runs)[0].groupby("model"):
            # What m rows are worth depends on the span they come from, so no longer series can
            # give the truth. The mean over the tables does.
            found = {"last": covered(own, "last", own["last"].mean())}
            yield "Covered", ("series", correlation, k), found | asymptote_coverage(own, asymptote)


def verdict_shares(runs: Iterable[Measurements]) -> dict[str, float]:
    verdicts = pd.concat([analyse(run).crossover for run in runs]).verdict
    return {"decided": (verdicts != "unclear").mean(), "a_lower": (verdicts == "a_lower").mean()}


def verdicts(sampler: Sampler) -> Lines:
    for gap, rows in (0.0, ROWS[0]), (0.0, ROWS[1]), (0.05, ROWS[1]):
        for model in MODELS:
            yield "Verdict", (gap, rows, model), verdict_shares(sampler.rivals(model, gap, rows))


def main() -> None:
    parts = {part.__name__: part for part in (independent_rows, dependent_rows, verdicts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="for each line of the results")
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the measurements")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = vars(parser.parse_args())
    chosen, tables = options.pop("parts"), {}
    for part in chosen:
        for title, line, figures in parts[part](Sampler(**options)):
            tables.setdefault(title, {})[line] = figures
    for title, lines in tables.items():
        print(title, pd.DataFrame(lines).T.round(3).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
