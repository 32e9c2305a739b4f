"""The same curves by scikit-learn's `learning_curve` on two cores, and the same fits by JAX.

A peer runs enough splits to be timed, and its time is scaled to the number that gdcurve ran. Its
workers are started beforehand, and the table is already in memory as numbers, with no gaps.
"""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import learning_curve
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from gdcurve.table import Table

os.environ["PYTHONWARNINGS"] = "ignore"  # the workers', about fits that do not converge
JOBS = 2
TIMED_FOR = 0.3  # seconds, at least, for each model and group of sizes
NEWTON_STEPS = 5  # enough to take JAX's fits as close to the least objective as ours
SCORING = {
    "error": "accuracy",
    "balanced-error": "balanced_accuracy",
    "log-loss": "neg_log_loss",
    "macro-f1": "f1_macro",
    "brier": "neg_brier_score",
    "auc": "roc_auc_ovr",
}
ESTIMATORS = {
    "naive-bayes": GaussianNB(),
    "logistic": LogisticRegression(C=np.inf),
    "logistic-l2": LogisticRegression(),
    "hybrid": LogisticRegressionCV(Cs=np.geomspace(0.1, 10, 5), cv=3),
    "lda": LinearDiscriminantAnalysis(),
    "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01),
    "svm": LinearSVC(),
    "knn": KNeighborsClassifier(),
    "forest": RandomForestClassifier(),
    "boosting": HistGradientBoostingClassifier(early_stopping=False),
}
Problem = tuple[object, object]  # an estimator, and the rows as it takes them


def problem_of(table: Table, model: str, *, per_split: bool = True) -> Problem:
    """Levels are encoded once. Numbers are scaled once too, unless each split must scale them."""
    model = model.partition(":")[0]  # The peer keeps any columns that the model drops.
    estimator, numeric = ESTIMATORS[model], table.numeric
    if table.text_names:
        if model == "logistic-l2":  # gdcurve's weighs the words, and has this penalty on them
            estimator = make_pipeline(TfidfTransformer(), LogisticRegression(C=50))
        return MultinomialNB() if model == "naive-bayes" else estimator, table.sparse
    if table.sparse is not None:  # counts, which the file holds as any other numbers
        numeric = np.hstack([numeric, table.sparse.toarray()])
    p = numeric.shape[1]
    if model == "naive-bayes" and not p:
        return CategoricalNB(min_categories=table.codes.max(axis=0) + 1), table.codes
    parts = [MinMaxScaler().fit_transform(SimpleImputer().fit_transform(numeric))] if p else []
    if table.codes.size:
        parts.append(OneHotEncoder(sparse_output=False).fit_transform(table.codes))
    if p and per_split and model not in ("naive-bayes", "forest", "boosting"):
        numbers = make_column_transformer((StandardScaler(), slice(0, p)), remainder="passthrough")
        estimator = make_pipeline(numbers if table.codes.size else StandardScaler(), estimator)
    return estimator, np.hstack(parts)


def test_scores(
    problem: Problem, y: np.ndarray, sizes: list, splits: int, metric: str
) -> np.ndarray:
    def drawn() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for seed in range(splits):
            order = np.random.default_rng(seed).permutation(len(y))
            firsts = np.unique(y[order], return_index=True)[1]  # so that every size can be fitted
            yield tuple(np.split(np.r_[order[firsts], np.delete(order, firsts)], [max(sizes)]))

    with warnings.catch_warnings(action="ignore"):
        options = {"train_sizes": sizes, "scoring": SCORING[metric], "n_jobs": JOBS}
        return learning_curve(*problem, y, cv=drawn(), **options)[2]


def seconds_for(curve: pd.DataFrame, y: np.ndarray, problem: Callable, metric="error") -> float:
    """For all of a gdcurve curve's models, sizes and repeats."""
    test_scores(problem(curve["model"].iloc[0]), y, [curve["m"].min()], JOBS, metric)  # warms up
    total = 0.0
    for model, points in curve.groupby("model"):
        repeats, own = dict(zip(points["m"], points["repeats"], strict=True)), problem(model)
        for count, run in groupby(repeats, repeats.get):
            sizes, splits = list(run), JOBS
            while True:
                started = time.perf_counter()
                test_scores(own, y, sizes, splits, metric)
                seconds = time.perf_counter() - started
                if seconds >= TIMED_FOR or splits >= count:
                    break
                splits = JOBS * int(np.ceil(splits * 1.5 * TIMED_FOR / seconds / JOBS))
            total += seconds * count / splits
    return total


def jax_newton(design: np.ndarray, labels: np.ndarray, penalties: np.ndarray) -> Callable:
    """A compiled call that fits every (m, width) matrix of `design`, in single precision."""
    import jax
    import jax.numpy as jnp

    def fit(X: jax.Array, y: jax.Array) -> jax.Array:
        weights = jnp.zeros(X.shape[1])
        for _ in range(NEWTON_STEPS):
            p = jax.nn.sigmoid(X @ weights)
            hessian = (X.T * (p * (1 - p))) @ X + jnp.diag(penalties)
            gradient = X.T @ (p - y) + penalties * weights
            weights -= jax.scipy.linalg.solve(hessian, gradient, assume_a="pos")
        return weights

    compiled, arrays = jax.jit(jax.vmap(fit)), [jnp.asarray(a, "float32") for a in (design, labels)]
    return lambda: np.asarray(compiled(*arrays))
