"""A user's scikit-learn classifier as a model: given as an object, or by its dotted name."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any

from gdcurve.errors import UsageError, unknown
from gdcurve.models.base import Kind
from gdcurve.models.sklearn.adapter import Adapted, is_from_sklearn, predictors_in
from gdcurve.models.sklearn.guard import first_line, quietly
from gdcurve.models.sklearn.naming import code_digest, identity
from gdcurve.sampling.batch import Task

GENERATIVE_MODULES = {"sklearn.naive_bayes", "sklearn.discriminant_analysis"}
# Modules whose classifiers take a few milliseconds on a small table.
QUICK = {"discriminant_analysis", "dummy", "linear_model", "naive_bayes", "neighbors", "pipeline"}
QUICK |= {"svm", "tree"}
# These would point at other classes than the user means, since gdcurve numbers the classes anew.
BY_CLASS = {"class_weight", "class_prior", "priors", "pos_label", "constant", "outlier_label"}
# These values of those options name no class, and so are allowed.
RULES = {"balanced", "balanced_subsample", "empirical", "most_frequent", "uniform"}


class Foreign(Adapted):
    """Any scikit-learn classifier or Pipeline."""

    classifier: Any
    config: dict[str, Any]  # the caller's `sklearn.get_config()`, which other threads cannot see

    def __repr__(self) -> str:
        return (
            f"Foreign({identity(self.classifier)}, {code_digest(self.classifier)}, {self.config})"
        )

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        """Generative if every classifier at the end of the nesting is, and hybrid if some are."""
        ends = [part for part in predictors_in(self.classifier) if len(predictors_in(part)) == 1]
        generative = [_is_generative(part) for part in ends]
        if any(generative):
            return "generative" if all(generative) else "hybrid"
        return "discriminative"

    def estimator(self, task: Task, m: int) -> Any:
        return self.classifier

    def sklearn_config(self) -> dict[str, Any]:
        return self.config

    def gets_raw_columns(self, task: Task) -> bool:
        return task.raw

    def gives_probabilities(self) -> bool:
        return hasattr(self.classifier, "predict_proba")

    def cost_class(self, task: Task) -> str:
        classes = [type(part) for part in predictors_in(self.classifier)]
        modules = {each.__module__.removeprefix("sklearn.").partition(".")[0] for each in classes}
        quick = modules <= QUICK and not any(each.__name__.endswith("CV") for each in classes)
        if not quick:
            return "search"
        return "pairwise" if modules & {"svm", "neighbors"} else "one at a time"


def from_object(estimator: Any) -> Foreign:
    """Check the classifier and keep a clone, so that later changes to it have no effect."""
    from sklearn import get_config
    from sklearn.base import clone, is_classifier

    label = getattr(estimator, "__name__", type(estimator).__name__)
    if isinstance(estimator, type):
        raise UsageError(f"Give an instance as the model, {label}(), not its class.")
    try:
        with quietly():
            classifies = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
            if classifies:
                estimator = clone(estimator)
                identity(estimator)  # fails now if it cannot be sent to a worker
                for part in (estimator, *estimator.get_params().values()):
                    if is_from_sklearn(part) and hasattr(part, "fit"):
                        _check_parameters(part)
    except Exception as error:
        raise UsageError(f"Cannot use {label}. {first_line(error)}") from error
    if not classifies:
        raise UsageError(
            f"{label} is not a classifier. Give a model's name, a scikit-learn classifier, "
            "or a Pipeline that ends in one."
        )
    for name, value in estimator.get_params().items():
        by_rule = isinstance(value, str) and value in RULES
        if name.rpartition("__")[2] in BY_CLASS and value is not None and not by_rule:
            raise UsageError(
                f"{label}'s option {name} refers to particular classes, but gdcurve numbers them "
                "anew. Leave it out; to weigh classes, use class_weight=balanced or --costs."
            )
    return Foreign(classifier=estimator, config=get_config())


def from_name(name: str, options: Mapping[str, Any], *, trusted: bool) -> Foreign:
    """Build the classifier with the dotted `name`, such as sklearn.svm.SVC, from its `options`.

    Unless `trusted`, only scikit-learn's public modules are imported. Nothing is called but the
    class, and only once it is known to be a classifier.
    """
    module_name, _, class_name = name.rpartition(".")
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"The model {name!r} is not a dotted name, such as sklearn.svm.SVC.")
    if not trusted and not _is_public_in_sklearn(module_name):
        raise UsageError(
            f"A config may name only classifiers of the form sklearn.MODULE.CLASS, not {name}. "
            "If you trust that code, give it with --models."
        )
    try:
        with quietly():
            module = importlib.import_module(module_name)
    except Exception as error:
        raise UsageError(f"Cannot import the model {name}. {first_line(error)}") from error

    classes = {key: value for key, value in vars(module).items() if _may_classify(value, trusted)}
    if class_name not in classes:
        raise unknown(f"classifier in {module_name}:", class_name, classes)
    parameters = inspect.signature(classes[class_name]).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for key in options:
            if key not in parameters:
                raise unknown(f"option of {class_name}", key, parameters)
    try:
        with quietly():
            estimator = classes[class_name](**options)
    except Exception as error:
        raise UsageError(f"Cannot build the model {name}. {first_line(error)}") from error
    return from_object(estimator)


def _check_parameters(estimator: Any) -> None:
    """Raise scikit-learn's error for an invalid parameter now, before the run has begun.

    It checks the parameters at the start of `fit`, before it finds that there are no data.
    """
    from sklearn.base import clone

    try:
        clone(estimator).fit(None, None)
    except Exception as error:
        if type(error).__name__ == "InvalidParameterError":
            raise


def _is_generative(classifier: Any) -> bool:
    from sklearn.neighbors import NearestCentroid

    modules = {base.__module__ for base in type(classifier).__mro__}
    return isinstance(classifier, NearestCentroid) or bool(modules & GENERATIVE_MODULES)


def _is_public_in_sklearn(module_name: str) -> bool:
    import sklearn

    package, _, module = module_name.partition(".")
    return package == "sklearn" and module in sklearn.__all__


def _may_classify(value: object, trusted: bool) -> bool:
    from sklearn.base import ClassifierMixin

    if not (isinstance(value, type) and hasattr(value, "fit") and hasattr(value, "predict")):
        return False
    if value.__module__.startswith("sklearn."):
        return issubclass(value, ClassifierMixin)
    return trusted
