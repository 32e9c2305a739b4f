"""scikit-learn's classifiers as models, and the text that names a model."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from model_tools import batch_of, blobs, scores_of
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils import all_estimators

import gdcurve
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.models.registry import build_model
from gdcurve.models.sklearn.adapter import LINEAR
from gdcurve.models.sklearn.standard import Knn


class Spy(ClassifierMixin, BaseEstimator):
    """Notes the labels that it was fitted to, and predicts against its own probabilities."""

    seen = []

    def fit(self, features, labels):
        self.seen.append(labels)
        return self

    def predict_proba(self, features):
        return softmax(features[:, :2], axis=1)

    def predict(self, features):
        return features[:, :2].argmin(axis=1)


def fitted_scores(spec, classes=2, seed=0, probabilities=False):
    features, codes, labels = blobs(classes, 3, (), 60, spread=0.5)
    batch = batch_of(features, codes, labels, probabilities)
    return scores_of(spec, batch, features[::-1] * 0.9, codes, seed)


def fitted_directly(estimator, classes):
    features, _, labels = blobs(classes, 3, (), 60, spread=0.5)
    order = np.random.default_rng(0).permutation(60)
    return clone(estimator).fit(features[order], labels[order]), features[::-1] * 0.9


OTHERS = ["NearestCentroid", "SVC", "GaussianNB", "KNeighborsClassifier", "DummyClassifier"]
NESTED = [
    make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")),
    BaggingClassifier(RidgeClassifier(), 5, max_samples=0.3, random_state=0),
    VotingClassifier([("a", GaussianNB()), ("b", SVC())]),
    RandomForestClassifier(3, random_state=0),
]
CLASSES = dict(all_estimators("classifier"))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", [*sorted(LINEAR), *OTHERS, *NESTED], ids=str)
@pytest.mark.filterwarnings("ignore:::sklearn")  # of the direct fit
def test_predictions_are_scikit_learns(estimator, classes):
    if isinstance(estimator, str):
        estimator = CLASSES[estimator]()
        if hasattr(estimator, "random_state"):
            estimator.random_state = 0
    direct, new = fitted_directly(estimator, classes)
    assert (fitted_scores(estimator, classes).argmax(axis=1) == direct.predict(new)).all()


def test_a_moved_threshold_decides_and_the_ranking_is_kept():
    estimator = FixedThresholdClassifier(LogisticRegression(), threshold=0.8)
    direct, new = fitted_directly(estimator, 2)
    lead = np.diff(fitted_scores(estimator))[:, 0]
    assert ((lead > 0) == direct.predict(new)).all()
    assert (lead.argsort() == direct.decision_function(new).argsort()).all()


def test_a_users_class_gets_shuffled_rows_and_the_last_word():
    found = fitted_scores(Spy()).argmax(axis=1)
    assert (np.diff(Spy.seen[-1]) < 0).sum() > 5
    direct, new = fitted_directly(Spy(), 2)
    assert (found == direct.predict(new)).all()


@pytest.mark.parametrize("estimator", [LogisticRegression(), GaussianNB()])
def test_probabilities_are_scikit_learns(estimator):
    direct, new = fitted_directly(estimator, 3)
    found = softmax(fitted_scores(estimator, 3, probabilities=True), axis=1)
    assert found == pytest.approx(direct.predict_proba(new))


def test_the_users_object_and_the_global_generator_are_left_alone():
    pipeline = make_pipeline(StandardScaler(), ExtraTreeClassifier())
    before = np.random.get_state()[1:3]  # noqa: NPY002
    first = fitted_scores(pipeline)
    assert (fitted_scores(pipeline) == first).all()
    assert (fitted_scores(pipeline, seed=1) != first).any()
    assert pipeline[1].random_state is None and not hasattr(pipeline[0], "mean_")
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_shuffling_splitter_is_seeded_too():
    grid = {"max_depth": [1, 2, 3, 4, 5]}
    search = GridSearchCV(DecisionTreeClassifier(), grid, cv=KFold(2, shuffle=True))
    first, *others = (fitted_scores(search) for _ in range(4))
    assert all((other == first).all() for other in others)


def test_a_convergence_warning_does_not_escape():
    assert np.isfinite(fitted_scores(LogisticRegression(max_iter=1))).all()


def test_a_failed_fit_stops_the_run_and_names_the_size():
    with pytest.raises(
        GdcurveError, match=r"failed at m = 3\. ValueError: .*n_neighbors.*--features"
    ):
        models = "sklearn.neighbors.KNeighborsClassifier"
        gdcurve.run("pima", models=models, sizes=[3], repeats=2, jobs=1)


def test_a_lambda_reaches_worker_processes_and_changes_no_result():
    pipeline = make_pipeline(FunctionTransformer(lambda x: x**2), ExtraTreeClassifier())
    options = {"models": [pipeline, "lda"], "sizes": [5, 20], "repeats": 3}
    one, two = (gdcurve.run("pima", jobs=jobs, **options).curve for jobs in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize(
    ("spec", "name", "kind"),
    [
        (GaussianNB(), "GaussianNB", "generative"),
        (Knn(k=3), "knn:k=3", "discriminative"),
        (make_pipeline(StandardScaler(), SVC(C=10)), "StandardScaler+SVC(C=10)", "discriminative"),
        (BaggingClassifier(GaussianNB()), "BaggingClassifier(estimator=GaussianNB)", "generative"),
        ("sklearn.neighbors.NearestCentroid", "sklearn.neighbors.NearestCentroid", "generative"),
    ],
    ids=str,
)
def test_names_and_kinds(spec, name, kind):
    found, model = build_model(spec)
    assert (found, model.kind) == (name, kind)


def test_long_names_are_cut_and_stay_apart():
    votes = [[("a", GaussianNB()), ("b", SVC(kernel="linear", tol=tol))] for tol in (0.1, 0.2)]
    (first, model), (second, _) = (build_model(VotingClassifier(members)) for members in votes)
    assert first != second and len(first) <= 60 and model.kind == "hybrid"


def test_repr_tells_functions_and_long_arrays_apart():
    steps = [
        FunctionTransformer(lambda x: x + 1),
        FunctionTransformer(lambda x: x + 2),
        *(FunctionTransformer(kw_args={"a": np.arange(9999) == i}) for i in (500, 501)),
    ]
    assert len({repr(build_model(make_pipeline(step, SVC()))[1]) for step in steps}) == 4


def test_repr_is_the_same_in_another_process_and_built_ins_need_no_scikit_learn():
    script = """
