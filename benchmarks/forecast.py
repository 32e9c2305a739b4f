"""From a pilot of a real table, forecast what more rows gain, and recommend a model.

python benchmarks/forecast.py FOLDER [--cases logistic-l2 ...]

FOLDER keeps the tables, which corpus.py builds, and the measurements. Delete FOLDER/measured to
measure again.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from corpus import corpus_tables
from measuring import cached, curves
from scipy.optimize import minimize_scalar

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.law import Law, Weights
from gdcurve.arrays import Floats
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import load_table
from gdcurve.engine.measurements import Measurements
from gdcurve.settings.run import TableOptions

PILOT_SHARE, PILOT_ROWS = 0.1, 500
RAREST_CLASS = 0.02
TIMES = 2, 8
DEFAULTS = "logistic-l2", "naive-bayes", "hybrid"
FITTED_ON = DEFAULTS[:2]  # the other cases have no part in the constants
DOUBTS = np.arange(0, 1, 0.05)
COVERAGE = 0.92  # that the doubt is fitted to; the last few misses would double every width
LAST_SIZES = 7  # a forecast reads no more


class Case(NamedTuple):
    model: str
    metric: str = "error"
    pilots: int = 3


CASES = {
    "logistic-l2": Case("logistic-l2"),
    "naive-bayes": Case("naive-bayes"),
    "hybrid": Case("hybrid"),
    "auc": Case("logistic-l2", "auc"),
    "forest": Case("forest:trees=20", pilots=1),  # a full forest would take an hour
}


class Trial(NamedTuple):
    pilots: list[Measurements]
    whole: Measurements  # at a pilot's largest size, and at TIMES its rows


def read(frame: pd.DataFrame) -> Table:
    return load_table(frame, TableOptions(target="target", groups="none", time="none"))


def trial(frame: pd.DataFrame, case: Case) -> Trial:
    frame = frame[frame.target.map(frame.target.value_counts(normalize=True)) >= RAREST_CLASS]
    rows = min(int(PILOT_SHARE * len(frame)), PILOT_ROWS)
    run = partial(curves, models=[case.model], metric=case.metric)
    samples = (frame.sample(rows, random_state=number) for number in range(case.pilots))
    pilots = [run(read(sample), last=LAST_SIZES) for sample in samples]
    sizes = [pilots[0].sizes[-1], *(times * rows for times in TIMES)]
    return Trial(pilots, run(read(frame), sizes=sizes, seed=1))


def trials(folder: Path, case: str) -> dict[str, Trial]:
    def measured(name: str, path: Path) -> Trial:
        key = f"{name}-{case}"
        return cached(folder / "measured", key, lambda: trial(pd.read_csv(path), CASES[case]))

    return {name: measured(name, path) for name, path in corpus_tables(folder)}


class Question(NamedTuple):
    table: str
    law: Law
    sizes: Floats  # TIMES the pilot's rows
    truth: Floats  # the gains from the pilot's largest size to those

    def gains(self, weights: Weights) -> Floats:
        return replace(self.law, weights=weights).gains(self.sizes)


def questions(tables: dict[str, Trial]) -> Iterator[Question]:
    for name, (pilots, whole) in tables.items():
        (model,) = whole.models
        means = np.array([whole.points[model, m].errors.mean() for m in whole.sizes])
        for pilot in pilots:
            law = extend_curve(pilot, model).law
            yield Question(name, law, np.array(whole.sizes[1:], float), means[0] - means[1:])


def fit_weights(asked: Sequence[Question]) -> Weights:
    """The least mean absolute error at the largest multiple, then the least doubt that covers."""
    truth = np.array([question.truth[-1] for question in asked])
    laws = [(question.law, question.sizes[-1]) for question in asked]
    sums = np.array([(1 - (m / k.anchor) ** -k.exponent) * (k.gap + k.trend) for k, m in laws])
    fit = minimize_scalar(lambda weight: np.abs(weight * sums - truth).mean(), bounds=(0, 1))
    for doubt in DOUBTS:
        weights = Weights(fit.x, doubt)
        low, _, high = np.transpose([question.gains(weights)[:, -1] for question in asked])
        if np.mean((low <= truth) & (truth <= high)) >= COVERAGE:
            break
    return weights


def scores(asked: Sequence[Question], weights: dict[str, Weights]) -> pd.DataFrame:
    """A row for each multiple."""
    truth = np.array([question.truth for question in asked])
    low, gain, high = np.stack([q.gains(weights[q.table]) for q in asked], axis=1)
    found = {
        "pilots": len(asked),
        "error of no gain": np.abs(truth).mean(axis=0),
        "error": np.abs(gain - truth).mean(axis=0),
        "covered": ((low <= truth) & (truth <= high)).mean(axis=0),
        "median width": np.median(high - low, axis=0),
    }
    return pd.DataFrame(found, TIMES)


def regrets(by_model: Sequence[Trial]) -> Iterator[dict[str, float]]:
    """For each pilot, how far each choice is above the best model on the whole table."""
    wholes = [whole for _, whole in by_model]
    truth = {k: w.points[k, w.sizes[0]].errors.mean() for w in wholes for k in w.models}
    above = {model: error - min(truth.values()) for model, error in truth.items()}
    for runs in zip(*(pilots for pilots, _ in by_model), strict=True):
        points = {key: point for run in runs for key, point in run.points.items()}
        summary = analyse(replace(runs[0], models=tuple(truth), points=points)).summary
        named = summary.sort_values(["recommended", "last"], ascending=[False, True]).iloc[0]
        yield above | {"named": above[named.model], "share recommended": named.recommended}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    measured = {k: trials(options.folder, k) for k in dict.fromkeys([*FITTED_ON, *options.cases])}
    asked = {case: list(questions(tables)) for case, tables in measured.items()}
    training = [question for case in FITTED_ON for question in asked[case]]
    names = list(measured[FITTED_ON[0]])
    weights = {name: fit_weights([q for q in training if q.table != name]) for name in names}
    print("drop and doubt on all tables:", np.round(fit_weights(training), 2))
    print(pd.concat({case: scores(own, weights) for case, own in asked.items()}).round(4))
    if set(DEFAULTS) <= set(measured):
        found = [row for name in names for row in regrets([measured[k][name] for k in DEFAULTS])]
        print("Error above the best default", pd.DataFrame(found).mean().round(4), sep="\n")


if __name__ == "__main__":
    main()
