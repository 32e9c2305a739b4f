"""The built-in models by name, and the one way in for every kind of model."""

from gdcurve.errors import unknown
from gdcurve.models.base import Model
from gdcurve.models.bayes_net import BayesNet
from gdcurve.models.centroid import NearestCentroid
from gdcurve.models.hybrid import Hybrid
from gdcurve.models.lda import Lda
from gdcurve.models.least_squares import LeastSquares
from gdcurve.models.logistic import Logistic, LogisticL2
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.models.parzen import Parzen
from gdcurve.models.qda import Qda
from gdcurve.models.sklearn.foreign import Foreign, from_name, from_object
from gdcurve.models.sklearn.naming import short_name
from gdcurve.models.sklearn.standard import Boosting, Forest, Knn, LogisticL1, Perceptron, Svm
from gdcurve.models.zero_one import ZeroOne
from gdcurve.settings.run import validated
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


def _name_of(model: Model) -> str:
    if isinstance(model, Foreign):
        return short_name(model.classifier)
    names = {family: name for name, family in MODELS.items()}
    changed = (f"{key}={value}" for key, value in model.model_dump(exclude_defaults=True).items())
    return ":".join([names.get(type(model), type(model).__name__), *changed])
