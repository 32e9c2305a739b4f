"""The same curves by scikit-learn, on two cores: `learning_curve`, and a lean loop.

A peer runs enough splits to be timed, and its time is scaled to the number that gdcurve ran. Its
workers are started beforehand, and the table is already in memory as numbers.
"""

import os
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import sklearn
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.model_selection import learning_curve
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from gdcurve.datasets.table import Table

os.environ["PYTHONWARNINGS"] = "ignore"  # the workers', about fits that do not converge
JOBS = 2
TIMED_FOR = 0.6  # seconds, at least, for each model and group of sizes
SCORING = {
    "error": "accuracy",
    "balanced-error": "balanced_accuracy",
    "log-loss": "neg_log_loss",
    "auc": "roc_auc_ovr",
}
ESTIMATORS = {
    "naive-bayes": GaussianNB(),
    "logistic": LogisticRegression(C=np.inf),
    "logistic-l2": LogisticRegression(),
    "logistic-l1": LogisticRegression(l1_ratio=1, solver="liblinear"),
    "nearest-centroid": NearestCentroid(),
    "lda": LinearDiscriminantAnalysis(),
    "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01),
    "least-squares": RidgeClassifier(alpha=1e-6),
    "perceptron": Perceptron(),
    "svm": LinearSVC(),
    "knn": KNeighborsClassifier(),
}


@dataclass(frozen=True)
class Job:
    table: Table
    estimators: Sequence[object]
    repeats: Mapping[int, int]  # by size
    features: str | None = None  # learnt for each split; None to prepare the whole table once
    metric: str = "error"


def learning_curve_seconds(job: Job) -> float:
    return sum(
        _scaled(_learning_curve_of(job, estimator, sizes), repeats)
        for estimator in job.estimators
        for repeats, sizes in _groups(job.repeats)
    )


def lean_loop_seconds(job: Job) -> float:
    X = _encoded(job.table)
    return sum(
        _scaled(_lean_loop_of(job, X, estimator, sizes), repeats)
        for estimator in job.estimators
        for repeats, sizes in _groups(job.repeats)
    )


def _groups(repeats: Mapping[int, int]) -> list[tuple[int, list[int]]]:
    return [(count, list(sizes)) for count, sizes in groupby(repeats, repeats.get)]


def _scaled(run: Callable[[int], object], repeats: int) -> float:
    Parallel(JOBS)(delayed(_lean_splits)(None, None, None, (), (), False) for _ in range(2 * JOBS))
    splits = JOBS
    while True:
        with warnings.catch_warnings(action="ignore"):
            started = time.perf_counter()
            run(splits)
            seconds = time.perf_counter() - started
        if seconds >= TIMED_FOR or splits >= repeats:
            return seconds * repeats / splits
        splits = min(repeats, JOBS * int(np.ceil(splits * 1.5 * TIMED_FOR / seconds / JOBS)))


def _order(labels: np.ndarray, seed: int, rows: int) -> np.ndarray:
    """Random rows that start with one of each class, so that every prefix can be fitted."""
    rng = np.random.default_rng(seed)
    drawn = rng.choice(len(labels), min(len(labels), rows + 2000), replace=False)
    firsts = np.unique(labels[drawn], return_index=True)[1]
    return np.r_[drawn[firsts], np.delete(drawn, firsts)][:rows]


def _encoded(table: Table) -> np.ndarray:
    numeric = table.numeric
    if numeric.size:
        numeric = MinMaxScaler().fit_transform(SimpleImputer().fit_transform(numeric))
    levels = (
        [OneHotEncoder(sparse_output=False).fit_transform(table.codes)] if table.codes.size else []
    )
    return np.hstack([numeric, *levels])


def _learning_curve_of(job: Job, estimator: object, sizes: list[int]) -> Callable[[int], object]:
    table = job.table
    if job.features:
        X, estimator = np.hstack([table.numeric, table.codes]), _pipeline(job, estimator)
    elif isinstance(estimator, GaussianNB) and table.codes.size:
        X, estimator = table.codes, CategoricalNB(min_categories=table.codes.max(axis=0) + 1)
    else:
        X = _encoded(table)

    def splits(count: int):
        for seed in range(count):
            train = _order(table.labels, seed, max(sizes))
            yield train, np.delete(np.arange(len(X)), train)

    return lambda count: learning_curve(
        estimator,
        X,
        table.labels,
        train_sizes=sizes,
        cv=splits(count),
        scoring=SCORING[job.metric],
        n_jobs=JOBS,
    )


