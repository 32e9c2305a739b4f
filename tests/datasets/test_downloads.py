"""The real ucimlrepo and fetch_openml clients, against a server on this machine."""

import dataclasses
import hashlib
import json
import os
import socket
import ssl
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import trustme
from click.testing import CliRunner
from loopback import Repository, as_arff

from gdcurve.cli.data import datasets, fetch
from gdcurve.datasets.builtin.catalogue import PANELS, SOURCES
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.datasets.downloads import clients
from gdcurve.datasets.downloads.uci import fetch_uci, load_uci
from gdcurve.errors import GdcurveError, UnavailableError, UsageError
from gdcurve.reading.report import described
from gdcurve.settings.run import TableOptions

FLOWERS = "id,length,colour,kind\n1,0.1,red,a\n2,,blue,b\n3,2.5,,a\n4,7.25,red,b\n"
ROLES = {"id": "ID", "kind": "Target"}
METADATA, CSV = "/uci?id=900", "/uci/900/data.csv"
DESCRIPTION, ARFF = "/openml/38", "/openml/38/data.arff"
SMALL_SICK = (
    b"age,sex,on_thyroxine,Class\n"
    b"23,F,t,negative\n41,?,f,sick\n41,M,f,negative\n7.5,F,f,sick\n?,M,t,negative\n"
)


