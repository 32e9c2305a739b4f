"""From a pilot of a real table, forecast what more rows gain, and recommend a model.

python benchmarks/forecast.py FOLDER [--cases logistic-l2 ...] [--texts TEXTS] [--fit]

FOLDER keeps the tables, which corpus.py builds, and the measurements. Delete FOLDER/measured to
measure again. TEXTS is a folder of NAME.csv.gz files, with the columns `text` and `target`.

The law's constants were chosen on the first, third, fifth ... table, in the order of corpus.csv,
and likewise on the texts in the order of their names. The others are reported as held out.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from corpus import corpus_tables
from measuring import cached, curves
from scipy.optimize import minimize

from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.law import Law, Weights
from gdcurve.analysis.outlook import outlook_at
from gdcurve.analysis.summary import best_of, summarise
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements
from gdcurve.reading.load import load_dataset
from gdcurve.settings.run import TableOptions
from gdcurve.table import Table

PILOT_ROWS = 150, 500
SPARE_ROWS = 400  # that a table must have beyond the largest size, to test on
RAREST_CLASS = 0.02  # of a table; texts keep all their classes
TIMES = 2, 10
WORTH_BUYING, SHOWN = 0.03, 0.01  # a true gain over the first should be shown to be over the second
LINEAR = "logistic-l2", "naive-bayes", "hybrid"


class Case(NamedTuple):
    model: str
    metric: str = "error"
    pilots: int = 3
    repeats: int = 30  # on the whole table; a pilot has the default


CASES = {
    **{model: Case(model) for model in LINEAR},
    "forest": Case("forest", repeats=20),
    "auc": Case("logistic-l2", "auc"),
    "log-loss": Case("logistic-l2", "log-loss", pilots=1),
    "forest-auc": Case("forest", "auc", pilots=1, repeats=10),
}
TEXT_CASES = {f"text-{model}": Case(model, repeats=10) for model in LINEAR}
DEFAULTS = {"tables": (*LINEAR, "forest"), "texts": tuple(TEXT_CASES)}


class Trial(NamedTuple):
    held_out: bool
    pilots: list[Measurements]
    whole: Measurements  # at a pilot's largest size, and at TIMES its rows

    @property
    def truth(self) -> Floats:
        """The error on the whole table, at each of its sizes."""
        (model,) = self.whole.models
        return np.array([self.whole.points[model, m].errors.mean() for m in self.whole.sizes])


def read(frame: pd.DataFrame) -> Table:
    return load_dataset(frame, TableOptions(target="target", groups="none", time="none")).table


def trial(frame: pd.DataFrame, case: Case, rows: int, held_out: bool) -> Trial | None:
    """None if the table is too small to show the truth."""
    if "text" not in frame:
        frame = frame[frame.target.map(frame.target.value_counts(normalize=True)) >= RAREST_CLASS]
    if len(frame) < TIMES[-1] * rows + SPARE_ROWS:
        return None
    run = partial(curves, models=[case.model], metric=case.metric)
    samples = (frame.sample(rows, random_state=number) for number in range(case.pilots))
    pilots = [run(read(sample), recent=True) for sample in samples]
    sizes = [pilots[0].sizes[-1], *(times * rows for times in TIMES)]
    return Trial(held_out, pilots, run(read(frame), sizes=sizes, repeats=case.repeats, seed=1))


def trials(folder: Path, paths: dict[str, Path], label: str, case: Case) -> dict[str, Trial]:
    found = {}
    for (place, (name, path)), rows in product(enumerate(paths.items()), PILOT_ROWS):
        measure = partial(trial, pd.read_csv(path), case, rows, held_out=place % 2 == 1)
        own = cached(folder / "measured", f"{name}-{rows}-{label}", measure)
        # With very many classes, a small pilot has too few sizes for a forecast.
        if own and all(extend_curve(pilot, case.model).law for pilot in own.pilots):
            found[f"{name}-{rows}"] = own
    return found


class Question(NamedTuple):
    held_out: bool
    law: Law
    sizes: Floats  # TIMES the pilot's rows
    truth: Floats  # the gains from the pilot's largest size to those

    def gains(self, weights: Weights) -> Floats:
        return replace(self.law, weights=weights).gains(self.sizes)


def questions(tables: dict[str, Trial]) -> Iterator[Question]:
    for own in tables.values():
        sizes, truth = np.array(own.whole.sizes[1:], float), own.truth[0] - own.truth[1:]
        for pilot in own.pilots:
            yield Question(own.held_out, extend_curve(pilot, *pilot.models).law, sizes, truth)


def fit_weights(cases: Sequence[Sequence[Question]]) -> Weights:
    """The least absolute error at the largest multiple, with each case's as a share of its gain."""
    chosen = [[question for question in asked if not question.held_out] for asked in cases]

    def loss(values: Floats) -> float:
        return sum(
            np.mean([abs(q.gains(Weights(*values))[1, -1] - q.truth[-1]) for q in asked])
            / np.mean([abs(q.truth[-1]) for q in asked])
            for asked in chosen
        )

    return Weights(*minimize(loss, [0.5, 0, 0], method="Powell", tol=0.001).x)


