"""`gdcurve simulate`: its settings, its folder and its refusals."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from scipy import stats

from gdcurve import load
from gdcurve.cli import main
from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.settings.simulation import build_settings
from gdcurve.simulation import simulate
from gdcurve.simulation.populations import members_of

ROOT = Path(__file__).parents[2]
SMALL = ["--sizes", "2,20", "--repeats", "5", "--jobs", "1"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gdcurve(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def config(text):
    Path("study.toml").write_text(text)
    return Path("study.toml")


def test_flags_alone_give_a_curve_that_can_be_redrawn():
    done = gdcurve("simulate", "--features", "4", "--separation", "2", *SMALL)
    folder = Path("results/simulation")
    assert done.exit_code == 0
    assert f"{stats.norm.cdf(-1):.3f}" in done.stdout
    curve = pd.read_csv(folder / "curve.csv")
    assert ",".join(curve.columns[:8]) == "dataset,model,m,repeats,error,std,se,separable"
    assert len(curve) == 4
    assert (curve.error > stats.norm.cdf(-1)).all()
    assert json.loads((folder / "simulation.json").read_text())["format"] == 4
    assert str(load(folder)) in done.stdout
    assert not list(folder.rglob("*.npz"))

    picture = imread(folder / "curve.png")
    (folder / "curve.png").unlink()
    assert gdcurve("plot", str(folder)).exit_code == 0
    assert abs(imread(folder / "curve.png") - picture).max() < 0.02  # CSVs hold seven digits

    (folder / "asymptotes.csv").unlink()
    damaged = gdcurve("plot", str(folder))
    assert damaged.exit_code == 1
    assert "asymptotes.csv" in damaged.stderr

    gdcurve(
        "simulate", "--config", str(config('study = "efficiency"')), "--out", str(folder), *SMALL
    )
    assert set(load(folder).tables) == {"asymptotes", "curve", "efficiency"}
    assert not (folder / "curve.png").exists()


@pytest.mark.parametrize(
    ("text", "figure"),
    [
        ('study = "scaling"\nfeatures = 1\ntolerance = 0.001\nname = "a$^$"', "theorem4"),
        ('study = "efficiency"\nfamily = "bernoulli"\nfeatures = 1', "efficiency"),
    ],
)
def test_a_study_with_nothing_to_show_still_ends_quietly(text, figure):
    sizes = ["--sizes", "2", "--repeats", "1", "--jobs", "1"]
    done = gdcurve("simulate", "--config", str(config(text)), "--quiet", *sizes)
    assert (done.exit_code, done.output) == (0, "")
    assert Path(f"results/study/{figure}.png").is_file()


def test_results_do_not_depend_on_the_workers_but_do_on_the_seed():
    options = {"family": "bernoulli", "features": 6, "sizes": [3, 9], "repeats": 300}
    one, two, other = (
        simulate(jobs=jobs, seed=seed, **options).tables["curve"]
        for jobs, seed in [(1, 0), (2, 0), (1, 1)]
    )
    assert one.equals(two)
    assert (one.error != other.error).all()
    assert not list(Path().iterdir())


def test_an_interrupted_simulation_resumes():
    class Interrupting(Progress):
        def rename(self, name):
            if name.endswith("n3"):
                raise KeyboardInterrupt

    class Listening(Progress, list):
        note = list.append

    options = {"features": [2, 3], "sizes": [4], "repeats": 5, "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        simulate(out="out", progress=Interrupting(), **options)
    resumed = simulate(out="out", progress=(notes := Listening()), **options)
    assert "resuming" in notes[0]
    assert resumed.tables["curve"].equals(simulate(**options).tables["curve"])


def test_flags_beat_a_family_which_beats_the_top_of_the_config():
    path = config(
        'features = 4\nshift = 1\n[[families]]\nname = "a"\n'
        '[[families]]\nname = "b"\nfeatures = 6\nseparation = 2\ncorrelation = 0.4'
    )
    a, b = (member.population for member in members_of(build_settings(path, {})))
    assert (a.features, a.shift, b.features, b.separation) == pytest.approx((4, 1, 6, 2))
    flagged = members_of(build_settings(path, {"features": "9", "separation": "5"}))
    assert [(m.population.features, round(m.population.separation, 9)) for m in flagged] == [
        (9, 5)
    ] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('family = "gausian"', "Did you mean 'gaussian'"),
        ("corelation = 0.2", "Did you mean 'correlation'"),
        ("correlation = 1", "for correlation"),
        ("features = 0", "for features"),
        ("sizes = [1]", "for sizes"),
        ("sizes = [1_000_000_000]", "use sizes up to"),
        ("shift = 1\nseparation = 1", "only one"),
        ('name = "=1+1"', "with a letter"),
        ("families = 3", "must be a list"),
        ("[[families]]\n[[families]]", "listed twice"),
        ('datasets = ["pima"]', "gdcurve run"),
        ('scheduler = "somewhere"', "unsupported"),
        ('study = "efficiency"\nmodels = ["lda"]', "two models"),
        ('study = "scaling"\nshift = [1, 2]', "one distance"),
        ('study = "scaling"\nmodels = ["knn"]', "exact asymptote"),
    ],
)
def test_a_wrong_config_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        simulate(config(text))


@pytest.mark.parametrize("name", ["scaling", "efron"])
def test_the_committed_results_are_of_the_committed_config(name):
    record = json.loads((ROOT / "results" / name / "simulation.json").read_text())
    settings = build_settings(ROOT / "configs" / f"{name}.toml", {})
    assert record["settings"] == settings.model_dump(mode="json")
