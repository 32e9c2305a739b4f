"""gdcurve changes only what it wrote, and a folder never contradicts itself."""

import errno
import hashlib
import json
import os
import random
import shutil
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.cli import main
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.progress import SILENT
from gdcurve.publishing import compare, comparison, drawings, redraw, transaction
from gdcurve.results.folder import safe_name

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"
QUICK = "--repeats 2 --sizes 4,6 --models naive-bayes --jobs 1 --out out"
OUT = Path("out")


def sketch(*datasets):
    """Stands for a drawing, and tells which results it shows."""
    return json.dumps({d.name: d.record["settings"]["seed"] for d in datasets}).encode()


@pytest.fixture(autouse=True)
def quick_drawings_in_an_empty_folder(tmp_path, monkeypatch):
    def draw_dataset(dataset, overlay):
        return dict.fromkeys(["curve.png", "curve.pdf", "report.html"], sketch(dataset))

    def draw_grid(run, stem, overlay=False, view=""):
        return dict.fromkeys([f"{stem}.png", f"{stem}.pdf"], sketch(*run.datasets))

    monkeypatch.setattr(drawings, "draw_dataset", draw_dataset)
    monkeypatch.setattr(drawings, "draw_grid", draw_grid)
    monkeypatch.setattr(drawings, "draw_overview", draw_grid)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    Path("both.toml").write_text('datasets = ["lenses", "liver"]')


