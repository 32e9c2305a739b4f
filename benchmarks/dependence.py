"""Are tables with dependent rows answered honestly, and ordinary ones left alone?

python benchmarks/dependence.py FOLDER [--half 0|1] [--texts FILE]

FOLDER holds the tables and an INDEX.csv with the columns `file`, `table`, `target`, `unit` (empty
for an ordinary table) and `honest` (the error of scikit-learn's logistic regression on held-out
groups or later rows). A forest may honestly beat that, so a run is wrong only if its interval also
ends below the error that gdcurve finds when it is told the unit. A run that gives two errors is
right if either is.
The rules were chosen on half 0, which a checksum of the table's name decides.
"""

import argparse
import re
import warnings
import zlib
from math import nan
from pathlib import Path

import pandas as pd

import gdcurve


def answer(path: Path, target: str, **options: str) -> dict[str, object]:
    try:
        result = gdcurve.run(path, target, metric="error", **options)
    except gdcurve.GdcurveError as error:
        return {"split": "stops", "text": str(error)}
    best = result.summary.sort_values(["recommended", "last"], ascending=[False, True]).iloc[0]
    split = result.datasets[0].record.reading["split"]
    text = str(result)
    both = re.search(r"The split matters: .*, and (\d\.\d+) on ", text)
    return {
        "split": " + ".join(filter(None, [split["groups"], split["time"]])) or "rows",
        "error": best["last"],
        "high": best["last_high"],
        "both": bool(both),
        "other": float(both[1]) if both else nan,
        "text": text,
    }


def error_with_unit_named(folder: Path, entry: pd.Series) -> float:
    option, columns = entry["unit"].split(": ")
    named = {"groups": "none", "time": "none", option: columns.replace("file order", "file-order")}
    return answer(folder / entry["file"], entry["target"], **named).get("error", 1)


def judged(folder: Path, entry: pd.Series) -> dict[str, object]:
    found = answer(folder / entry["file"], entry["target"])
    if pd.notna(entry["unit"]):
        high = found.get("high", 1)
        if found.get("other", nan) > high:  # it is given the first error's margin
            high += found["other"] - found["error"]
        below_linear = high < entry["honest"]
        wrong = below_linear and high < error_with_unit_named(folder, entry)
        return found | {"below linear": below_linear, "wrong": wrong}
    if found["split"] in ("rows", "stops"):
        return found | {"wrong": found["split"] == "stops"}
    by_row = answer(folder / entry["file"], entry["target"], groups="none", time="none")
    return found | {"wrong": min(found["error"], found["other"]) > by_row["high"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", type=int, choices=(0, 1))
    parser.add_argument("--texts", type=Path, help="a CSV file that keeps each run's answer")
    options = parser.parse_args()
    warnings.simplefilter("ignore", gdcurve.GdcurveWarning)
    index = pd.read_csv(options.folder / "INDEX.csv")
    index["half"] = [zlib.crc32(name.encode()) % 2 for name in index["table"]]
    if options.half is not None:
        index = index[index["half"] == options.half]
    runs = index.join(
        index.apply(lambda e: judged(options.folder, e), axis=1, result_type="expand")
    )
    if options.texts:
        runs.to_csv(options.texts, index=False)
    runs["rows"] = runs["unit"].notna().map({True: "dependent", False: "ordinary"})
    runs["stops"], runs["both"] = runs["split"] == "stops", runs["both"].eq(True)
    runs["below linear"] = runs["below linear"].eq(True)
    shown = runs[runs["wrong"] | runs["stops"]]
    print(shown[["file", "half", "unit", "split", "error", "high", "other", "honest"]].to_string())
    counts = runs.groupby(["rows", "half"])[["below linear", "wrong", "stops", "both"]].sum()
    print(counts.assign(runs=runs.groupby(["rows", "half"]).size()).to_string())


if __name__ == "__main__":
    main()
