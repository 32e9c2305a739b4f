"""Each model's exact error with unlimited data, where it is known."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from gdcurve.datasets.synthetic import Population
from gdcurve.models.base import Model
from gdcurve.models.centroid import NearestCentroid
from gdcurve.models.lda import Lda
from gdcurve.models.logistic import Logistic, LogisticL2
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.simulation.populations import Member


def asymptote(population: Population, model: Model) -> float:
    """NaN for a model whose limit has not been worked out."""
    # All informative features have one variance, so the centroids point as naive Bayes does.
    if type(model) in (NaiveBayes, NearestCentroid):
        return population.error_of(population.naive_rule())
    if type(model) in (Logistic, LogisticL2):
        return population.error_of(population.logistic_rule())
    if type(model) is Lda:
        return population.error_of(population.fisher_rule(model.epsilon))
    return np.nan


def asymptote_table(members: Iterable[Member], models: Mapping[str, Model]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "dataset": member.name,
            "model": name,
            "group": member.group,
            "family": member.population.family,
            **vars(member.population),
            "separation": member.population.separation,
            "bayes_error": member.population.bayes_error,
            "asymptote": asymptote(member.population, model),
        }
        for member in members
        for name, model in models.items()
    )
