"""What a reader needs in order to use the recommended model: its rule, and what it misses."""

from collections.abc import Sequence

import pandas as pd

from gdcurve.analysis.wording import with_and
from gdcurve.findings import Finding
from gdcurve.models.base import Model
from gdcurve.scoring.decisions import DecisionRule

LEAST_RECALL = 0.1  # a class that is found less often is all but never found
MOST_CLASSES_NAMED = 3


def recipe(name: str, model: Model, rule: DecisionRule, classes: Sequence[str]) -> list[Finding]:
    """A line on the model's decision rule, unless that is the usual one."""
    lines = []
    if rule.equal_priors and model.gives_probabilities():
        lines.append(
            f"{name} decides as if the classes were equally common: it divides each class's "
            "probability by that class's share of the training rows, and predicts the highest."
        )
    elif rule.costs is not None:
        line = f"{name} predicts the class of least expected cost, which need not be the likeliest."
        regrets = rule.costs[:, 1] - rule.costs[:, 0]  # of naming the second class, for each truth
        if len(classes) == 2 and regrets[0] > 0 > regrets[1]:
            threshold = regrets[0] / (regrets[0] - regrets[1])
            line += f' That is "{classes[1]}" whenever its probability is over {threshold:.1%}.'
        lines.append(line)
    return [Finding("recipe", line) for line in lines]


def unfound_classes(classes: pd.DataFrame, model: str, rule: DecisionRule) -> list[Finding]:
    """Says so if the model all but never finds some class. `classes` is the table classes.csv."""
    if classes.empty:
        return []
    missed = classes[(classes["model"] == model) & (classes["recall"] < LEAST_RECALL)]
    if missed.empty:
        return []
    largest = missed.nlargest(MOST_CLASSES_NAMED, "rows").to_dict("records")
    named = [f'"{row["class"]}" ({row["recall"]:.0%} of {row["rows"]:,} rows)' for row in largest]
    if len(missed) > len(largest):
        named.append(f"{len(missed) - len(largest):,} more")
    text = f"{model} all but never finds {with_and(named)}."
    if not rule.equal_priors and rule.costs is None:
        text += " If rare classes matter, rank the rows by probability, or give --costs."
    return [Finding("remark", text)]
