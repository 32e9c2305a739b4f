"""Run a scikit-learn classifier on each split of a batch."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.models.algebra.statistics import class_counts
from gdcurve.models.base import Fit, Linear, Model
from gdcurve.models.sklearn.guard import guarded
from gdcurve.models.sklearn.inputs import Inputs, takes_sparse
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows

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
BEYOND_ARCSINH = 2000.0  # more than the arcsinh of any two doubles can differ by


class Adapted(Model):
    """A model that scikit-learn fits.

    Checkpoints tell models apart by `repr`, so a subclass's fields must determine its estimator.
    """

    python_bound = True

    def estimator(self, task: Task, m: int) -> Any:
        """The unfitted classifier. It is cloned, never changed."""
        raise NotImplementedError

    def gets_raw_columns(self, task: Task) -> bool:
        """Whether the classifier takes the columns as the user gave them, with no preparation."""
        return False

    def sklearn_config(self) -> dict[str, Any]:
        """The settings of scikit-learn under which it fits and predicts, on any worker."""
        # Prepared features have no gaps, and our own options have been checked.
        return {"assume_finite": True, "skip_parameter_validation": True}

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        task = batch.task
        estimator = self.estimator(task, batch.m)
        raw = self.gets_raw_columns(task)
        fits = _fitted_clones(estimator, batch, seeds, raw, self.sklearn_config())
        if task.equal_priors and self.gives_probabilities() and not _balances(estimator):
            priors = np.log(batch.shared(class_counts))
            return (partial(_log_probabilities, *pair) for pair in zip(fits, priors, strict=True))
        if task.needs_probabilities:
            return (partial(_log_probabilities, fitted, np.zeros(task.classes)) for fitted in fits)
        is_linear = is_from_sklearn(estimator) and type(estimator).__name__ in LINEAR
        if is_linear and not raw:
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
        return None

    def memory(self, task: Task, m: int) -> int:
        words = m * task.stored
        if not (self.gets_raw_columns(task) or takes_sparse(self.estimator(task, m))):
            words = m * min(task.sparse, words)
        return 2 * (m * (task.features - task.sparse) + words)


class _Fitted(NamedTuple):
    classifier: Any
    inputs: Inputs
    config: dict[str, Any]

    def ask(self, method: str, rows: Rows) -> np.ndarray:
        answer = getattr(self.classifier, method)
        with guarded(self.config):
            return np.concatenate([answer(self.inputs(tile)) for tile in self.inputs.tiles(rows)])


def is_from_sklearn(estimator: object) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def predictors_in(estimator: Any) -> list[Any]:
    """The estimator, and those nested in it that predict."""
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [part for part in (estimator, *nested) if hasattr(part, "predict")]


def _fitted_clones(
    estimator: Any, batch: Batch, seeds: Ints, raw: bool, config: dict[str, Any]
) -> Iterator[_Fitted]:
    from sklearn.base import clone

    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    for split, seed in enumerate(seeds.tolist()):
        order = np.random.default_rng(seed).permutation(batch.m)  # they come grouped by class
        rows = batch.split(split).some(order)
        inputs = Inputs(estimator, rows, raw)
        with guarded(config, seed) as warned:
            fitted = clone(estimator)
            if unseeded:
                fitted.set_params(**dict.fromkeys(unseeded, seed))
            fitted.fit(inputs(rows), batch.labels[split, order])
        batch.events["unconverged"] += "ConvergenceWarning" in warned
        yield _Fitted(fitted, inputs, config)


def _weights(fitted: _Fitted, batch: Batch) -> Floats:
    slopes = np.zeros((batch.task.outputs, batch.task.features))
    slopes[:, fitted.inputs.kept] = fitted.classifier.coef_.reshape(len(slopes), -1)
    return np.insert(slopes, batch.intercept, fitted.classifier.intercept_, axis=1)


def _predicts_its_best_score(estimator: object) -> bool:
    return is_from_sklearn(estimator) and type(estimator).__name__ not in OWN_RULE


def _balances(estimator: Any) -> bool:
    """Whether the classifier already allows for unequal classes, so that its prior must stay."""
    options = {(key.rpartition("__")[2], repr(v)) for key, v in estimator.get_params().items()}
    return (
        any(key in BALANCING and value != "None" for key, value in options)
        or ("fit_prior", "False") in options
        or type(estimator).__name__ == "TunedThresholdClassifierCV"
    )


def _log_probabilities(fitted: _Fitted, log_prior: Floats, rows: Rows) -> Floats:
    probabilities = fitted.ask("predict_proba", rows).astype(float)
    if probabilities.shape != (rows.m, len(log_prior)):
        raise GdcurveError("It gave no score for each row and class.")
    return np.log(np.maximum(probabilities, np.finfo(float).tiny)) - log_prior


def _scores(fitted: _Fitted, classes: int, ask_predict: bool, rows: Rows) -> Floats:
    """Scores that rank the rows where the classifier can, and agree with its `predict`."""
    decides, scores = hasattr(fitted.classifier, "decision_function"), np.zeros((rows.m, classes))
    if not decides and hasattr(fitted.classifier, "predict_proba"):
        scores = _log_probabilities(fitted, np.zeros(classes), rows)
    elif decides and classes == 2:
        decisions = fitted.ask("decision_function", rows)
        with guarded(fitted.config):
            scores[:, 1] = decisions.ravel()
    else:
        ask_predict = True
    if ask_predict:
        # Squeeze the scores, keeping their order, and lift the predicted class above the rest.
        scores, predicted = np.arcsinh(scores), fitted.ask("predict", rows)
        with guarded(fitted.config):
            scores[np.arange(rows.m), predicted.ravel().astype(int)] += BEYOND_ARCSINH
    return scores
