"""The two steps of the paper's argument for naive Bayes: Lemma 3, and Theorem 4's G(τ)."""

from functools import partial

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.synthetic import Bernoulli
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import Runner
from gdcurve.models.algebra.statistics import log_prior, scaled_moments
from gdcurve.models.base import Fit, Linear
from gdcurve.models.naive_bayes import NaiveBayes, level_frequencies
from gdcurve.results.csv_files import curve_table
from gdcurve.sampling.batch import Batch
from gdcurve.scoring.population import PopulationSource
from gdcurve.scoring.source import Evaluator, Losses
from gdcurve.settings.simulation import SimulationSettings
from gdcurve.simulation.populations import Member

MODEL = NaiveBayes()
SIZES = (16, 64, 256, 1024)
REPEATS = 50
TAUS = np.geomspace(1e-4, 1, 33)


class ParameterSource(PopulationSource):
    """Judges `MODEL` by its largest parameter error, and not by its predictions."""

    def draw(
        self, m: int, seed: int, repeats: range, *, by_class: bool = False
    ) -> tuple[Batch, Evaluator]:
        batch, _ = super().draw(m, seed, repeats)
        return batch, partial(self._largest_errors, batch)

    def _largest_errors(self, batch: Batch, fit: Fit) -> Losses:
        assert isinstance(fit, Linear)
        misses = [np.exp(log_prior(batch, MODEL.smoothing)) - 0.5]
        if isinstance(self.population, Bernoulli):
            means = np.exp(level_frequencies(batch, MODEL.smoothing)[..., 1::2])
        else:
            means, _ = batch.shared(scaled_moments)
            # A weight is the gap between the class means over the variance.
            misses.append((means[:, 1] - means[:, 0]) / fit.weights[:, 0, :-1] - 1)
        misses.append((means - self.population.class_means()).reshape(len(batch), -1))
        largest = np.abs(np.concatenate(misses, axis=1)).max(axis=1)
        return Losses(largest, train_errors=largest)  # there are no test rows to tell them apart


def parameter_table(
    runner: Runner, settings: SimulationSettings, members: list[Member]
) -> pd.DataFrame:
    repeats, parts = min(settings.repeats or REPEATS, REPEATS), []
    sources = [ParameterSource(member.name, member.population) for member in members]
    experiments = [
        Experiment(s, {"naive-bayes": MODEL}, SIZES, repeats, settings.seed) for s in sources
    ]
    runner.plan(experiments)
    for member, experiment in zip(members, experiments, strict=True):
        curve = curve_table(runner.measure(experiment))
        columns = {
            "m": curve.m,
            "repeats": curve.repeats,
            "scale": np.sqrt(np.log(member.population.features) / curve.m),
            "parameter_error": curve.error,
            "se": curve.se,
        }
        parts.append(_described(member, columns))
    return pd.concat(parts, ignore_index=True)


def margin_table(members: list[Member]) -> pd.DataFrame:
    parts = [_described(each, {"tau": TAUS, "g": _narrowly_right(each)}) for each in members]
    return pd.concat(parts, ignore_index=True)


def _narrowly_right(member: Member) -> Floats:
    """G(τ): the chance that the population's naive Bayes is right by log-odds of at most τn."""
    population, rule = member.population, member.population.naive_rule()
    within = np.array([population.margin_below(rule, tau * population.features) for tau in TAUS])
    return np.maximum(within - population.error_of(rule), 0).round(12)


def _described(member: Member, columns: dict) -> pd.DataFrame:
    n = member.population.features
    return pd.DataFrame({"dataset": member.name, "group": member.group, "features": n, **columns})