import sys
from gdcurve.models.registry import MODELS, build_model
print([build_model(name) for name in MODELS])
assert "sklearn" not in sys.modules
from sklearn import pipeline, preprocessing, svm
step = preprocessing.FunctionTransformer(lambda x: x + 1)
print(build_model(pipeline.make_pipeline(step, svm.SVC())))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


def test_options_are_literals():
    options = "hidden_layer_sizes=(5,5):alpha=1e-2:shuffle=false:solver=sgd:random_state=None"
    _, model = build_model(f"sklearn.neural_network.MLPClassifier:{options}", trusted=False)
    expected = {"hidden_layer_sizes": (5, 5), "alpha": 0.01, "shuffle": False, "solver": "sgd"}
    assert model.classifier.get_params().items() >= expected.items()
    _, model = build_model("sklearn.neighbors.KNeighborsClassifier:metric_params={'p': 3}:p=3")
    assert model.classifier.metric_params == {"p": 3}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("knm", "Did you mean 'knn'"),
        ("knn:3", "as key=value"),
        ("knn:k=0", "Bad value '0' for k"),
        ("knn:k=1:k=2", "twice"),
        ("knn:k=(1", "brackets"),
        ("lda:epsilon=nan", "Bad value"),
        ("naive-bayes:numeric=poisson:variance=class", "drop the options"),
        ("sklearn.svm.SCV", "Did you mean 'SVC'"),
        ("sklearn.svn.SVC", "Cannot import"),
        ("sklearn..SVC", "not a dotted name"),
        ("sklearn.svm.SVR", "Unknown classifier"),
        ("sklearn.svm.SVC:kernal=rbf", "Did you mean 'kernel'"),
        ("sklearn.svm.SVC:C=-1", "'C' parameter"),
        ("sklearn.svm.SVC:class_weight={0:1,1:5}", "numbers them anew"),
        ("sklearn.ensemble.VotingClassifier", "Cannot build"),
        (SVC, "SVC(), not its class"),
        (LinearRegression(), "not a classifier"),
        (make_pipeline(StandardScaler()), "not a classifier"),
        (3, "not a classifier"),
    ],
    ids=str,
)
def test_a_bad_model_is_refused_with_the_cause(spec, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        build_model(spec)


def test_only_a_typed_name_imports_code_outside_scikit_learn(tmp_path, monkeypatch):
    mark = tmp_path / "imported"
    (tmp_path / "own_models.py").write_text(
        f"from sklearn.svm import SVC\nopen({str(mark)!r}, 'w').close()\nclass Own(SVC): ..."
    )
    monkeypatch.syspath_prepend(tmp_path)
    config = tmp_path / "theirs.toml"
    config.write_text('models = ["own_models.Own"]\ndatasets = ["pima"]')
    with pytest.raises(UsageError, match="give it with --models"):
        gdcurve.run(config=config)
    for spec in (
        "sklearn.utils.validation.joblib.load",
        "sklearn.svm._classes.SVC",
        "sklearn.utils.all_estimators",
        "sklearn.pipeline.Pipeline:steps=[]",
        "sklearn.svm.SVC:C=__import__('own_models')",
    ):
        with pytest.raises(UsageError):
            build_model(spec, trusted=False)
    assert not mark.exists()
    assert type(build_model("own_models.Own:C=2")[1].classifier).__name__ == "Own"
    assert mark.exists()


def test_a_change_to_a_classifiers_code_changes_its_identity():
    def described(body):
        scope = {"Base": LogisticRegression, "__name__": "notebook"}
        exec(f"class Mine(Base):\n def predict(self, X):\n  return {body}", scope)
        return repr(build_model(make_pipeline(scope["Mine"]()))[1])

    assert described("X[:, 0] > 0") == described("X[:, 0] > 0") != described("X[:, 0] > 1")
