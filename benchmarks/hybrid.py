"""How the hybrid's error compares with the better of naive Bayes and logistic regression.

    python benchmarks/hybrid.py CORPUS_FOLDER

Each figure is a model's error less the lower of the two at that size, averaged over the sizes.
"""

import sys
from pathlib import Path

import pandas as pd
from corpus import corpus_tables

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS

RIVALS = ["naive-bayes", "logistic"]
MODELS = [*RIVALS, "logistic-l2", "hybrid"]
CLOSE = 0.01


def excess(*data: object, **options: object) -> pd.Series:
    # The constants were chosen on seed 0.
    curve = gdcurve.run(*data, models=MODELS, metric="error", seed=1, **options).curve
    errors = curve.pivot(index="m", columns="model", values="error")[MODELS]
    return errors.sub(errors[RIVALS].min(axis=1), axis=0).mean()


def report(name: str, figures: list[pd.Series]) -> None:
    table = pd.DataFrame(figures)
    cells = (f"{table[model].mean():+.4f} ({(table[model] <= CLOSE).sum()})" for model in MODELS)
    print(f"| {len(table)} {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print(f"| Mean (tables within {CLOSE}) | {' | '.join(MODELS)} |\n|---|--:|--:|--:|--:|")
    shipped = [name for name, panel in PANELS.items() if panel.source.snapshot]
    report("panels", [excess(name, sizes="paper", repeats=300) for name in shipped])
    options = {"sizes": [30, 60, 200, 800], "repeats": 40}
    paths = (path for _, path in corpus_tables(Path(sys.argv[1])))
    report("real tables", [excess(path, "target", **options) for path in paths])
