"""Run a scikit-learn classifier on each split of a batch."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.statistics import class_counts
from gdcurve.models.base import Fit, Linear, Model
from gdcurve.models.sklearn.guard import guarded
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
# Options with which a classifier already allows for unequal classes.
BALANCING = {"class_weight", "priors", "sampling_strategy", "scale_pos_weight", "threshold"}
BEYOND_ARCSINH = 2000.0  # arcsinh keeps any two doubles closer than this


class Adapted(Model):
    """A model whose fits are scikit-learn's. Its fields must say which, for `repr`'s sake."""

    python_bound = True

    def estimator(self, task: Task, m: int) -> Any:
        """The unfitted classifier. It is cloned, never changed."""
        raise NotImplementedError

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        task = batch.task
        estimator = self.estimator(task, batch.m)
        fits = _fitted_clones(estimator, batch, seeds)
        if task.equal_priors and self.gives_probabilities() and not _balances(estimator):
            priors = np.log(batch.shared(class_counts))
            return (partial(_log_probabilities, *pair) for pair in zip(fits, priors, strict=True))
        if task.needs_probabilities:
            return (partial(_log_probabilities, fitted, np.zeros(task.classes)) for fitted in fits)
        if is_from_sklearn(estimator) and type(estimator).__name__ in LINEAR:
            return Linear(np.array([_weights(fitted, batch) for fitted in fits]))
        ask_predict = not all(map(_predicts_its_best_score, predictors_in(estimator)))
        return (partial(_scores, fitted, task.classes, ask_predict) for fitted in fits)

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


def is_from_sklearn(estimator: object) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def predictors_in(estimator: Any) -> list[Any]:
    """The estimator, and those nested in it that predict."""
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [part for part in (estimator, *nested) if hasattr(part, "predict")]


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
        with guarded(seed) as warned:
            fitted = clone(estimator)
            if unseeded:
                fitted.set_params(**dict.fromkeys(unseeded, seed))
            fitted.fit(np.ascontiguousarray(rows.features()), batch.labels[split, order])
        batch.events["unconverged"] += "ConvergenceWarning" in warned
        yield fitted


def _weights(fitted: Any, batch: Batch) -> Floats:
    slopes = fitted.coef_.reshape(batch.task.outputs, -1)
    return np.insert(slopes, batch.intercept, fitted.intercept_, axis=1)


def _predicts_its_best_score(estimator: object) -> bool:
    return is_from_sklearn(estimator) and type(estimator).__name__ not in OWN_RULE


def _balances(estimator: Any) -> bool:
    options = {(key.rpartition("__")[2], repr(v)) for key, v in estimator.get_params().items()}
    return (
        any(key in BALANCING and value != "None" for key, value in options)
        or ("fit_prior", "False") in options
        or type(estimator).__name__ == "TunedThresholdClassifierCV"
    )


def _log_probabilities(fitted: Any, log_prior: Floats, rows: Rows) -> Floats:
    with guarded():
        probabilities = np.asarray(fitted.predict_proba(rows.features()), float)
        if probabilities.shape != (len(rows.dense), len(log_prior)):
            raise ValueError("it gave no score for each row and class")
    return np.log(np.maximum(probabilities, np.finfo(float).tiny)) - log_prior


def _scores(fitted: Any, classes: int, ask_predict: bool, rows: Rows) -> Floats:
    """Scores that rank the rows where the classifier can, and agree with its `predict`."""
    decides, scores = hasattr(fitted, "decision_function"), np.zeros((len(rows.dense), classes))
    if not decides and hasattr(fitted, "predict_proba"):
        scores = _log_probabilities(fitted, np.zeros(classes), rows)
    elif decides and classes == 2:
        with guarded():
            scores[:, 1] = np.ravel(fitted.decision_function(rows.features()))
    else:
        ask_predict = True
    if ask_predict:
        scores = np.arcsinh(scores)
        with guarded():
            predicted = np.ravel(fitted.predict(rows.features())).astype(int)
            scores[np.arange(len(scores)), predicted] += BEYOND_ARCSINH
    return scores
