"""Do the intervals cover the truth? Draw tables from known populations and count.

python benchmarks/calibration.py [--tables 200] [--repeats 100] [--seed 2]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from gdcurve.analysis.answers import analyse
from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.models.registry import build_model
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS

MODELS = ("naive-bayes", "logistic")
ROWS = (200, 2000)
POPULATION_ROWS = 100_000


@dataclass(frozen=True)
class Gaussian:
    """Equally likely classes at ±shift/2, with unit variances and one common correlation."""

    shift: tuple[float, ...]
    correlation: float = 0.0

    @property
    def covariance(self) -> Floats:
        return self.correlation + (1 - self.correlation) * np.eye(len(self.shift))

    def table(self, labels: Ints, rng: np.random.Generator) -> Table:
        noise = rng.multivariate_normal(np.zeros(len(self.shift)), self.covariance, len(labels))
        values = pd.DataFrame(noise + np.outer(labels - 0.5, self.shift))
        return Table.from_frames("gaussian", values, values.iloc[:, :0], pd.Series(labels))

    def asymptotes(self) -> list[float]:
        shift = np.array(self.shift)
        limits = shift, np.linalg.solve(self.covariance, shift)
        return [ndtr(-w @ shift / 2 / np.sqrt(w @ self.covariance @ w)) for w in limits]


@dataclass(frozen=True)
class Bernoulli:
    """Independent bits that match the class with one probability. The first is repeated."""

    bits: int
    match: float
    copies: int

    def table(self, labels: Ints, rng: np.random.Generator) -> Table:
        bits = labels[:, None] ^ (rng.random((len(labels), self.bits)) > self.match)
        values = pd.DataFrame(bits[:, [0] * self.copies + list(range(self.bits))])
        return Table.from_frames("bernoulli", values.iloc[:, :0], values, pd.Series(labels))

    def asymptotes(self) -> list[float]:
        """Both models end as a vote of the bits, but naive Bayes counts every copy."""
        matches = (np.arange(2**self.bits)[:, None] >> np.arange(self.bits)) & 1
        chances = np.where(matches, self.match, 1 - self.match).prod(axis=1)
        votes = (2 * matches - 1).sum(axis=1)
        leads = votes + self.copies * (2 * matches[:, 0] - 1), votes
        return [chances @ ((1 - np.sign(lead)) / 2) for lead in leads]


Family = Gaussian | Bernoulli
FAMILIES: dict[str, Family] = {
    "gaussian-10": Gaussian((1.2,) * 4 + (0.5,) * 6, 0.3),
    "bernoulli-13": Bernoulli(9, 0.7, 4),
    "gaussian-40": Gaussian((0.8,) * 10 + (0.25,) * 30, 0.1),
}


def curves(
    table: Table,
    models: Sequence[str],
    repeats: int,
    seed: int,
    sizes: str | Sequence[int] = "auto",
) -> Measurements:
    source = TableSource(table, METRICS["error"](1 - np.eye(2)), "standardize", 5, per_split=True)
    built = dict(map(build_model, models))
    experiment = Experiment(source, built, choose_sizes(sizes, None, source), repeats, seed)
    return measure(experiment, Workers(1))


def true_crossover(family: Family) -> float:
    """From a table so large that it stands for the population."""
    rng = np.random.default_rng(0)
    table = family.table(rng.integers(2, size=POPULATION_ROWS), rng)
    sizes = np.geomspace(10, 400, 17).round().astype(int).tolist()
    points = curves(table, MODELS, 1000, 0, sizes).points
    gaps = [np.subtract(*(points[model, m].errors.mean() for model in MODELS)) for m in sizes]
    after = np.flatnonzero(np.less(gaps, 0))[-1] + 1
    around = slice(after - 1, after + 1)
    return np.exp(np.interp(0, gaps[around], np.log(sizes[around])))


def draws(rows: int, tables: int, seed: int) -> Iterator[tuple[Ints, np.random.Generator, int]]:
    """Each table's labels, the generator of its features, and the seed of its splits."""
    for number in range(tables):
        rng = np.random.default_rng([seed, rows, number])
        yield rng.integers(2, size=rows), rng, int(rng.integers(1 << 31))


def samples(family: Family, rows: int, tables: int, repeats: int, seed: int) -> list[Measurements]:
    return [
        curves(family.table(labels, rng), MODELS, repeats, splits)
        for labels, rng, splits in draws(rows, tables, seed)
    ]


def rivals(
    model: str, gap: float, rows: int, tables: int, repeats: int, seed: int
) -> list[Measurements]:
    """One model on two independent sets of 5 features, with Bayes errors 0.2 and 0.2 + gap."""
    families = [Gaussian((-2 * ndtri(error) / np.sqrt(5),) * 5) for error in (0.2, 0.2 + gap)]
    merged = []
    for labels, rng, splits in draws(rows, tables, seed):
        runs = [curves(family.table(labels, rng), [model], repeats, splits) for family in families]
        points = {
            (name, m): run.points[model, m]
            for name, run in zip("ab", runs, strict=True)
            for m in run.sizes
        }
        merged.append(replace(runs[0], models=("a", "b"), points=points))
    return merged


def asymptote_coverage(summaries: pd.DataFrame, truth: float) -> dict[str, float]:
    """An empty interval counts as a miss."""
    low, high = summaries.asymptote_low, summaries.asymptote_high
    return {
        "truth": truth,
        "covered": ((low <= truth) & (truth <= high)).mean(),
        "width": (high - low).median(),
        "|error|": (summaries.asymptote - truth).abs().mean(),
        "converged": summaries.converged.mean(),
        "empty": low.isna().mean(),
    }


def crossover_coverage(crossovers: pd.DataFrame, truth: float) -> dict[str, float]:
    """An empty end leaves that side open."""
    low, high = crossovers.m_cross_low, crossovers.m_cross_high
    covered, bounded = ~(low > truth) & ~(high < truth), (high / low).dropna()
    return {
        "truth": truth,
        "covered": covered.mean(),
        "bounded": len(bounded) / len(crossovers),
        "covered if bounded": covered[bounded.index].mean(),
        "high / low": bounded.median(),
    }


def verdict_shares(runs: Sequence[Measurements]) -> dict[str, float]:
    verdicts = pd.concat([analyse(run).crossover for run in runs]).verdict
    return {"decided": (verdicts != "unclear").mean(), "a_lower": (verdicts == "a_lower").mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="for each line of the results")
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    options = vars(parser.parse_args())
    asymptotes, crossovers = {}, {}
    for name, family in FAMILIES.items():
        crossing = true_crossover(family)
        for rows in ROWS:
            answers = [analyse(run) for run in samples(family, rows, **options)]
            summaries = pd.concat([answer.summary for answer in answers]).groupby("model")
            for model, truth in zip(MODELS, family.asymptotes(), strict=True):
                asymptotes[name, rows, model] = asymptote_coverage(
                    summaries.get_group(model), truth
                )
            pairs = pd.concat([answer.crossover for answer in answers], ignore_index=True)
            crossovers[name, rows] = crossover_coverage(pairs, crossing)
    cases = [(0.0, rows) for rows in ROWS] + [(0.05, ROWS[-1])]
    verdicts = {
        (f"gap {gap}", rows, model): verdict_shares(rivals(model, gap, rows, **options))
        for gap, rows in cases
        for model in MODELS
    }
    results = {"Asymptote": asymptotes, "Crossover": crossovers, "Verdict": verdicts}
    for title, lines in results.items():
        print(title, pd.DataFrame(lines).T.round(3).to_string(), "", sep="\n")


if __name__ == "__main__":
    main()
