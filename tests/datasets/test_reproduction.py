"""Our curves against the published ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression
from tables import draw, random_table, source_of

import gdcurve
from gdcurve.analysis.paper import gaps_to_paper
from gdcurve.cli import main
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.published import published_curves
from gdcurve.models.logistic import Logistic

AS_PLOTTED = Path(__file__).parents[2] / "configs" / "figure1-as-plotted.toml"
KINDS = {"naive-bayes": "generative", "logistic": "discriminative"}


def mean_gaps(result):
    return gaps_to_paper(result.curve, result.datasets[0].kinds)["mean_gap"].tolist()[:-1]


@pytest.mark.parametrize("name", ["optdigits-0-1", "pima", "lymphography", "adult-discrete"])
def test_as_plotted_curves_lie_on_the_published_ones(name):
    sizes = PANELS[name].paper_sizes[:5]
    assert max(mean_gaps(gdcurve.run(config=AS_PLOTTED, dataset=name, sizes=sizes))) < 0.01


def test_the_default_curves_need_the_sampler_and_the_shared_variance():
    """Each default model is near the paper, where its usual substitute is far from it."""
    models = ["naive-bayes", "logistic", "naive-bayes:variance=class", "logistic-l2:C=1e6"]
    result = gdcurve.run("optdigits-2-3", sizes=[2, 10, 18, 26], models=models, repeats=400)
    shared, sampled, per_class, optimised = mean_gaps(result)
    assert max(shared, sampled) < 0.01
    assert min(per_class, optimised) > 0.015


@pytest.mark.parametrize("classes", [2, 3])
def test_plain_newton_without_first_levels_finds_the_maximum_likelihood(classes):
    batch, _, seeds = draw(source_of(random_table(500, 2, (3, 4), classes, signal=0.3)), 400, 2)
    fit = Logistic(ridge=False, drop_first=True).fit(batch, seeds)
    firsts = [3, 6]
    assert not fit.weights[..., firsts].any()
    for design, labels, weights in zip(batch.design(), batch.labels, fit.weights, strict=True):
        reference = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10, max_iter=1000)
        reference.fit(np.delete(design, firsts, axis=1), labels)
        assert np.delete(weights, firsts, axis=1) == pytest.approx(reference.coef_, abs=0.005)


def test_gaps_of_known_shifts():
    curve = published_curves().query("dataset == 'pima'").drop(columns="kind")
    curve = curve.assign(repeats=1000, std=0.05)
    curve.loc[curve["model"] == "logistic", "error"] += 0.02
    curve.loc[(curve["model"] == "naive-bayes") & (curve["m"] == 11), "error"] -= 0.1
    gaps = gaps_to_paper(curve, KINDS)
    assert gaps["mean_gap"].tolist() == pytest.approx([0.02, 0.005, 0.0125])
    assert gaps.loc[1, ["largest_gap", "m_largest_gap"]].tolist() == pytest.approx([0.1, 11])
    assert gaps["same_ends_lower"].tolist()[:2] == [False, False]
    two_runs = np.random.default_rng(0).normal(0, 0.05 / 1000**0.5, (2, 100_000))
    assert gaps["noise_floor"][2] == pytest.approx(np.abs(np.subtract(*two_runs)).mean(), rel=0.01)


def test_compare_matches_models_by_kind(tmp_path):
    gdcurve.run("liver", models="lda,logistic-l2,hybrid", repeats=5, sizes=[5, 6, 8], out=tmp_path)
    result = CliRunner().invoke(main, ["compare", str(tmp_path)], catch_exceptions=False)
    assert "over 4 points" in result.stdout
    gaps = pd.read_csv(tmp_path / "comparison.csv").dropna(subset="model")
    assert gaps.set_index("model")["published_model"].to_dict() == {
        "lda": "naive-bayes",
        "logistic-l2": "logistic",
    }
    assert (tmp_path / "comparison.png").stat().st_size > 10_000


def test_the_published_points_are_on_the_catalogues_sizes():
    points = published_curves()
    assert len(points) == 654
    for (name, _), curve in points.groupby(["dataset", "model"]):
        assert tuple(curve["m"]) == PANELS[name].paper_sizes
