"""How a model's class scores become a prediction. A metric then judges that prediction.

Scores are (rows, outputs, splits). Two classes have one output: class 1's lead over class 0.
"""

from dataclasses import dataclass

import numpy as np

from gdcurve.arrays import Floats

FAIR = -1  # in place of a class that wins ties: each tied class is equally likely


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """Predict the class of highest score, unless one of the first two fields says otherwise."""

    equal_priors: bool = False  # models are fitted as if the classes were equally common
    costs: Floats | None = None  # (true class, predicted class): choose the least expected cost
    favourite: int = FAIR  # the class that wins ties

    def preferences(self, scores: Floats) -> Floats:
        """Scores of which the highest is the prediction. Under costs, each class has one."""
        if self.costs is None:
            return scores
        return -(self.costs.T / np.abs(self.costs).max()) @ np.exp(below_best(scores))


def below_best(scores: Floats) -> Floats:
    """One score for each class, shifted so that the highest is 0."""
    if scores.shape[1] == 1:
        return np.minimum(np.concatenate([-scores, scores], axis=1), 0)
    return scores - scores.max(axis=1, keepdims=True)