def gd(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert status is None or result.exit_code == status, result.output
    return result


@cache
def computed(seed, config=None, dataset=None):
    """A result to save many times. Its seed shows in its repeats, and seed 1 has a forecast."""
    options = {"seed": seed, "repeats": 2 + seed, "forecast": 50 if seed == 1 else None}
    options |= {"sizes": [4, 6], "models": "naive-bayes", "jobs": 1}
    return gdcurve.run(config=config, dataset=dataset, **options)


def snapshot(root=OUT):
    files = [path for path in root.rglob("*") if path.is_file()]
    return {p: p.read_bytes() for p in files if not {".gdcurve", ".history"} & set(p.parts)}


def write(path, text="the user's"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


class Killed(BaseException):
    pass


@contextmanager
def failing(step, kind):
    """Break the move of that number. After a kill nothing more moves, so nothing is undone."""
    move, count = transaction._move, iter(range(1000))

    def broken(source, target):
        number = next(count)
        if number >= step and kind is Killed:
            raise Killed
        if number == step:
            raise kind(errno.EIO, "injected")
        move(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transaction, "_move", broken)
        yield


def check_consistent_or_incomplete():
    """Every file in the folder shows the results that `load` gives."""
    try:
        result = gdcurve.load(OUT)
    except gdcurve.GdcurveError as error:
        assert "incomplete" in str(error)
        return False
    seeds = {dataset.name: dataset.record["settings"]["seed"] for dataset in result.datasets}
    for dataset in result.datasets:
        seed, splits = seeds[dataset.name], dataset.splits.groupby("m")["error"].mean()
        assert set(dataset.curve["repeats"]) == {2 + seed}
        assert dataset.curve["error"].tolist() == pytest.approx(splits.tolist())
        assert (OUT / dataset.name / "forecast.csv").exists() == (seed == 1)
    for picture in (*OUT.glob("[!.]*/curve.p??"), *OUT.glob("[bcl]*.p??")):
        assert json.loads(picture.read_bytes()).items() <= seeds.items(), picture
    if (OUT / "curves.csv").exists():
        joined = pd.read_csv(OUT / "curves.csv")
        assert (joined["repeats"] == 2 + joined["dataset"].map(seeds)).all()
    if (OUT / "comparison.csv").exists():
        stored = (OUT / "comparison.csv").read_bytes()
        names = pd.read_csv(OUT / "comparison.csv")["dataset"][:-1]
        assert COMPARED[stored].items() <= seeds.items() and set(names) <= set(seeds)
    return True


COMPARED = {}  # the seeds behind each comparison.csv


@pytest.mark.parametrize("seed", range(2))
def test_random_sequences_of_commands_and_failures(seed, monkeypatch):
    def noting(out, new, progress, replace_results=comparison.replace_results):
        [files] = new.values()
        COMPARED[files["comparison.csv"]] = json.loads(files["comparison.png"])
        return replace_results(out, new, progress)

    monkeypatch.setattr(comparison, "replace_results", noting)
    theirs = ["out/notes.csv", "out/lenses/photo.png", "out/own/curve.csv", "../far/curve.png"]
    for path in theirs:
        write(path)
    (OUT / "lenses/shortcut").symlink_to(Path("../far").resolve())
    (OUT / "pointer.png").symlink_to(Path("../far/curve.png").resolve())
    gd(f"run --config both.toml {QUICK}")
    rng, outcomes = random.Random(seed), set()
    runs = [("both.toml", None), ("both.toml", "liver"), (None, ("lenses", "liver"))]
    for _ in range(30):
        result = computed(rng.randrange(3), *rng.choice([*runs, (None, "lenses")]))
        save = partial(result.save, OUT)
        action = rng.choice(
            [save, save, partial(compare, OUT, SILENT), partial(redraw, OUT, SILENT)]
        )
        kind, before = rng.choice([Killed, OSError, None, None]), snapshot()
        try:
            with failing(rng.randrange(20), kind) if kind else nullcontext():
                action()
        except Killed:
            pass
        except gdcurve.GdcurveError as error:
            assert "in the way" not in str(error) and snapshot() == before
        outcomes.add(check_consistent_or_incomplete())
        assert {Path(path).read_text() for path in theirs} == {"the user's"}
        assert (OUT / "pointer.png").is_symlink() and len(list(Path("../far").iterdir())) == 1
    gd(f"run --config both.toml {QUICK}")
    assert check_consistent_or_incomplete() and True in outcomes


def test_a_kill_at_any_step_is_seen_and_saving_again_mends_it():
    gd(f"run --config both.toml {QUICK} --seed 1 --repeats 3 --forecast 50")
    shutil.copytree(OUT, "earlier")
    lenses, outcomes = computed(0, dataset="lenses"), []
    for step in range(1, 100):
        shutil.rmtree(OUT)
        shutil.copytree("earlier", OUT)
        try:
            with failing(step, Killed):
                lenses.save(OUT)
            break
        except Killed:
            outcomes.append(check_consistent_or_incomplete())
        lenses.save(OUT)
        assert check_consistent_or_incomplete()
    assert outcomes.count(False) > 10


def test_the_command_mends_a_folder_that_a_kill_left_incomplete():
    with pytest.raises(Killed), failing(3, Killed):
        gd(f"run --dataset lenses {QUICK}")
    assert not check_consistent_or_incomplete()
    gd(f"run --dataset lenses {QUICK}")
    assert check_consistent_or_incomplete()


@pytest.mark.parametrize("step", [1, 2])
def test_a_comparison_that_was_killed_can_be_made_again(step):
    computed(0, dataset="lenses").save(OUT)
    with pytest.raises(Killed), failing(step, Killed):
        gd("compare out")
    gd("compare out")
    assert len(list(OUT.glob("comparison.*"))) == 3


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("out/lenses/curve.png", "--dataset lenses"),
        ("out/lenses/run.json", "--dataset lenses"),
        ("out/lenses", "--dataset lenses"),
        ("out/both.png", "--config both.toml"),
        ("out/curves.csv", "--config both.toml"),
        ("out/both.group.json", "--config both.toml"),
    ],
)
def test_a_users_file_in_the_way_stops_the_run_before_any_work(path, line, monkeypatch):
    monkeypatch.setattr(NaiveBayes, "fit", lambda *_: pytest.fail("work started"))
    write(path)
    assert str(Path(path)) in gd(f"run {line} {QUICK}", status=2).stderr
    assert snapshot() == {Path(path): b"the user's"}