def own_gains(tables: dict[str, Trial]) -> Iterator[dict[str, float]]:
    """A row for each pilot and multiple."""
    for question in questions(tables):
        bands = question.law.gains(question.sizes).T
        for times, (low, gain, high), truth in zip(TIMES, bands, question.truth, strict=True):
            found = {"low": low, "gain": gain, "high": high, "truth": truth}
            yield {"times": times, "held out": question.held_out} | found


def outlooks(by_model: Sequence[dict[str, Trial]]) -> Iterator[dict[str, float]]:
    """The gain across models, for each pilot and multiple. Today is the pilot's largest size."""
    for name in by_model[0]:
        own = [tables[name] for tables in by_model]
        sizes = own[0].whole.sizes
        truth = pd.DataFrame({each.whole.models[0]: each.truth for each in own}, sizes)
        above_best = truth.sub(truth.min(axis=1), axis=0)
        for runs in zip(*(each.pilots for each in own), strict=True):
            points = {key: point for run in runs for key, point in run.points.items()}
            run = replace(runs[0], models=tuple(truth), points=points, rows=sizes[0])
            extensions = {model: extend_curve(run, model) for model in run.models}
            summaries = summarise(run, extensions, None)
            best = best_of(summaries.values())
            for times, m in zip(TIMES, sizes[1:], strict=True):
                outlook = outlook_at(run, extensions, summaries, m)
                yield {
                    "times": times,
                    "held out": own[0].held_out,
                    "low": outlook.low,
                    "gain": outlook.gain,
                    "high": outlook.high,
                    "truth": truth.loc[sizes[0]].min() - truth.loc[m].min(),
                    "too small": outlook.too_small_to_tell,
                    "names another": outlook.model != best.model,
                    "regret today": above_best.loc[sizes[0], best.model],
                    "regret of keeping": above_best.loc[m, best.model],
                    "regret of the named": above_best.loc[m, outlook.model],
                }


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A line for each multiple and half of the tables, and one for both halves."""
    rows = rows.assign(
        half=np.where(rows["held out"], "held out", "chosen on"),
        no_gain=rows.truth.abs(),
        bias=rows.gain - rows.truth,
        error=(rows.gain - rows.truth).abs(),
        covered=(rows.low <= rows.truth) & (rows.truth <= rows.high),
        width=rows.high - rows.low,
        large=rows.truth > WORTH_BUYING,
        shown=(rows.low > SHOWN).astype(float).where(rows.truth > WORTH_BUYING),
    )
    both = pd.concat([rows, rows.assign(half="all")])
    means = dict.fromkeys(["no_gain", "error", "bias", "covered"], "mean")
    figures = {"truth": "size", **means, "width": "median", "large": "sum", "shown": "mean"}
    return both.groupby(["times", "half"]).agg(figures)


def report_outlooks(rows: pd.DataFrame) -> None:
    print(rows.filter(regex="times|regret|another").groupby("times").mean().round(4).to_string())
    rows = rows[rows.times == TIMES[-1]]
    said = np.select([rows["too small"], rows.gain <= 0.01], ["too small", "little"], "more")
    print(pd.crosstab(said, rows.truth > 0.02, rownames=["said"], colnames=["gained over 0.02"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--texts", type=Path)
    parser.add_argument("--fit", action="store_true", help="print the weights that fit best")
    options = parser.parse_args()
    tables = dict(corpus_tables(options.folder))
    measured = {k: trials(options.folder, tables, k, CASES[k]) for k in options.cases}
    if options.texts:
        paths = sorted(options.texts.glob("*.csv.gz"))
        texts = {path.name.removesuffix(".csv.gz"): path for path in paths}
        measured |= {k: trials(options.folder, texts, k, case) for k, case in TEXT_CASES.items()}
    if options.fit:
        print(np.round(fit_weights([list(questions(own)) for own in measured.values()]), 2))

    found = {case: pd.DataFrame(own_gains(own)) for case, own in measured.items()}
    for kind, cases in DEFAULTS.items():
        if set(cases) <= set(measured):
            found[f"best on {kind}"] = rows = pd.DataFrame(outlooks([measured[k] for k in cases]))
            print(f"Across models, on {kind}")
            report_outlooks(rows)
    lines = pd.concat({case: scores(rows) for case, rows in found.items()})
    print(lines.rename(columns={"truth": "pilots"}).round(4).to_string())


if __name__ == "__main__":
    main()
