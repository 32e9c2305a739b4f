"""Files whose header, sheet, quotes or code page are not the plain ones."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from read_tables import load_table

from gdcurve.errors import GdcurveError
from gdcurve.reading.formats.files import read_file
from gdcurve.reading.formats.sheet import FileLayout
from gdcurve.settings.run import TableOptions

HEADER = ["mass", "hue", "fate"]
ROWS = [
    [round(n**1.5 % 7 + 0.001, 3), ("red", "blue", "green")[n % 3], ("toss", "keep")[n % 2]]
    for n in range(40)
]
ARFF = "@relation r\n@attribute mass numeric\n@attribute hue {red,blue,green}\n"
ARFF += "@attribute fate {toss,keep}\n@data\n"


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        file = tmp_path / "table"
        if isinstance(content, openpyxl.Workbook):
            content.save(file)
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(file, TableOptions(**{"target": "fate"} | options))

    return read


def assert_plain(table):
    assert table.numeric.tolist() == [[row[0]] for row in ROWS]
    assert table.codes.tolist() == [[n % 3] for n in range(40)]
    assert [table.classes[label] for label in table.labels] == [row[2] for row in ROWS]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


LAYOUTS = {
    "codes above the header": lines([["X1", "X2", "Y"], HEADER, *ROWS]),
    "types under the header": lines([HEADER, ["c", "d", "d"], ["", "", "class"], *ROWS], "\t"),
    "questions under the header": lines([HEADER, ["How heavy?", "Which?", "Keep it?"], *ROWS]),
    "a padded repeat": lines([HEADER, *ROWS[:20], [f" {name} " for name in HEADER], *ROWS[20:]]),
    "R's row names": lines([HEADER, *([f'"r{n}"', *row] for n, row in enumerate(ROWS))], "\t"),
    "lined up with tabs": lines([HEADER], "\t") + lines(ROWS, "\t\t"),
    "a long comment": "# a note, with a comma\n" * 400 + lines([HEADER, *ROWS]),
    "spaces before quotes": lines([HEADER, *([a, f'"{b}, or so"', c] for a, b, c in ROWS)], ", "),
    "ARFF with comments": ARFF + lines(ROWS, end=" % weighed\n"),
    "ARFF with last commas": ARFF + lines(ROWS, end=",\n"),
    "ARFF with tabs": ARFF + lines(ROWS, "\t"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_table_is_found(read, layout):
    assert_plain(read(LAYOUTS[layout]))


@pytest.mark.parametrize("separator", "\t;|,")
def test_a_columns_number_among_the_words_does_not_choose_the_separator(read, separator):
    rows = [[fate, f"box {n} was {hue} all over"] for n, (_, hue, fate) in enumerate(ROWS)]
    table = read(lines(rows, separator), header=False, target="1", text="2", groups="none")
    assert (table.classes, table.text_names, len(table.labels)) == (("toss", "keep"), ("2",), 40)


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("1,5;2,5;a", [1.5, 2.5, "a"]),
        ("7,8,bus;train", [7, 8, "bus;train"]),
        ("New York,a", ["New York", "a"]),
        ("red, blue\ta", ["red, blue", "a"]),
        ("'red, blue',a", ["red, blue", "a"]),
        ("'tis red,a", ["'tis red", "a"]),
        (r'"a \"red\", box",a', ['a "red", box', "a"]),
        (r"C:\red\,a", ["C:\\red\\", "a"]),
    ],
)
def test_the_dialect_of_a_file_with_no_header(tmp_path, line, cells):
    (tmp_path / "table").write_text(f"{line}\n" * 9)
    sheet = read_file(tmp_path / "table", FileLayout(header=False))
    assert sheet.frame.to_numpy().tolist() == [cells] * 9


def test_a_very_long_cell_and_a_very_long_header(read):
    notes = ["note", "word " * 28_000, *[""] * 39]
    rows = [[*row, note] for row, note in zip([HEADER, *ROWS], notes, strict=True)]
    assert_plain(read(lines(rows), drop="note"))
    unused = [f"a column that is never used {n}" for n in range(200)]
    assert_plain(read(lines([unused + HEADER, *([0] * 200 + row for row in ROWS)])))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (lines(ROWS), {"target": "toss"}, "looks like data. Use --no-header"),
        (ARFF + lines(ROWS, end=",{2}\n"), {}, "Line 6 has a weight"),
        (ARFF + "1,pink,toss\n", {}, "'pink' is not declared for 'hue'. Correct line 6"),
        (ARFF + "{3 1}\n", {}, "index is outside 0 to 2"),
        (lines([HEADER, *ROWS]), {"sheet": "one"}, "no workbook"),
        (lines([HEADER, *ROWS]), {"encoding": "klingon"}, "not text in klingon"),
    ],
    ids=["no header", "weights", "undeclared", "index", "no sheets", "unknown encoding"],
)
def test_refusals_name_the_cause(read, content, options, cause):
    with pytest.raises(GdcurveError, match=cause):
        read(content, **options)


def test_the_visible_sheet_with_the_target_is_read_unless_another_is_named(read):
    book = workbook(
        lookup=[["f", "g", "h"], *ROWS * 3], old=[HEADER, *ROWS * 2], train=[HEADER, *ROWS]
    )
    book["old"].sheet_state = "hidden"
    assert_plain(read(book))
    assert len(read(book, sheet="OLD", groups="none").labels) == 80


def test_a_merged_cell_fills_its_rows(read):
    book = workbook(
        one=[HEADER, *([a, b, "toss" if n < 30 else "keep"] for n, (a, b, _) in enumerate(ROWS))]
    )
    book["one"].merge_cells("C2:C31")
    assert read(book).labels.tolist() == [0] * 30 + [1] * 10


@pytest.mark.parametrize(
    ("encoding", "words", "named"),
    [
        ("gbk", ["重量", "颜色", "丢弃", "保留"], False),
        ("cp1251", ["масса", "цвет", "выбросить", "оставить"], False),
        ("cp1252", ["Größe", "£", "jeté", "gardé"], False),
        ("cp1250", ["váha", "odstín", "zničit", "uchovávat"], True),
    ],
)
def test_code_pages(read, encoding, words, named):
    rows = [[*words[:2], "fate"], *([*row[:2], words[2 + n % 2]] for n, row in enumerate(ROWS))]
    table = read(lines(rows).encode(encoding), encoding=encoding if named else None)
    assert [*table.numeric_names, *table.categorical_names, *table.classes] == words


def test_labels_that_differ_only_in_a_last_zero_stay_apart(read):
    labels = ["2.1", "2.10", "0", "0.0"]
    table = read(lines([HEADER, *([*row[:2], labels[n % 4]] for n, row in enumerate(ROWS))]))
    assert table.classes == ("2.1", "2.10", "0")
    assert np.bincount(table.labels).tolist() == [10, 10, 20]


@pytest.mark.parametrize("dated", [True, False])
def test_parquet_keeps_numbers_as_categories_and_an_index_of_dates(read, dated):
    pytest.importorskip("pyarrow")
    index = pd.date_range("2020", periods=40) if dated else np.arange(40) ** 2
    frame = pd.DataFrame(ROWS, index, HEADER).assign(hue=pd.Categorical(np.arange(40) % 3))
    assert_plain(table := read(frame.to_parquet()))
    assert table.reading["left_out"] == ({"index": "the index"} if dated else {})


def test_an_identifier_without_a_name_is_pointed_out(read):
    rows = [[100_003 + 7919 * n % 50_021, *row] for n, row in enumerate(ROWS)]
    table = read(lines(rows), header=False, target="4")
    assert "May be an identifier" in table.findings[-1].text
