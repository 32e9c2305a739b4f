"""Random tables, written in every format and dialect, come back whole or are refused."""

import csv
import gzip
import io

import arff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from read_tables import load_table
from sklearn.datasets import dump_svmlight_file

from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

PLAIN = ["red", "blue", "dark green", "Köln", "São Paulo", "NA", "x1", "café"]
AWKWARD = ["a,b", "c;d", "e\tf", "g|h", "it's", '5" pipe', '"open', 'shut"', "two\nlines", "#1 hit"]
AWKWARD += ["50% off", "back\\slash", "one, two\nthree, four"]
NAMES = ["mass", "Größe", "top speed", "hue", "a,b", "2019", "price ($)", "shape"]


def random_table(rng, words):
    rows, columns = rng.integers(12, 70), {}
    for name in rng.choice(NAMES, rng.integers(1, 6), replace=False).tolist():
        if rng.random() < 0.5:
            values = rng.normal(0, 10.0 ** rng.integers(0, 4), rows).round(rng.choice([1, 2, 5]))
            columns[name] = np.where(rng.random(rows) < rng.choice([0, 0.1]), np.nan, values)
        else:
            columns[name] = rng.permutation(np.resize(rng.choice(words, 3, replace=False), rows))
    frame = pd.DataFrame(columns)
    labels = [["yes", "no"], ["0", "1", "2"], ["fate", "other"], ["2.1", "2.10"]][rng.integers(4)]
    frame.insert(rng.integers(len(columns) + 1), "fate", rng.permutation(np.resize(labels, rows)))
    return frame


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def as_delimited(frame, rng):
    separator = pick(rng, *",;\t| ")
    content = frame.to_csv(
        index=False,
        sep=separator,
        decimal=pick(rng, ".", ",") if separator in ";\t" else ".",
        na_rep=pick(rng, "NA", "?") if separator == " " else pick(rng, "", "NA", "?", "-"),
        quoting=pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC),
        lineterminator="\n",
    )
    opening = pick(rng, "", "", "Survey\n\n", "# made by hand, in May\n" * 300)
    content = (opening + content + pick(rng, "", "\n\n")).replace("\n", pick(rng, "\n", "\r\n"))
    return content.encode(pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252"))


def as_unquoted_tabs(frame, rng):
    rows = [frame.columns, *frame.to_numpy(object, na_value="")]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def as_workbook(frame, rng):
    book, margin = openpyxl.Workbook(), [None] * rng.integers(3)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    for row in [*pick(rng, [], [["Survey"], []]), list(frame.columns), *cells]:
        book.active.append([*margin, *row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_arff(frame, rng):
    kinds = [
        (name.replace(" ", "_").replace(",", "_"), "REAL" if c.dtype == float else sorted(set(c)))
        for name, c in frame.items()
    ]
    return arff.dumps({"relation": "r", "attributes": kinds, "data": frame.to_numpy()}).encode()


def as_parquet(frame, rng):
    return frame.to_parquet()


def as_stata(frame, rng):
    names = [name if name == "fate" else f"v{index}" for index, name in enumerate(frame)]
    version, content = pick(rng, 114, 117, 118), io.BytesIO()
    frame.set_axis(names, axis=1).to_stata(content, write_index=False, version=version)
    return content.getvalue()


def read(tmp_path, content, rng):
    (tmp_path / "table").write_bytes(gzip.compress(content) if rng.random() < 0.2 else content)
    return load_table(tmp_path / "table", TableOptions(target="fate", groups="none", time="none"))


def assert_same(table, frame):
    assert [table.classes[label] for label in table.labels] == frame.fate.tolist()
    np.testing.assert_array_equal(table.numeric, frame.select_dtypes(float))
    words = frame.drop(columns="fate").select_dtypes(exclude=float)
    assert table.codes.T.tolist() == [pd.factorize(c)[0].tolist() for _, c in words.items()]


@pytest.mark.parametrize(
    ("write", "tables"),
    [(as_delimited, 120), (as_workbook, 20), (as_arff, 20), (as_parquet, 10), (as_stata, 10)],
)
def test_a_well_formed_file_reads_back_as_the_same_table(tmp_path, write, tables):
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        frame = random_table(rng, PLAIN + AWKWARD * (seed % 2))
        assert_same(read(tmp_path, write(frame, rng), rng), frame)


def test_stray_quotes_among_tabs_lose_no_row(tmp_path):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        frame = random_table(rng, ["red", "blue", "it's", '5" pipe', '"open', 'shut"'])
        assert_same(read(tmp_path, as_unquoted_tabs(frame, rng), rng), frame)


def test_a_damaged_file_is_refused_or_keeps_every_row(tmp_path):
    refused = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        frame, separator = random_table(rng, PLAIN), pick(rng, *",;\t|")
        frame = frame.drop(columns="fate").assign(fate=frame.fate)
        lines = frame.to_csv(index=False, sep=separator).splitlines()
        for row in rng.choice(range(1, len(lines)), rng.integers(1, 3), replace=False):
            first, _, rest = lines[row].partition(separator)
            damaged = [f'"{first}{separator}{rest}', f'{first}"{separator}{rest}', rest]
            lines[row] = pick(rng, *damaged, f"{lines[row]}{separator}7")
        try:
            assert len(read(tmp_path, "\n".join(lines).encode(), rng).labels) == len(frame), seed
        except GdcurveError:
            refused += 1
    assert 50 < refused < 100


@pytest.mark.parametrize("form", ["libsvm", "sparse arff", "npz"])
def test_matrices_read_back(tmp_path, form):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(30, 7)).round(3) * (rng.random((30, 7)) < 0.3)
        X[1, -1], X[pick(rng, 0, -1)], y = 1, 0, rng.permutation(30) % 3
        content = io.BytesIO()
        if form == "libsvm":
            dump_svmlight_file(X, y, content, comment=pick(rng, None, "by hand"))
        elif form == "npz":
            pick(rng, np.savez, np.savez_compressed)(content, X=X, y=y)
        else:
            kinds = [*((f"w{n}", "REAL") for n in range(7)), ("fate", ["0", "1", "2"])]
            rows = [
                {i: v for i, v in enumerate([*x, int(c)]) if v} for x, c in zip(X, y, strict=True)
            ]
            content.write(arff.dumps({"relation": "r", "attributes": kinds, "data": rows}).encode())
        table = read(tmp_path, content.getvalue(), rng)
        np.testing.assert_array_equal(table.numeric, X)
        assert [int(table.classes[label]) for label in table.labels] == y.tolist()
