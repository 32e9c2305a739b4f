"""The built-in models by name, and the one way in for every kind of model."""

from collections.abc import Iterable

from gdcurve.errors import UsageError, unknown
from gdcurve.models.base import Model
from gdcurve.models.bayes_net import BayesNet
from gdcurve.models.centroid import NearestCentroid
from gdcurve.models.forest import Forest
from gdcurve.models.hybrid import Hybrid
from gdcurve.models.lda import Lda
from gdcurve.models.least_squares import LeastSquares
from gdcurve.models.logistic import Logistic, LogisticL2
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.models.parzen import Parzen
from gdcurve.models.qda import Qda
from gdcurve.models.sklearn.foreign import Foreign, from_name, from_object
from gdcurve.models.sklearn.naming import short_name
from gdcurve.models.sklearn.standard import Boosting, Knn, LogisticL1, Perceptron, Svm
from gdcurve.models.zero_one import ZeroOne
from gdcurve.settings.fields import validated
from gdcurve.settings.syntax import literal, split_spec

MODELS: dict[str, type[Model]] = {
    "naive-bayes": NaiveBayes,
    "nearest-centroid": NearestCentroid,
    "lda": Lda,
    "qda": Qda,
    "bayes-net": BayesNet,
    "parzen": Parzen,
    "logistic": Logistic,
    "logistic-l2": LogisticL2,
    "logistic-l1": LogisticL1,
    "zero-one": ZeroOne,
    "least-squares": LeastSquares,
    "perceptron": Perceptron,
    "svm": Svm,
    "knn": Knn,
    "forest": Forest,
    "boosting": Boosting,
    "hybrid": Hybrid,
}


def build_model(spec: str | object, *, trusted: bool = True) -> tuple[str, Model]:
    """The name that results carry, and the model that `spec` describes.

    `spec` is `NAME[:key=value…]`, a Model, or a scikit-learn classifier. `trusted` is false for a
    name that the user did not type, such as one in a config file.
    """
    if not isinstance(spec, str):
        model = spec if isinstance(spec, Model) else from_object(spec)
        return _name_of(model), model
    name, options = split_spec(spec)
    if "." in name:
        values = {key: literal(text) for key, text in options.items()}
        return spec, from_name(name, values, trusted=trusted)
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return spec, validated(MODELS[name.lower()], options, f"option of {name}")


def build_models(specs: Iterable[object], *, trusted: bool) -> dict[str, Model]:
    """By the names that results carry. A spec may also be a pair: a short name, and a spec."""
    models: dict[str, Model] = {}
    for given in specs:
        short, spec = given if isinstance(given, tuple) else (None, given)
        name, model = build_model(spec, trusted=trusted)
        name = short or name
        if name in models and (short or isinstance(spec, str)):
            raise UsageError(f"The model {name!r} is listed twice.")
        # Different objects can have the same short name.
        models[f"{name} #{len(models) + 1}" if name in models else name] = model
    return models


def _name_of(model: Model) -> str:
    if isinstance(model, Foreign):
        return short_name(model.classifier)
    names = {family: name for name, family in MODELS.items()}
    changed = (f"{key}={value}" for key, value in model.model_dump(exclude_defaults=True).items())
    return ":".join([names.get(type(model), type(model).__name__), *changed])
