"""Run a scikit-learn classifier on each split of a batch."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.models.base import Fit, Linear, Model, predictor_seconds
from gdcurve.sampling.batch import Batch, Rows, Task

MAX_CELLS = 250_000_000  # of one training set, which scikit-learn gets as a dense matrix
# These predict the class of highest coef_ · x + intercept_.
LINEAR = {
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Perceptron",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
}
# These may predict another class than the one that they score highest.
OWN_RULE = {
    "BaggingClassifier",
    "FixedThresholdClassifier",
    "NearestCentroid",
    "TunedThresholdClassifierCV",
}
BEYOND_ARCSINH = 2000.0  # arcsinh keeps any two doubles closer than this


class Adapted(Model):
    """A model whose fits are scikit-learn's. Its fields must say which, for `repr`'s sake."""

    python_bound = True

    def estimator(self, task: Task, m: int) -> Any:
        """The unfitted classifier. It is cloned, never changed."""
        raise NotImplementedError

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        estimator = self.estimator(batch.task, batch.m)
        fits = _fitted_clones(estimator, batch, seeds)
        is_linear = is_from_sklearn(estimator) and type(estimator).__name__ in LINEAR
        if is_linear and not batch.task.needs_probabilities:
            return Linear(np.array([_weights(fitted, batch) for fitted in fits]))
        ask_predict = not all(map(_predicts_its_best_score, predictors_in(estimator)))
        return (partial(_scores, fitted, batch.task, ask_predict) for fitted in fits)

    def objection(self, task: Task, largest_m: int) -> str | None:
        from sklearn.utils import get_tags

        estimator = self.estimator(task, largest_m)
        if task.classes > 2 and hasattr(estimator, "__sklearn_tags__"):
            tags = get_tags(estimator).classifier_tags
            if tags and not tags.multi_class:
                return f"takes two classes, not {task.classes}. Pick two with --classes."
        if largest_m * task.features > MAX_CELLS:
            return (
                f"would need too much memory for {task.features:,} features at m = {largest_m:,}. "
                f"Give --sizes up to {MAX_CELLS // task.features:,}."
            )
        return None

    def seconds(self, task: Task, m: int) -> float:
        fit = 2e-3 + m * task.outputs * (task.features + 10) * 60e-9
        return fit + predictor_seconds(task, task.features * 2e-9)


def is_from_sklearn(estimator: object) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def predictors_in(estimator: Any) -> list[Any]:
    """The estimator, and those nested in it that predict."""
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [part for part in (estimator, *nested) if hasattr(part, "predict")]


@contextmanager
def _guarded() -> Iterator[None]:
    """Foreign code runs with no warnings and no repeated checks, and fails in a line."""
    from sklearn import config_context

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            yield
    except Exception as error:
        raise GdcurveError(
            f"{first_line(error)} Check its options, --features, and the smallest of --sizes."
        ) from error


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """For what has no random_state among the parameters, such as a shuffling KFold."""
    previous = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(previous)  # noqa: NPY002


def first_line(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0][:300]
    return f"{type(error).__name__}: {line}".rstrip(".: ") + "."


def _fitted_clones(estimator: Any, batch: Batch, seeds: Ints) -> Iterator[Any]:
    from sklearn.base import clone

    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    for split, seed in enumerate(seeds.tolist()):
        order = np.random.default_rng(seed).permutation(batch.m)  # they come grouped by class
        rows = Rows(batch.dense[split, order], batch.codes[split, order], batch.levels)
        with _guarded(), _global_seed(seed):
            fitted = clone(estimator)
            if unseeded:
                fitted.set_params(**dict.fromkeys(unseeded, seed))
            fitted.fit(np.ascontiguousarray(rows.features()), batch.labels[split, order])
        yield fitted


def _weights(fitted: Any, batch: Batch) -> Floats:
    slopes = fitted.coef_.reshape(batch.task.outputs, -1)
    return np.insert(slopes, batch.intercept, fitted.intercept_, axis=1)


def _predicts_its_best_score(estimator: object) -> bool:
    return is_from_sklearn(estimator) and type(estimator).__name__ not in OWN_RULE


def _scores(fitted: Any, task: Task, ask_predict: bool, rows: Rows) -> Floats:
    """Scores that rank the rows where the classifier can, and agree with its `predict`."""
    features = rows.features()
    with _guarded():
        decides = hasattr(fitted, "decision_function") and not task.needs_probabilities
        if decides and task.classes == 2:
            scores = np.outer(fitted.decision_function(features), [0, 1])
        elif not decides and hasattr(fitted, "predict_proba"):
            probabilities = np.asarray(fitted.predict_proba(features), float)
            scores = np.log(np.maximum(probabilities, np.finfo(float).tiny))
        else:
            scores, ask_predict = np.zeros((len(features), task.classes)), True
        if scores.shape != (len(features), task.classes):
            raise ValueError("it gave no score for each row and class")
        if ask_predict and not task.needs_probabilities:
            scores = np.arcsinh(scores)
            predicted = np.ravel(fitted.predict(features)).astype(int)
            scores[np.arange(len(scores)), predicted] += BEYOND_ARCSINH
    return scores
