"""Do the short chain and the solver's tolerance move any curve beyond its noise?

    python benchmarks/shortcuts.py [CORPUS_FOLDER]

Each is run beside a far stricter setting, on the same splits. A point's noise is its standard error
over the splits. The sampler draws afresh, so its paired z-scores should be standard normal.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from corpus import corpus_tables

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.models import logistic

LONG_CHAIN, STRICTER = 40, 1e-3
PAPER = {"sizes": "paper", "repeats": 1000}


def errors(*data: object, **options: object) -> pd.Series:
    splits = gdcurve.run(*data, metric="error", **options).splits
    return splits.set_index(["dataset", "m", "repeat"])["error"]


def strictly(*data: object, **options: object) -> pd.Series:
    gap, gain = logistic.GAP_A_ROW * STRICTER, logistic.GAIN_A_ROW * STRICTER
    with patch.multiple(logistic, GAP_A_ROW=gap, GAIN_A_ROW=gain):
        return errors(*data, **options)


def report(name: str, pairs: Iterable[tuple[pd.Series, pd.Series]]) -> None:
    usual, strict = map(pd.concat, zip(*pairs, strict=True))
    shifts, points = usual - strict, ["dataset", "m"]
    by_point, by_table = shifts.groupby(points), shifts.groupby("dataset").mean()
    in_noise = (by_point.mean() / strict.groupby(points).sem()).abs()
    scores = (by_point.mean() / by_point.sem())[by_point.apply(np.count_nonzero) >= 30]
    paired = f"{scores.mean():+.2f} ± {scores.std():.2f} ({len(scores)})" if len(scores) > 1 else ""
    cells = f"{shifts.mean():+.5f} | {by_table.abs().max():.5f} | {in_noise.max():.2f} | {paired}"
    print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    print("| Shortcut | Mean shift | Largest, for a table | Largest, in a point's noise | z |")
    print("|---|--:|--:|--:|--:|")
    panels = [name for name, panel in PANELS.items() if panel.source.snapshot]
    long = errors(panels, models=f"logistic:turns={LONG_CHAIN}", **PAPER)
    for turns in range(1, logistic.Logistic().turns + 1):
        short = errors(panels, models=f"logistic:turns={turns}", **PAPER)
        report(f"`turns={turns}`, panels", [(short, long)])
    report("tolerance, `logistic`, panels", [(short, strictly(panels, models="logistic", **PAPER))])
    for folder in sys.argv[1:]:
        for model in "logistic-l2", "hybrid":
            options = {"models": model, "sizes": [30, 200, 900], "repeats": 100}
            runs = ((path, "target") for _, path in corpus_tables(Path(folder)))
            pairs = ((errors(*run, **options), strictly(*run, **options)) for run in runs)
            report(f"tolerance, `{model}`, corpus", pairs)


if __name__ == "__main__":
    main()
