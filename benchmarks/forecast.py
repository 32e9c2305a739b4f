"""From a pilot of a real table, forecast what eight times the rows gain, and recommend a model.

python benchmarks/forecast.py FOLDER [--cases logistic-l2 ...]

FOLDER keeps the tables, which corpus.py builds, and the measurements. Delete FOLDER/measured to
measure again.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from corpus import corpus_tables
from measuring import cached, curves

from gdcurve.datasets.table import Table
from gdcurve.datasets.user import load_table
from gdcurve.engine.measurements import Measurements
from gdcurve.settings.run import TableOptions

PILOT_SHARE, PILOT_ROWS = 0.1, 500
RAREST_CLASS = 0.02
TIMES = 2, 8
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


def trial(path: Path, case: Case) -> Trial:
    frame = pd.read_csv(path)
    frame = frame[frame.target.map(frame.target.value_counts(normalize=True)) >= RAREST_CLASS]
    rows = min(int(PILOT_SHARE * len(frame)), PILOT_ROWS)
    run = partial(curves, models=[case.model], metric=case.metric)
    samples = (frame.sample(rows, random_state=number) for number in range(case.pilots))
    pilots = [run(read(sample), last=LAST_SIZES) for sample in samples]
    sizes = [pilots[0].sizes[-1], *(times * rows for times in TIMES)]
    return Trial(pilots, run(read(frame), sizes=sizes, seed=1))


def trials(folder: Path, case: str) -> dict[str, Trial]:
    return {
        name: cached(folder / "measured", f"{name}-{case}", partial(trial, path, CASES[case]))
        for name, path in corpus_tables(folder)
    }
