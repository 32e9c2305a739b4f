"""A table saved in any usual way reads as the clean one does, or the message names the cause."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sys
import tarfile
import zipfile
from pathlib import Path

import arff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from read_tables import load_table

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.formats.files import read_frame
from gdcurve.settings.run import TableOptions

OPTIONS = TableOptions(target="Käufer")
EXAMPLE = Path(__file__).resolve().parents[2] / "data" / "example.csv"


def shoppers(rows=90):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "Größe": rng.normal(0, 3, rows),
            "spent": rng.integers(200, 9000, rows),
            "city": rng.choice(["Köln", "Zürich, CH", "L'Aquila", "São Paulo"], rows),
            "score": rng.uniform(0, 5, rows).round(1),
            "Käufer": rng.choice(["yes", "no"], rows),
        }
    )
    frame.loc[[3, 70], "score"] = np.nan
    return frame


FRAME = shoppers()
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
CLEAN = load_table(FRAME, OPTIONS)


def text(frame=FRAME, **how):
    return frame.to_csv(index=False, lineterminator="\n", **how)


def grouped(mark):
    return FRAME.assign(spent=[f"{value:,}".replace(",", mark) for value in FRAME.spent])


def load(tmp_path, content, options=OPTIONS, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_table(path, options)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


RECORDS = FRAME.astype(object).where(FRAME.notna(), None).to_dict("records")
SAVED = {
    "plain": CSV,
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "spaces": text(sep=" ", na_rep="NA"),
    "aligned": "".join(f"  {x} \n" for x in text(sep=" ", na_rep="NA").splitlines()),
    "space after comma": text(sep="|", quoting=1).replace("|", ", "),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "thousands commas": text(grouped(",")),
    "thousands points": text(grouped("."), sep=";", decimal=","),
    "thousands spaces": text(grouped("\xa0"), sep=";", decimal=",").encode("cp1252"),
    "currency": text(FRAME.assign(spent=[f"${value:,.2f}" for value in FRAME.spent])),
    "question marks": text(na_rep="?"),
    "dashes": text(na_rep="-"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped({"shop/": "", "shop/a.csv": CSV, "__MACOSX/shop/._a.csv": "", ".DS_Store": ""}),
    "json lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "json lines from Windows": "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
    "json list": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
    "single quotes": text(quotechar="'", quoting=2),
    "title": "Shoppers, 2024\n\n" + CSV,
    "padded title": "Shoppers;;;;\n;;;;\n" + text(sep=";", decimal=","),
    "comments": "# source: till, shop, web\n# unchecked\n" + CSV,
    "separator hint": "sep=;\n" + text(sep=";"),
    "empty rows": f"{HEADER}\n\n,,,,\n{BODY}  \n,,,,\n",
    "trailing column": CSV.replace("\n", ",\n"),
    "trailing separator on data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator on header": HEADER + ",\n" + BODY,
    "row index": FRAME.to_csv(),
    "totals": CSV + "Total,400000,,210,\n",
    "header twice": "\n".join([*CSV.split("\n")[:40], HEADER, *CSV.split("\n")[40:]]),
    "case and spaces": CSV.replace("yes", " YES ", 9).replace("Käufer", " KÄUFER "),
}


@pytest.mark.parametrize("how", SAVED)
def test_saved_text_reads_as_the_clean_table(tmp_path, how):
    table = load(tmp_path, SAVED[how])
    assert table.fingerprint() == CLEAN.fingerprint()
    assert table.numeric_names == ("Größe", "spent", "score")
    assert table.reading["rows_without_label"] == 0


def test_the_clean_table_holds_the_frames_values():
    np.testing.assert_array_equal(CLEAN.numeric, FRAME[["Größe", "spent", "score"]])
    np.testing.assert_array_equal(CLEAN.codes[:, 0], pd.factorize(FRAME.city)[0])
    assert [CLEAN.classes[label] for label in CLEAN.labels] == list(FRAME["Käufer"])


def test_parquet_arff_and_standard_input(tmp_path, monkeypatch):
    assert load(tmp_path, FRAME.to_parquet()).fingerprint() == CLEAN.fingerprint()
    kinds = ["REAL", "INTEGER", sorted(set(FRAME.city)), "REAL", ["no", "yes"]]
    attributes = list(zip(FRAME.columns, kinds, strict=True))
    content = arff.dumps({"relation": "r", "attributes": attributes, "data": FRAME.values.tolist()})
    assert load(tmp_path, content).fingerprint() == CLEAN.fingerprint()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    piped = load_table("-", OPTIONS)
    assert (piped.name, piped.fingerprint()) == ("stdin", CLEAN.fingerprint())


def test_arff_keeps_nominal_digits_and_fractions_and_dates(tmp_path):
    rows = "".join(f"{i % 3},{i % 4}.5,2020-01-{i + 1:02},{'ab'[i % 2]}\n" for i in range(12))
    declared = ["g {0,1,2}", "n integer", "'made on' date yyyy-MM-dd", "y {a,b}"]
    head = "".join(f"@attribute {line}\n" for line in declared)
    table = load(tmp_path, f"@relation r\n{head}@data\n{rows}", TableOptions(target="y"))
    assert table.categorical_names == ("g", "made on (weekday)")
    assert table.numeric[:2, 0].tolist() == [0.5, 1.5]


def test_a_workbook_with_notes_a_title_and_margins(tmp_path):
    frame = FRAME.round(10)
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet("Data")
    cells = frame.astype(object).where(frame.notna(), None).values.tolist()
    for row in [["Shoppers"], [], list(frame.columns), *cells]:
        sheet.append([None, *row])
    book.save(tmp_path / "book.xlsx")
    table = load_table(tmp_path / "book.xlsx", OPTIONS)
    assert table.fingerprint() == load_table(frame, OPTIONS).fingerprint()
    assert "Read the sheet 'Data', of 2." in [finding.text for finding in table.findings]


def test_without_a_header_columns_are_numbered_from_one(tmp_path):
    table = load(tmp_path, BODY, TableOptions(target="5", header=False), "shop.v2.csv.xz")
    assert (table.name, table.fingerprint()) == ("shop.v2", CLEAN.fingerprint())


def test_a_cost_matrix_may_have_an_empty_corner(tmp_path):
    (tmp_path / "costs.csv").write_text(",no,yes\nno,0,1\nyes,5,0\n")
    frame = read_frame(tmp_path / "costs.csv")
    assert list(frame.columns) == ["", "no", "yes"]
    assert frame.values.tolist() == [["no", 0, 1], ["yes", 5, 0]]


def test_an_accent_far_down_a_long_file_decides_the_encoding(tmp_path):
    content = "x,y\n" + "1,tea\n2,milk\n" * 50_000 + "3,café crème\n" * 20
    for encoding in ("utf-8", "cp1252"):
        table = load(tmp_path, content.encode(encoding), TableOptions(target="y"))
        assert table.classes == ("tea", "milk", "café crème")


def test_thousands_points_in_a_file_of_whole_numbers(tmp_path):
    content = "pay;y\n" + "950;a\n1.200;b\n15.075;a\n" * 3
    table = load(tmp_path, content, TableOptions(target="y"))
    assert table.numeric[:3, 0].tolist() == [950, 1200, 15075]
    assert "Read '1.200' as 1200 in pay." in [finding.text for finding in table.findings]


def test_na_and_none_stay_apart_from_blanks_among_words(tmp_path):
    content = "region,y\n" + "EU,None\nNA,Mild\n,None\nNone,Mild\n" * 3
    table = load(tmp_path, content, TableOptions(target="y"))
    assert (table.reading["categorical"], table.classes) == ({"region": 4}, ("None", "Mild"))


REFUSED = {
    "no bytes": ("", "is empty"),
    "blank lines": ("\n \n", "is empty"),
    "header alone": (HEADER + "\n", "no rows of data"),
    "one column": ("y\na\nb\n", "only one column"),
    "long row": (CSV + "1,2,Köln,3,yes,7\n", "line 92 has 6 fields .* has 5"),
    "long first row": (f"{HEADER}\n1,2,Köln,3,yes,7\n{BODY}", "line 2 has 6 fields"),
    "every row long": (HEADER + "\n" + BODY.replace("\n", ",7\n"), "line 2 has 6 fields"),
    "short row": (CSV + "1,2,yes\n", "line 92 has 3 fields"),
    "open quote": (CSV + '1,2,"Köln,3,yes\n1,2,Köln,3,no\n', "quote opened on line 92"),
    "two stray quotes": (CSV + '1,2,"Köln,3,yes\n1,2,"Köln,3,no\n', "quote opened on line 92"),
    "no header": ("1.5,2,3,a\n2.5,3,1,b\n" * 5, "--no-header"),
    "json by column": (FRAME.to_json(), "JSON, but not a record for each row"),
    "json values": (FRAME.to_json(orient="values"), "JSON, but not a record for each row"),
    "cut json": (SAVED["json lines"][:-9], "not valid JSON at line 90"),
    "json under a comment": ("// shoppers\n" + SAVED["json lines"], "not valid JSON at line 1,"),
    "xml": ("<?xml version='1.0'?><rows/>", "XML"),
    "fasttext": ("__label__a good, and cheap\n__label__b bad\n", "fastText.*Save it as CSV"),
    "libsvm with label sets": ("1,3 1:0.5 4:1\n2 2:1\n", "several labels"),
    "some qids": ("1 qid:1 1:0.5\n0 2:1\n", "Only some of its rows have a qid"),
    "zip of two": (zipped({"a.csv": CSV, "b.csv": CSV}), "2 files, such as 'a.csv'.*Unpack"),
    "tar": (gzip.compress(tarfile.TarInfo("a.csv").tobuf()), "tar.*Unpack"),
    "pickle": (pickle.dumps(FRAME), "pickle, which is never opened"),
    "cut xz": (SAVED["xz"][:-40], "xz file is damaged"),
    "garbled name": ("x,Käufeř\n1,a\n2,b\n".encode("cp1250"), "garbled.*--encoding"),
    "binary": (bytes(range(256)) * 9, "Save it as CSV"),
    "cut gzip": (SAVED["gzip"][:-40], "gzip file is damaged"),
    "cut parquet": (FRAME.to_parquet()[:-40], "Parquet file is damaged"),
    "cut workbook": (b"PK\x03\x04" + bytes(90), "workbook or .npz file is damaged"),
    "bad arff": ("@relation r\n@attribute a real\n@data\n1,2%\n", "not valid ARFF.*line 4"),
    "unclear comma": ("pay;Käufer\n" + "950;a\n1,234;b\n" * 4, "'1,234'.*decimals or thousands"),
}


@pytest.mark.parametrize("how", REFUSED)
def test_the_message_names_the_cause(tmp_path, how):
    content, cause = REFUSED[how]
    with pytest.raises(GdcurveError, match=cause):
        load(tmp_path, content)


def test_a_missing_file_a_folder_and_a_missing_extra(tmp_path, monkeypatch):
    with pytest.raises(GdcurveError, match="absent.csv.*No such file"):
        read_frame(tmp_path / "absent.csv")
    with pytest.raises(GdcurveError, match="It is a folder"):
        read_frame(tmp_path)
    content = FRAME.to_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(GdcurveError, match="extra `parquet`"):
        load(tmp_path, content)


def test_limits_stop_a_file_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(GdcurveError, match="5,000,001 rows and the limit is 5,000,000"):
        load(tmp_path, "a,b\n" + "1,2\n" * 5_000_001)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 * 10**9 + 1)
    with pytest.raises(GdcurveError, match="limit is 2,000,000,000"):
        read_frame(tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()
    for packing in "gzip", "bzip2", "xz", "zip":
        monkeypatch.setitem(limits.LIMITS, "bytes uncompressed", len(SAVED[packing]))
        with pytest.raises(GdcurveError, match="uncompressed"):
            load(tmp_path, SAVED[packing])


def test_the_example_table_reads_as_the_manual_shows():
    notes = [finding.text for finding in load_table(EXAMPLE, TableOptions(target="Churn")).findings]
    assert "\n".join(notes) in (EXAMPLE.parents[1] / "docs" / "your-table.md").read_text("utf-8")


PENGUINS_LEFT_OUT = {"Sample Number", "Region", "Stage", "Individual ID"}


@pytest.mark.parametrize(
    ("file", "target", "rows", "numeric", "categorical", "classes", "left_out"),
    [
        ("telco-churn.csv", "Churn", 7043, 4, 15, 2, {"customerID"}),
        ("penguins_raw.csv", "Species", 344, 6, 7, 3, PENGUINS_LEFT_OUT),
        ("winequality-red.csv", "quality", 1599, 11, 0, 6, set()),
        ("pokemon.csv", "Type 1", 800, 7, 2, 18, {"#", "Name"}),
        ("sick.arff", "Class", 3772, 6, 21, 2, {"TBG", "TBG measured"}),
    ],
)
def test_real_files(real_files, file, target, rows, numeric, categorical, classes, left_out):
    table = load_table(real_files / file, TableOptions(target=target))
    assert (table.numeric.shape, table.codes.shape) == ((rows, numeric), (rows, categorical))
    assert (len(table.classes), set(table.reading["left_out"])) == (classes, left_out)
    assert not table.reading["gives_label_away"]
    if file.endswith(".csv"):
        frame = pd.read_csv(real_files / file, sep=";" if "wine" in file else ",")
        assert load_table(frame, TableOptions(target=target)).fingerprint() == table.fingerprint()


def test_the_two_pokemon_files_are_one_table(real_files):
    options = TableOptions(target="Type 1")
    sheet, plain = (load_table(real_files / f"pokemon.{end}", options) for end in ("xlsx", "csv"))
    assert sheet.fingerprint() == plain.fingerprint()


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_every_stream_of_a_packed_file_is_read_or_it_is_refused(tmp_path, packer):
    lines = CSV.encode().splitlines(keepends=True)
    first, second = (packer.compress(b"".join(part)) for part in (lines[:40], lines[40:]))
    for padding in b"", b"\0" * 8:
        table = load(tmp_path, first + padding + second + padding)
        assert table.fingerprint() == CLEAN.fingerprint()
    for damaged in b"x" + second[1:], second[:-9], second[:20] + b"\xff" * 9 + second[29:]:
        with pytest.raises(GdcurveError, match="is damaged"):
            load(tmp_path, first + damaged)