@pytest.mark.parametrize("name", ["comparison.csv", "comparison.png"])
def test_a_comparison_replaces_only_its_own_files(name):
    gd(f"run --dataset lenses {QUICK}")
    write(OUT / name)
    assert name in gd("compare out", status=2).stderr
    gd(f"run --dataset lenses {QUICK} --seed 1")
    assert (OUT / name).read_text() == "the user's"


def test_a_run_does_not_replace_its_own_input():
    frame = pd.read_csv(EXAMPLE)
    gdcurve.run(frame, "Churn", name="curve", sizes=[9], repeats=2, models="lda", out=OUT)
    shutil.copy(EXAMPLE, OUT / "curve/curve.csv")
    refusal = gd(f"run --data out/curve/curve.csv --target Churn {QUICK}", status=2)
    assert "replace the input" in refusal.stderr
    assert (OUT / "curve/curve.csv").read_bytes() == EXAMPLE.read_bytes()


@pytest.mark.parametrize("command", ["plot out", "compare out", f"run --dataset lenses {QUICK}"])
@pytest.mark.parametrize(
    ("link", "end"),
    [(".gdcurve", ""), (".history", ""), (".gdcurve/lock", "staged/a"), (".gdcurve/staged", "")],
)
def test_a_link_in_the_hidden_folders_is_not_followed(command, link, end):
    gd(f"run --dataset lenses {QUICK} --seed 1")
    write("far/staged/a")
    shutil.rmtree(OUT / ".gdcurve")
    (OUT / link).parent.mkdir(exist_ok=True)
    (OUT / link).symlink_to(Path("far", end).resolve())
    assert "is a link" in gd(command, status=2).stderr
    assert snapshot(Path("far")) == {Path("far/staged/a"): b"the user's"}


def test_a_linked_dataset_or_picture_is_left_alone():
    gd(f"run --config both.toml {QUICK}")
    (OUT / "liver").rename("far")
    (OUT / "liver").symlink_to(Path("far").resolve())
    write("far/curve.png")
    gd("plot out")
    gd(f"run --dataset liver {QUICK}", status=2)
    (OUT / "lenses/curve.png").unlink()
    (OUT / "lenses/curve.png").symlink_to(Path("far/curve.png").resolve())
    gd("plot out", status=2)
    assert Path("far/curve.png").read_text() == "the user's"


def test_a_record_cannot_claim_other_files():
    gd(f"run --dataset lenses {QUICK}")
    record = json.loads((OUT / "lenses/run.json").read_text())
    record["files"] |= {"../../thesis.tex": "", "notes.txt": ""}
    write(OUT / "lenses/run.json", json.dumps(record))
    write("thesis.tex")
    write(OUT / "lenses/notes.txt")
    gd(f"run --dataset lenses {QUICK} --seed 1")
    assert Path("thesis.tex").exists() and (OUT / "lenses/notes.txt").exists()


def test_plot_writes_nothing_outside_the_folder_that_it_is_given():
    gd(f"run --dataset lenses {QUICK}")
    shutil.copytree(OUT / "lenses", "received/lenses")
    gd("plot received/lenses")
    assert os.listdir("received") == ["lenses"]  # noqa: PTH208


def test_a_config_cannot_choose_a_far_folder():
    write("far.toml", 'out = "../elsewhere"\ndatasets = ["lenses"]')
    assert "--out" in gd("run --config far.toml", status=2).stderr
    gd(f"run --config far.toml {QUICK}")
    assert not Path("../elsewhere").exists()


def test_one_dataset_of_a_config_is_run_again_and_the_others_stay_in_its_files():
    gd(f"run --config both.toml {QUICK}")
    gd("compare out")
    done = gd(f"run --config both.toml --dataset lenses {QUICK} --seed 2 --repeats 4")
    curves = pd.read_csv(OUT / "curves.csv").groupby("dataset", sort=False)["repeats"].first()
    assert curves.to_dict() == {"lenses": 4, "liver": 2}
    assert json.loads((OUT / "both.png").read_bytes()) == {"lenses": 2, "liver": 0}
    assert "comparison.csv" in done.stderr and not list(OUT.glob("comparison.*"))


