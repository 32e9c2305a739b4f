import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits

from gdcurve.cli.data import datasets
from gdcurve.datasets.builtin.catalogue import CORPORA, PANELS, SOURCES, expand
from gdcurve.datasets.builtin.corpora import load_corpus
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.errors import UnavailableError, UsageError
from gdcurve.settings.run import TableOptions

# Rows, columns, constant columns, positive rows. sick is with the tests of downloads.
COUNTS = {
    "pima": (768, 8, 0, 268),
    "adult-continuous": (48_842, 6, 0, 11_687),
    "boston": (506, 13, 0, 250),
    "optdigits-0-1": (1125, 64, 12, 571),
    "optdigits-2-3": (1129, 64, 7, 572),
    "ionosphere": (351, 34, 1, 225),
    "liver": (345, 6, 0, 200),
    "sonar": (208, 60, 0, 111),
    "adult-discrete": (48_842, 8, 0, 11_687),
    "promoters": (106, 57, 0, 53),
    "lymphography": (142, 18, 0, 61),
    "breast-cancer": (277, 9, 0, 81),
    "lenses": (24, 4, 0, 9),
    "voting": (232, 16, 0, 108),
}


@pytest.mark.parametrize("name", COUNTS)
def test_rows_columns_and_classes(name):
    rows, columns, constant, positive = COUNTS[name]
    panel, table = PANELS[name], load_panel(name).table
    used, unused = table.numeric, table.codes
    if "discrete" in panel.title:
        used, unused = unused, used
    assert used.shape == (rows, columns - constant)
    assert unused.shape == (rows, 0)
    assert (np.ptp(used, axis=0) > 0).all()
    assert len(table.classes) == 2
    assert (table.labels == table.positive).sum() == positive
    assert (panel.rows, panel.columns, panel.positive_rows) == (rows, columns, positive)
    assert panel.paper_sizes[-1] < rows


def test_the_catalogue_holds_the_654_points_of_figure_1():
    assert len(PANELS) == 15
    assert 2 * sum(len(panel.paper_sizes) for panel in PANELS.values()) == 654


def test_optdigits_contains_scikit_learns_copy_of_its_test_file():
    digits = load_digits()
    ours = set(map(tuple, pd.read_csv(SOURCES["optdigits"].snapshot).to_numpy()))
    assert set(map(tuple, np.column_stack([digits.data, digits.target]))) <= ours


def test_values_are_raw():
    assert load_panel("pima").table.numeric[0].tolist() == [6, 148, 72, 35, 0, 33.6, 0.627, 50]


def test_a_missing_value_is_a_level_of_adult():
    levels = load_panel("adult-discrete").table.codes.max(axis=0) + 1
    assert levels.tolist() == [9, 16, 7, 15, 6, 5, 2, 42]


@pytest.mark.parametrize("name", ["voting", "promoters", "lymphography", "breast-cancer"])
def test_level_0_is_the_first_value_in_ucis_file(name):
    panel, table = PANELS[name], load_panel(name).table
    rows = pd.read_csv(panel.source.snapshot, dtype=str, na_values="?").dropna()
    rows = rows[rows.pop("Class").isin(sum(panel.classes.values(), []))]
    assert np.array_equal(table.codes == 0, rows.to_numpy() == np.array(panel.source.first_values))


def test_names_and_groups():
    assert expand("Pima") == ("pima",)
    assert expand("ADULT") == ("adult-continuous", "adult-discrete")
    assert expand("optdigits") == ("optdigits-0-1", "optdigits-2-3")
    assert expand("all") == tuple(PANELS)
    with pytest.raises(UsageError, match="Did you mean 'adult'"):
        expand("adlut")


def test_sick_says_how_to_get_it():
    with pytest.raises(UnavailableError, match="gdcurve fetch sick --from FILE"):
        load_panel("sick")


def test_the_listing_has_every_panel_and_the_caveats():
    listing = " ".join(CliRunner().invoke(datasets, catch_exceptions=False).stdout.split())
    assert all(
        f"{name} {panel.rows:,} {panel.columns}" in listing for name, panel in PANELS.items()
    )
    for caveat in ("train/test marker", "racial assumption", "No longer in UCI's catalogue"):
        assert caveat in listing


def test_credit_travels_with_the_package():
    assert "adult: B. Becker and R. Kohavi" in CliRunner().invoke(datasets, ["--credits"]).stdout


def test_subjectivity_is_as_the_catalogue_says_and_no_panel():
    table, corpus = load_corpus("subjectivity", TableOptions()).table, CORPORA["subjectivity"]
    assert (table.sparse.shape[0], table.text_names) == (corpus.rows, ("text",))
    assert (table.labels == table.positive).sum() == corpus.positive_rows
    assert "subjectivity" not in expand("all")
    assert "B. Pang and L. Lee" in CliRunner().invoke(datasets, ["--credits"]).stdout