def _pipeline(job: Job, estimator: object) -> object:
    p = job.table.numeric.shape[1]
    steps = [SimpleImputer()] if np.isnan(job.table.numeric).any() else []
    steps.append(
        {
            "standardize": StandardScaler(),
            "rescale": MinMaxScaler(),
            "discretize": KBinsDiscretizer(5, encode="onehot-dense"),
        }[job.features]
    )
    if not job.table.codes.size:
        return make_pipeline(*steps, estimator)
    # Many levels are far quicker sparse, which GaussianNB does not accept.
    many = job.table.codes.max() > 100 and not isinstance(estimator, GaussianNB)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=many)
    parts = (make_pipeline(*steps), slice(0, p)), (levels, slice(p, None))
    return make_pipeline(make_column_transformer(*parts), estimator)


class _MixedBayes:
    """Naive Bayes on numeric columns followed by level numbers, with no one-hot matrix."""

    def __init__(self, numeric: int, levels: np.ndarray) -> None:
        self.numeric = numeric
        self.parts = GaussianNB(), CategoricalNB(min_categories=levels, fit_prior=False)

    def _paired(self, X: np.ndarray):
        return zip(self.parts, np.hsplit(X, [self.numeric]), strict=True)

    def fit(self, X: np.ndarray, y: np.ndarray) -> "_MixedBayes":
        for part, columns in self._paired(X):
            part.fit(columns, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return sum(part.predict_joint_log_proba(x) for part, x in self._paired(X)).argmax(axis=1)


def _lean_loop_of(job: Job, X: np.ndarray, estimator: object, sizes: list[int]) -> Callable:
    """The fastest of the estimator's solvers and storage forms, by a trial at three sizes."""
    y, scale = job.table.labels, job.table.numeric.shape[1] if job.features else 0
    choices = [(X, estimator)]
    if isinstance(estimator, GaussianNB) and not job.table.numeric.size:
        choices.append((sparse.csr_array(X), BernoulliNB(binarize=None)))
    elif isinstance(estimator, GaussianNB) and job.table.codes.size:
        p, codes = job.table.numeric.shape[1], job.table.codes
        choices.append((np.hstack([X[:, :p], codes]), _MixedBayes(p, codes.max(axis=0) + 1)))
    if isinstance(estimator, LogisticRegression):
        solvers = (
            ["lbfgs"]
            + ["newton-cholesky"] * (X.shape[1] < 1000)
            + ["liblinear"] * int(y.max() == 1)
        )
        forms = [X] + [sparse.csr_array(X)] * int(np.mean(X[:1000] != 0) < 0.2)
        tuned = [clone(estimator).set_params(solver=s, C=min(estimator.C, 1e6)) for s in solvers]
        choices = [(form, model) for form in forms for model in tuned]

    def trial(choice: tuple) -> float:
        started = time.perf_counter()
        few = sorted({sizes[0], sizes[len(sizes) // 2], sizes[-1]})
        _lean_splits(*choice, y, few, range(1 if len(y) > 10**5 else 3), scale)
        return time.perf_counter() - started

    with threadpool_limits(1):
        best = min(choices, key=trial) if len(choices) > 1 else choices[0]
    return lambda count: Parallel(JOBS)(
        delayed(_lean_splits)(*best, y, sizes, range(i, count, JOBS), scale) for i in range(JOBS)
    )


def _lean_splits(X, estimator, y, sizes, seeds, scaled_columns) -> list[float]:
    """No checks, training score or copy of the test rows; scaling is folded into the weights."""
    errors = []
    checks_off = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with checks_off, warnings.catch_warnings(action="ignore"):
        for seed in seeds:
            order = _order(y, seed, max(sizes))
            for m in sizes:
                wrong = _lean_predictions(X, estimator, y, order[:m], scaled_columns) != y
                errors.append((wrong.sum() - wrong[order[:m]].sum()) / (len(y) - m))
    return errors


def _lean_predictions(X, estimator, y, train, scaled_columns) -> np.ndarray:
    rows = X[train]
    if not isinstance(estimator, LogisticRegression):
        return estimator.fit(rows, y[train]).predict(X)
    shift, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if scaled_columns and isinstance(rows, np.ndarray):
        part = rows[:, :scaled_columns]
        shift[:scaled_columns], scale[:scaled_columns] = part.mean(axis=0), part.std(axis=0) + 1e-12
        rows = (rows - shift) / scale
    estimator.fit(rows, y[train])
    weights = estimator.coef_ / scale
    scores = X @ weights.T + (estimator.intercept_ - weights @ shift)
    return scores[:, 0] > 0 if len(weights) == 1 else scores.argmax(axis=1)
