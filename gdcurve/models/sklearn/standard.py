"""Standard discriminative models, which scikit-learn fits."""

from typing import Any

from pydantic import Field

from gdcurve.models.sklearn.adapter import Adapted
from gdcurve.sampling.batch import Task

# liblinear penalises the intercept as a weight on a constant column. A large constant frees it.
INTERCEPT_COLUMN = 100.0
USUAL_LEAF = 20  # rows, as in scikit-learn, where under 40 rows therefore get no tree at all
FEWEST_LEAVES = 10


class LogisticL1(Adapted):
    """Least summed log-loss + ‖w‖₁ / C, one class against the rest."""

    kind = "discriminative"
    partner = "naive-bayes"

    C: float = Field(1.0, ge=1e-6, le=1e6, description="the inverse of the penalty's strength")

    def estimator(self, task: Task, m: int) -> Any:
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier

        estimator = LogisticRegression(
            C=self.C, solver="liblinear", intercept_scaling=INTERCEPT_COLUMN, max_iter=1000
        )
        # From scikit-learn 1.8, l1_ratio replaces penalty.
        if getattr(estimator, "penalty", None) == "l2":
            estimator.penalty = "l1"
        else:
            estimator.l1_ratio = 1.0
        return estimator if task.classes == 2 else OneVsRestClassifier(estimator)


class Svm(Adapted):
    """A linear support vector machine: least summed squared hinge loss + ‖w‖² / 2C."""

    kind = "discriminative"
    partner = "lda"

    C: float = Field(1.0, ge=1e-6, le=1e6, description="the inverse of the penalty's strength")

    def estimator(self, task: Task, m: int) -> Any:
        from sklearn.svm import LinearSVC

        return LinearSVC(C=self.C, dual=False, intercept_scaling=INTERCEPT_COLUMN, tol=1e-7)

    def gives_probabilities(self) -> bool:
        return False


class Perceptron(Adapted):
    """Rosenblatt's rule: add each misclassified row to the weights."""

    kind = "discriminative"
    partner = "nearest-centroid"

    epochs: int = Field(50, ge=1, le=1_000_000, description="passes over the training rows")

    def estimator(self, task: Task, m: int) -> Any:
        from sklearn import linear_model

        return linear_model.Perceptron(max_iter=self.epochs, tol=None, random_state=None)

    def gives_probabilities(self) -> bool:
        return False


class Knn(Adapted):
    """A vote of the k nearest training rows, or of all of them if there are fewer."""

    calibrated = False
    kind = "discriminative"
    cost = "pairwise"
    partner = "parzen"

    k: int = Field(5, ge=1, le=1000, description="the number of neighbours")

    def estimator(self, task: Task, m: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(min(self.k, m))


class Boosting(Adapted):
    """Gradient-boosted trees, with smaller leaves on small training sets."""

    kind = "discriminative"
    cost = "search"

    trees: int = Field(100, ge=1, le=10_000, description="the number of rounds")

    def estimator(self, task: Task, m: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        leaf = min(USUAL_LEAF, max(1, m // FEWEST_LEAVES))
        return HistGradientBoostingClassifier(
            max_iter=self.trees, min_samples_leaf=leaf, early_stopping=False
        )
