"""Models by name: `NAME[:key=value[:key=value…]]`."""

from gdcurve.errors import UsageError, unknown
from gdcurve.models.base import Model
from gdcurve.models.centroid import NearestCentroid
from gdcurve.models.lda import Lda
from gdcurve.models.logistic import Logistic, LogisticL2
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.settings import validated

MODELS: dict[str, type[Model]] = {
    "naive-bayes": NaiveBayes,
    "nearest-centroid": NearestCentroid,
    "lda": Lda,
    "logistic": Logistic,
    "logistic-l2": LogisticL2,
}


def build_model(spec: str | object, *, trusted: bool = True) -> tuple[str, Model]:
    """The model that `spec` describes, and the name that results carry.

    `trusted` is false for a name that the user did not type, such as one in a config file.
    """
    name, *pairs = (part.strip() for part in str(spec).split(":"))
    options = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"In the model {spec!r}, write the option {pair!r} as key=value.")
        options[key.strip()] = value.strip()
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return str(spec), validated(MODELS[name.lower()], options, f"option of {name}")