@pytest.fixture(autouse=True)
def no_other_host(monkeypatch):
    """A client whose addresses have moved must fail the test, and not reach the real server."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"The client asked for {host}.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.fixture
def server(monkeypatch):
    with Repository() as server:
        # scikit-learn 1.6 builds its addresses from these two, which later versions lack.
        for name, value in (
            ("_OPENML_PREFIX", ""),
            ("_DATA_FILE", f"{server.url}/openml/{{}}/data.arff"),
        ):
            monkeypatch.setattr(f"sklearn.datasets._openml.{name}", value, raising=False)
        monkeypatch.setattr("ucimlrepo.fetch.API_BASE_URL", f"{server.url}/uci")
        for name, path in (("INFO", ""), ("FEATURES", "features/"), ("QUALITIES", "qualities/")):
            address = f"{server.url}/openml/{path}{{}}"
            monkeypatch.setattr(f"sklearn.datasets._openml._DATA_{name}", address)
        monkeypatch.setattr("sklearn.datasets._openml.time", SimpleNamespace(sleep=lambda _: None))
        monkeypatch.setattr(clients, "FIRST_PAUSE", 0)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GDCURVE_OFFLINE")
        server.serve_uci(900, FLOWERS, ROLES)
        yield server


@pytest.fixture
def small_sick(monkeypatch):
    """The real table may not be redistributed, so five invented rows take its place."""
    source = dataclasses.replace(
        SOURCES["sick"],
        columns=("age", "sex", "on_thyroxine", "Class"),
        rows=5,
        sha256=hashlib.sha256(SMALL_SICK).hexdigest(),
    )
    panel = dataclasses.replace(PANELS["sick"], source=source, features=("sex", "on_thyroxine"))
    monkeypatch.setitem(SOURCES, "sick", source)
    monkeypatch.setitem(PANELS, "sick", panel)
    return pd.DataFrame(
        {
            "age": [41, None, 7.5, 23, 41],
            "sex": ["M", "M", "F", "F", None],
            "on_thyroxine": ["f", "t", "f", "t", "f"],
            "Class": ["negative", "negative", "sick", "negative", "sick"],
        }
    )


def cached():
    return {path.name: path for path in Path(os.environ["GDCURVE_DATA"]).iterdir()}


def command(*arguments):
    return CliRunner().invoke(fetch, list(map(str, arguments)), catch_exceptions=False).stdout


def shuffled_snapshot(name):
    return pd.read_csv(SOURCES[name].snapshot, na_values="?").sample(frac=1, random_state=0)


def spoil(server, monkeypatch, path, fault):
    server.fail(path, fault)
    if "stall" in str(fault):
        monkeypatch.setattr(clients, "TIMEOUT", 0.15)


def test_a_uci_table_is_downloaded_once(server):
    frame = fetch_uci(900).frame
    assert fetch_uci(900).target == "kind"
    assert list(frame) == ["id", "length", "colour", "kind"]
    assert frame["length"].dropna().tolist() == [0.1, 2.5, 7.25]
    pd.testing.assert_frame_equal(fetch_uci(900).frame, frame)
    assert "4 rows, 4 columns, target 'kind'" in command("UCI:900", "--offline")
    assert server.hits == {METADATA: 1, CSV: 1}
    assert set(cached()) == {"uci-900.csv", "uci-900.json"}


@pytest.mark.parametrize("roles", [{}, {"colour": "Target", "kind": "Target"}])
def test_no_target_is_guessed(server, roles):
    server.serve_uci(900, FLOWERS, roles)
    assert fetch_uci(900).target is None


MACHINES = "unit,heat,shift,cause,failed\n" + "".join(
    f"{row * 7 % 40},{row * 1.37 % 5:.2f},{'abc'[row % 3]},{row % 2},{row % 2}\n"
    for row in range(40)
)
MACHINE_ROLES = {"unit": "ID", "shift": "Other", "cause": "Target", "failed": "Target"}


def features(id, offline=False, **options):
    dataset = load_uci(id, TableOptions(**options), offline=offline)
    table, (_, findings) = dataset.table, described(dataset)
    warnings = " ".join(finding.text for finding in findings if finding.warning)
    return {*table.numeric_names, *table.categorical_names}, warnings


def test_only_what_uci_calls_a_feature_is_one(server):
    server.serve_uci(7, MACHINES, MACHINE_ROLES)
    with pytest.raises(UsageError, match="cause, failed.*--target"):
        features(7)
    assert features(7, target="FAILED") == ({"heat"}, "")
    assert features(7, target="failed", columns=["heat", "shift"])[0] == {"heat", "shift"}


def test_a_cache_without_roles_opens_and_is_fetched_again_when_it_can_be(server):
    folder = Path(os.environ["GDCURVE_DATA"])
    (folder / "uci-7.csv").write_bytes(table := MACHINES.encode())
    record = {"format": 1, "target": "failed", "sha256": hashlib.sha256(table).hexdigest()}
    (folder / "uci-7.json").write_text(json.dumps(record))
    server.serve_uci(7, MACHINES, MACHINE_ROLES)
    server.fail("/uci?id=7", 502, times=clients.TRIES)
    for offline in (True, False):
        names, warnings = features(7, offline)
        assert "cause" in names and "roles of its columns are unknown" in warnings
        assert bool(server.hits) != offline
    for offline in (False, True):
        assert features(7, offline, target="failed") == ({"heat"}, "")


@pytest.mark.parametrize(
    ("path", "fault", "reason", "tries"),
    [
        (METADATA, 502, "HTTP 502", 3),
        (CSV, 404, "HTTP 404", 1),
        (METADATA, "html", "not JSON", 3),
        (METADATA, "cut", "cut off", 3),
        (METADATA, "hang up", "connection failed", 3),
        (METADATA, "stall", "silent", None),
        (CSV, 502, "HTTP 502", 3),
        (CSV, "html", "Error reading data", 1),
        (CSV, "cut", "cut off", 3),
        (CSV, "stall midway", "silent", None),
    ],
)
def test_uci_failures(server, monkeypatch, path, fault, reason, tries):
    spoil(server, monkeypatch, path, fault)
    with pytest.raises(UnavailableError, match=f"(?s){reason}.*--data FILE"):
        fetch_uci(900)
    assert server.hits[path] == tries if tries else server.hits[path] <= 3
    assert not cached()
    assert socket.getdefaulttimeout() is None


@pytest.mark.parametrize(
    ("path", "fault", "reason"),
    [
        (DESCRIPTION, 502, "HTTP 502"),
        (DESCRIPTION, "html", "not JSON"),
        (DESCRIPTION, "cut", "not JSON"),
        (DESCRIPTION, "stall", "silent"),
        (ARFF, 502, "HTTP 502"),
        (ARFF, "cut", "cut off"),
        (ARFF, "stall midway", "silent"),
    ],
)
def test_openml_failures(server, small_sick, monkeypatch, path, fault, reason):
    server.serve_openml(38, small_sick)
    spoil(server, monkeypatch, path, fault)
    with pytest.raises(UnavailableError, match=f"(?s){reason}.*fetch sick --from FILE"):
        load_panel("sick")
    assert server.hits[path] <= 8
    assert not cached()


def test_passing_failures_are_retried(server, small_sick):
    server.serve_openml(38, small_sick)
    for path, fault in ((METADATA, 502), (CSV, "cut"), (DESCRIPTION, 502), (ARFF, "cut")):
        server.fail(path, fault, times=1)
    assert len(fetch_uci(900).frame) == 4
    assert len(load_panel("sick").table.labels) == 5


def test_the_advice_on_a_refused_certificate_works(server, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "proxy.pem")
    monkeypatch.setattr("urllib.request._opener", None)  # it would keep an earlier test's trust
    with Repository(tls) as proxy:
        proxy.serve_uci(900, FLOWERS, ROLES)
        monkeypatch.setattr("ucimlrepo.fetch.API_BASE_URL", f"{proxy.url}/uci")
        with pytest.raises(UnavailableError, match="certificate.*SSL_CERT_FILE"):
            fetch_uci(900)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "proxy.pem"))
        assert len(fetch_uci(900).frame) == 4


def test_tables_that_uci_cannot_give(server):
    server.serve_uci(901, None)
    server.serve_json("/uci?id=902", {"status": 404, "message": "No such\x1b[2J dataset"})
    server.serve_uci(903, "age,class\n1,1,3\n2,1,2\n")
    reasons = {901: "not as a table to import", 902: "no dataset 902.*No such", 903: "fewer names"}
    for id, reason in (reasons | {904: "no dataset 904"}).items():
        with pytest.raises(UnavailableError, match=reason) as caught:
            fetch_uci(id)
        assert "\x1b" not in str(caught.value)
        assert "again" not in str(caught.value)
        assert server.hits[f"/uci?id={id}"] == 1
    with pytest.raises(UsageError, match="built-in lymphography"):
        fetch_uci(63)
    assert not cached()


@pytest.mark.parametrize("name", ["uci-900.csv", "uci-900.json"])
def test_a_damaged_cache_entry_is_replaced(server, name):
    frame = fetch_uci(900).frame
    cached()[name].write_bytes(cached()[name].read_bytes()[:-8])
    with pytest.raises(UnavailableError, match="offline"):
        fetch_uci(900, offline=True)
    pd.testing.assert_frame_equal(fetch_uci(900).frame, frame)


def test_an_interrupted_write_leaves_nothing(server, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch_uci(900)
    assert not cached()


def test_an_unwritable_cache(server, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GDCURVE_DATA", str(tmp_path / "file" / "cache"))
    with pytest.raises(GdcurveError, match="Set GDCURVE_DATA"):
        fetch_uci(900)


@pytest.mark.parametrize("flags", [["--offline"], []])
def test_offline_opens_no_connection(server, monkeypatch, flags):
    if not flags:
        monkeypatch.setenv("GDCURVE_OFFLINE", "1")
    assert "not checked" in command("pima", *flags)
    for name in ("sick", "uci:900"):
        with pytest.raises(UnavailableError, match="offline"):
            command(name, *flags)
    assert not server.hits


def test_adult_as_uci_spells_it(server):
    adult = shuffled_snapshot("adult")
    adult.loc[adult.index > 32560, "income"] += "."
    adult.iloc[:20000] = adult.iloc[:20000].fillna("?")
    server.serve_uci(2, adult.to_csv(index=False), {"income": "Target"})
    assert command("adult") == "adult: UCI 2 matches the snapshot.\n"
    frame = fetch_uci(2).frame
    assert set(frame["income"]) == {"<=50K", ">50K"}
    assert frame["workclass"].isna().sum() == 2799


def test_other_layouts_match_the_snapshot(server):
    liver = shuffled_snapshot("liver").to_csv(index=False, float_format="%.1f")
    server.serve_uci(60, liver, {"drinks": "Target", "selector": "Other"})
    voting = shuffled_snapshot("voting").set_index("Class").set_axis(range(16), axis=1)
    server.serve_uci(105, voting.to_csv())
    promoters = shuffled_snapshot("promoters").rename(columns=lambda name: name.replace("V", "p"))
    promoters.insert(1, "instance", [f"gene{row}" for row in promoters.index])
    server.serve_openml(164, promoters)
    boston = shuffled_snapshot("boston").rename(columns=str.upper)
    server.serve_openml(531, boston, nominal=["CHAS", "RAD"])
    for name in ("liver", "voting", "promoters", "boston"):
        assert "matches the snapshot" in command(name)
    assert not cached()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda table: table.replace("10-14", "14-Oct"), "tumor-size has '14-Oct' in 28 rows"),
        (lambda table: table.iloc[1:], "285 rows under its header, not 286"),
        (lambda table: table.iloc[:, 1:], "9 columns, not 10"),
        (lambda table: table.assign(Class=table["Class"].to_numpy()[::-1]), "other combinations"),
    ],
)
def test_a_damaged_live_copy_is_refused(server, damage, reason):
    server.serve_openml(13, damage(shuffled_snapshot("breast-cancer")), nominal=["deg-malig"])
    with pytest.raises(GdcurveError, match=reason):
        command("breast-cancer")


def test_a_built_in_table_is_checked_under_its_uci_name_too(server):
    server.serve_uci(60, shuffled_snapshot("liver").iloc[:300].to_csv(index=False))
    with pytest.raises(UnavailableError, match="300 rows"):
        fetch_uci(60)
    assert not cached()


def test_fetching_all_goes_on_after_a_failure(server):
    server.serve_uci(105, shuffled_snapshot("voting").to_csv(index=False))
    result = CliRunner().invoke(fetch, ["all"])
    assert "voting: UCI 105 matches" in result.stdout
    assert "Could not confirm pima" in result.stderr
    assert "sick" in str(result.exception) and "voting" not in str(result.exception)


def test_sick_is_cached_in_canonical_form(server, small_sick):
    assert "to fetch" in CliRunner().invoke(datasets).stdout
    server.serve_openml(38, small_sick)
    command("sick")
    assert cached()["sick.csv"].read_bytes() == SMALL_SICK
    assert "cached" in CliRunner().invoke(datasets).stdout
    cached()["sick.csv"].write_bytes(SMALL_SICK.replace(b"M", b"F"))
    with pytest.raises(UnavailableError):
        load_panel("sick", offline=True)


def test_a_wrong_copy_of_sick_never_replaces_a_right_one(server, small_sick, tmp_path):
    wrong = small_sick.replace(23, 24)
    server.serve_openml(38, wrong)
    with pytest.raises(UnavailableError, match="digest"):
        command("sick")
    (tmp_path / "right.arff").write_text(as_arff(small_sick))
    wrong.to_csv(tmp_path / "wrong.csv", index=False)
    command("sick", "--from", tmp_path / "right.arff")
    with pytest.raises(GdcurveError, match="not the sick table"):
        command("sick", "--from", tmp_path / "wrong.csv")
    assert cached()["sick.csv"].read_bytes() == SMALL_SICK


def test_the_real_sick_is_the_same_by_every_route(server, real_files, tmp_path):
    from gdcurve.reading.formats.files import read_frame

    frame = read_frame(real_files / "sick.arff").sample(frac=1, random_state=1)
    frame = frame.rename(columns=lambda name: name.replace(" ", "_")).astype({"TBG": float})
    server.serve_openml(38, frame)
    frame.to_csv(tmp_path / "sick.csv")
    prints = set()
    for route in (["--from", real_files / "sick.arff"], ["--from", tmp_path / "sick.csv"], []):
        command("sick", *route)
        table = load_panel("sick", offline=True).table
        prints.add((table.fingerprint(), table.categorical_names, table.classes))
        cached()["sick.csv"].unlink()
    assert len(prints) == 1
    assert table.codes.shape == (3772, 21)
    assert (table.labels == table.positive).sum() == 231


def test_lenses_as_ucimlrepo_returns_it_is_refused(real_files):
    with pytest.raises(GdcurveError, match="not the lenses table"):
        command("lenses", "--from", real_files / "lenses-as-ucimlrepo-returns-it.csv")


def test_a_file_is_checked_against_a_snapshot():
    assert "matches" in command("lenses", "--from", SOURCES["lenses"].snapshot)
    assert not cached()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sik"], "Did you mean 'sick'"),
        (["uci:iris"], "as in uci:53"),
        (["uci:0"], "as in uci:53"),
        (["uci:53", "--from", "iris.csv"], "--data FILE"),
        (["all", "--from", "sick.arff"], "one table"),
    ],
)
def test_wrong_usage(arguments, message):
    with pytest.raises(UsageError, match=message):
        command(*arguments)
