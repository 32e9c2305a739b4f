"""scikit-learn's own checks of an estimator, for the four default models."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gdcurve import Classifier


@pytest.mark.filterwarnings("ignore::gdcurve.GdcurveWarning")  # their labels are often a column
@parametrize_with_checks(
    [Classifier(model) for model in ("naive-bayes", "logistic-l2", "hybrid", "forest")],
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)