def test_files_go_when_their_results_change_and_only_then():
    gd(f"run --config both.toml {QUICK}")
    gd("compare out")
    before = snapshot()
    gd(f"run --config both.toml {QUICK}")
    gd(f"run --dataset voting {QUICK}")
    assert before.items() <= snapshot().items() and not (OUT / ".history").exists()
    gd(f"run --config both.toml {QUICK} --sizes paper")
    assert (OUT / "both.png").exists() and not (OUT / "both-excess.png").exists()


@pytest.mark.parametrize("name", ["curve.csv", "summary.csv", "splits.csv.gz", "run.json"])
@pytest.mark.parametrize("damage", ["empty", "cut", "binary", "letters"])
def test_damage_is_named_and_a_new_run_mends_it(name, damage):
    gd(f"run --dataset lenses {QUICK}")
    path = OUT / "lenses" / name
    whole = path.read_bytes()
    noise = hashlib.sha512(b"").digest()
    spoilt = {"cut": whole[:-30], "binary": noise, "letters": whole[:20] + b"x" * 9 + whole[29:]}
    path.write_bytes(spoilt.get(damage, b""))
    with pytest.raises(gdcurve.GdcurveError, match=name):
        gdcurve.load(OUT)
    assert name in gd("plot out", status=None).stderr
    gd(f"run --dataset lenses {QUICK}")
    assert path.read_bytes() == whole


def test_tables_of_another_run_are_refused_but_windows_line_ends_are_not():
    gd(f"run --dataset lenses {QUICK} --seed 1")
    curve = OUT / "lenses/curve.csv"
    other = curve.read_bytes()
    gd(f"run --dataset lenses {QUICK}")
    curve.write_bytes(curve.read_bytes().replace(b"\n", b"\r\n"))
    assert len(gdcurve.load(OUT).curve) == 2
    curve.write_bytes(other)
    with pytest.raises(gdcurve.GdcurveError, match="curve.csv"):
        gdcurve.load(OUT)


def test_a_file_that_is_open_in_excel_is_named_and_nothing_changes(monkeypatch):
    def replace(source, target, replace=Path.replace):
        if Path(target).name == "summary.csv":
            raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))
        return replace(source, target)

    gd(f"run --config both.toml {QUICK}")
    before = snapshot()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        message = gd(f"run --config both.toml {QUICK} --seed 1", status=1).stderr
    assert "summary.csv" in message and "Close" in message
    assert snapshot() == before and not list(OUT.glob(".history/2*"))
    assert "100% already done" in gd(f"run --config both.toml {QUICK} --seed 1").stderr


def test_different_names_get_different_folders_that_windows_accepts():
    names = ["x" * 60 + "a", "x" * 60 + "b", "a:b", "a?b", "a_b", "..", "a.", "a ", "🙂" * 99, ""]
    names += ["CON", "nul.tar", "Com1", "aux .x"]
    parts = [safe_name(name) for name in names]
    assert len(set(parts)) == len(names)
    for part in parts:
        assert part.partition(".")[0].strip().upper() not in {"CON", "NUL", "COM1", "AUX", ""}
        assert not set(part) & set('\\/:*?"<>|') and part == part.rstrip(". ")
        assert len(f"{part}-excess.png".encode()) <= 255
    assert [safe_name(name) for name in ("pima", "console", "数据")] == ["pima", "console", "数据"]


def test_runs_and_simulations_do_not_share_a_folder():
    gd(f"run --dataset lenses {QUICK}")
    for out in "out", "out/lenses":
        assert "a run" in gd(f"simulate {QUICK} --out {out}", status=2).stderr
    gd(f"simulate {QUICK} --out out/simulation")
    assert "simulation" in gd(f"run --dataset lenses {QUICK} --out out/simulation", status=2).stderr
    assert len(gdcurve.load(OUT).datasets) == 1
