"""`gdcurve.Classifier`: any model that a run can measure, as a scikit-learn estimator."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike, fspath
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.findings import warn_of
from gdcurve.models.selection import build_contenders
from gdcurve.pipeline.preparation import protocol_of
from gdcurve.pipeline.training import RunTable, read_for_one_fit, train
from gdcurve.reading.formats.frames import as_pandas, of_frame
from gdcurve.reading.formats.matrices import labelled
from gdcurve.reading.target import NEW_CLASS
from gdcurve.sampling.features import Features
from gdcurve.scoring.trained import Trained
from gdcurve.settings.command import fit_options, model_text
from gdcurve.settings.fields import as_models
from gdcurve.settings.protocol import USERS

Names = str | Sequence[str] | None
_EXAMINED_ITEMS = 100  # of a list, which show whether it holds texts


def _gives_probabilities(classifier: "Classifier") -> bool:
    if hasattr(classifier, "trained_"):
        return classifier.trained_.for_probabilities is not None
    [contender] = build_contenders(as_models([classifier.model]), trusted=True).values()
    return contender.model.gives_probabilities()


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin, BaseEstimator):
    """A model, named as in `--models`, that reads its data and decides as `gdcurve.run` does.

    The other parameters are the options of `gdcurve.run` that bear on one fit. None is the default.
    After `fit`, `classes_` holds the labels' values in order, `columns_` names the columns in use,
    and `weights_` has a linear model's weights.
    """

    model: Any = field(default="hybrid", kw_only=False)
    classes: Sequence[Any] | str | None = None
    positive: Any = None
    threshold: float | str | None = None
    drop: Names = None
    columns: Names = None
    categorical: Names = None
    header: bool | None = None
    groups: Names = None
    time: str | None = None
    text: Names = None
    sheet: str | None = None
    encoding: str | None = None
    letter_case: str | None = None
    features: str | None = None
    bins: int | None = None
    ties: str | None = None
    metric: str | None = None
    costs: Any = None
    seed: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a frame, an array, a sparse matrix or a list of texts, and `y` has its labels.

        `y` may instead name a column of `X`, which may then be a file.
        """
        options = {k: v for k, v in self.get_params(deep=False).items() if v is not None}
        model = options.pop("model", None)
        X, y = _checked(X), as_pandas(y)
        options["costs"] = as_pandas(self.costs)
        with _as_value_error():
            if np.isscalar(y) and isinstance(X, str | pd.DataFrame):
                options["target"] = y
                X = X if isinstance(X, str) else of_frame(X)
            elif isinstance(X, str):
                raise UsageError('With a file, name its target column: fit("old.csv", "label").')
            else:
                y = y if isinstance(y, pd.Series | pd.DataFrame | list) else _one_dimensional(y)
                X = labelled(X, y)
            # scikit-learn compares predictions with `y` itself, so no spellings may be merged.
            X = X if isinstance(X, str) else replace(X, exact_labels=True)
            (settings, split, contenders), findings = read_for_one_fit({"data": X}, model, options)
            warn_of(findings, stacklevel=2)
            [(name, contender)] = contenders.items()
            return self._holding(train(settings, split, name, contender))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class, by the decision rule of the metric or the costs."""
        choices = self._for_each_row(X, Trained.choices)
        return self.classes_[choices]

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes). Under balanced error, they assume that all classes are as common."""
        return self._for_each_row(X, Trained.probabilities)

    def decision_function(self, X: Any) -> Floats:
        """The scores before any costs: (rows, classes), or with two classes the second's lead."""
        scores = self._for_each_row(X, Trained.scores)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a class, once `y` is read as in `fit`."""
        predicted, target = self.predict(X), self.trained_.schema.target
        cells = pd.Series(column_or_1d(np.asarray(as_pandas(y), object)), name=target.name)
        if cells.isin(self.classes_).all():
            return np.average(predicted == cells.to_numpy(), weights=sample_weight).item()
        with _as_value_error():
            labels = target.labels(cells.infer_objects())
        in_order = [self.trained_.cells.index(value) for value in target.class_values]
        is_right = (labels >= 0) & (predicted == self.classes_[in_order][np.maximum(labels, 0)])
        counted = (labels >= 0) | (labels == NEW_CLASS)
        weights = counted * (1 if sample_weight is None else np.asarray(sample_weight))
        return np.average(is_right, weights=weights).item()

    @property
    def weights_(self) -> pd.DataFrame:
        """A row for each feature, in its own unit, and one for the intercept."""
        check_is_fitted(self)
        if (weights := self.trained_.weights()) is None:
            raise AttributeError(f"This fit of {self.model} is not linear, so it has no weights.")
        return weights

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _holding(self, trained: Trained) -> Self:
        form = trained.schema.form
        self.trained_, self.classes_ = trained, trained.classes
        self.columns_ = list(trained.schema.columns)
        self.n_features_in_ = len(form.given_names) + form.layout.sparse_width
        if not (form.is_array or form.layout.sparse_width):
            self.feature_names_in_ = np.array(form.given_names, object)
        elif hasattr(self, "feature_names_in_"):  # from an earlier fit
            del self.feature_names_in_
        return self

    def _for_each_row(
        self, X: Any, answer: Callable[[Trained, Features], np.ndarray]
    ) -> np.ndarray:
        check_is_fitted(self)
        trained, X = self.trained_, _checked(X)
        if isinstance(X, pd.DataFrame) and trained.schema.form.is_array:
            X = X.to_numpy()  # it was fitted on an array, so there are no names to match
        is_array = (isinstance(X, np.ndarray) and X.ndim == 2) or issparse(X)
        if is_array and X.shape[1] != self.n_features_in_:
            raise UsageError(
                f"X has {X.shape[1]} features, but Classifier is expecting {self.n_features_in_} "
                "features as input."
            )
        with _as_value_error():
            answers, findings = trained.answer(trained.schema.open(X), partial(answer, trained))
        warn_of(findings, stacklevel=3)
        return answers


def from_run(run: RunTable, model: Any) -> Classifier:
    """A classifier that is fitted on a run's table. `model` is a name in the run, or any other."""
    settings, split, contenders = run
    if isinstance(model, str) and model in contenders:
        name, contender = model, contenders[model]
        model = model_text(settings, name) or contender.model
    else:
        [(name, contender)] = build_contenders(as_models([model]), trusted=True).items()
    options = fit_options(settings)
    if protocol_of(settings).features != USERS.features:
        options.setdefault("features", protocol_of(settings).features)
    classifier = Classifier(model)
    classifier.set_params(**{k: v for k, v in options.items() if k in classifier.get_params()})
    return classifier._holding(train(settings, split, name, contender))


@contextmanager
def _as_value_error() -> Iterator[None]:
    """scikit-learn expects bad input to raise a ValueError, which a UsageError is."""
    try:
        yield
    except GdcurveError as error:
        raise UsageError(str(error)) from None


def _checked(X: Any) -> Any:
    """An array gets scikit-learn's checks. A file, a frame and texts are left to our reader."""
    X = as_pandas(X)
    if isinstance(X, str | PathLike):
        return fspath(X)
    is_list = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1)
    has_texts = is_list and any(isinstance(item, str | dict) for item in X[:_EXAMINED_ITEMS])
    if has_texts or isinstance(X, pd.DataFrame | pd.Series):
        return X
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)


def _one_dimensional(y: Any) -> Any:
    return y if isinstance(y, pd.Categorical) else column_or_1d(y, warn=True)
