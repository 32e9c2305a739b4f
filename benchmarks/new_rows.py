"""How often does the check on new rows warn, of fresh rows and of a column in another unit?

python benchmarks/new_rows.py FOLDER [--samples 25]

FOLDER keeps the tables, which corpus.py builds. For each sample a table is shuffled, a model is
fitted on its first rows, and the last rows are new. For another unit, one column of measurements
is multiplied by 60.
"""

import argparse
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from corpus import corpus_tables

import gdcurve

TRAINING_ROWS, NEW_ROWS = (100, 1000), (20, 2000)
FEWEST_VALUES = 20  # of a column of measurements


def warns(fitted: gdcurve.Classifier, rows: pd.DataFrame) -> bool:
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted.predict(rows)
    return bool(caught)


def trials(frame: pd.DataFrame, samples: int) -> Iterator[dict[str, int]]:
    numbers = frame.drop(columns="target").select_dtypes("number")
    measurements = numbers.columns[numbers.nunique() >= FEWEST_VALUES]
    for seed, size in product(range(samples), TRAINING_ROWS):
        rows = frame.sample(frac=1, random_state=seed)
        training = rows[: min(size, len(rows) // 2)]
        if training["target"].nunique() == 1:
            continue
        fitted = gdcurve.Classifier("naive-bayes", groups="none").fit(training, "target")
        for count in NEW_ROWS:
            new = rows[len(training) :][-count:]
            trial = {"training rows": size, "new rows": count, "fresh": warns(fitted, new)}
            if used := [name for name in measurements if name in fitted.columns_]:
                name = used[seed % len(used)]
                trial["another unit"] = warns(fitted, new.assign(**{name: 60 * new[name]}))
            yield trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=25, help="of each table, at each size")
    options = parser.parse_args()
    warnings.simplefilter("ignore", gdcurve.GdcurveWarning)
    found = pd.DataFrame(
        trial
        for _, path in corpus_tables(options.folder)
        for trial in trials(pd.read_csv(path), options.samples)
    )
    shares = found.astype(float).groupby(["training rows", "new rows"]).agg(["mean", "count"])
    print(shares.round(4).to_string())


if __name__ == "__main__":
    main()
