"""A known population as a source: fresh training sets, judged by their true error."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.synthetic import Bernoulli, Gaussian, Population
from gdcurve.models.base import Fit, Linear, Predictor
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Columns, Rows
from gdcurve.sampling.sizes import Sample
from gdcurve.sampling.splits import split_seeds
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.decisions import DecisionRule
from gdcurve.scoring.metrics import ErrorRate, Metric
from gdcurve.scoring.source import Evaluator, Guess, Losses, finite

PROBE_BITS = 14
PROBE_ROWS = 1 << PROBE_BITS
TILE = 1024  # probe rows scored at once
ERROR = ErrorRate(1 - np.eye(2), DecisionRule())


@dataclass(frozen=True)
class Probe:
    """Rows on which a fit is compared with the Bayes rule.

    A fit's error is the Bayes error plus E[|2 p(1 | x) - 1|, where the two disagree]. That needs no
    labels, so it is far less noisy than a test set, and never falls below the Bayes error.
    """

    values: np.ndarray  # (rows, features)
    best: Ints  # the Bayes rule's class
    stakes: Floats  # what disagreeing on each row adds to the error


class PopulationSource:
    metric: Metric = ERROR
    guess: Guess | None = None
    sample: Sample | None = None

    def __init__(self, name: str, population: Population, seed: int = 0) -> None:
        self.name, self.population, self._seed = name, population, seed
        self.fingerprint = repr((type(self).__name__, population, seed))
        binary, n = isinstance(population, Bernoulli), population.features
        self.task = Task(
            classes=2,
            numeric=0 if binary else n,
            levels=(2,) * n if binary else (),
            scored_rows=min(2**n, PROBE_ROWS) if binary else PROBE_ROWS,
        )

    def draw(
        self, m: int, seed: int, repeats: range, *, by_class: bool = False
    ) -> tuple[Batch, Evaluator]:
        seeds = split_seeds(seed, repeats, f"population {m}")
        labels = np.empty((len(seeds), m), np.int32)
        values = np.empty((len(seeds), m, self.population.features))
        for split, own_seed in enumerate(seeds):
            rng, zeros = np.random.default_rng(own_seed), 0
            while not 0 < zeros < m:
                zeros = rng.binomial(m, 0.5)
            labels[split] = np.arange(m) >= zeros
            values[split] = self.population.sample(rng, labels[split])
        columns = self._columns(values.reshape(labels.size, -1))
        batch = Batch.from_columns(columns, labels, self.task)
        return batch, partial(self._evaluate, batch)

    def bias(self, m: int, mean: float, pooled: ClassCounts) -> float:
        return 0.0

    def influence(self, slot_means: Floats) -> Floats:
        return slot_means

    def unit_totals(self, slot_sums: Floats) -> Floats:
        return slot_sums

    def _columns(self, values: Floats) -> Columns:
        numeric, levels = self.task.numeric, self.task.levels
        codes = values[:, numeric:].astype(np.uint32) + 2 * np.arange(len(levels), dtype=np.uint32)
        return Columns(np.ascontiguousarray(values[:, :numeric]), codes, levels)

    def _evaluate(self, batch: Batch, fit: Fit) -> Losses:
        if isinstance(fit, Linear):
            weights = finite(fit.weights[:, 0])
            errors, leads = self._linear_errors(weights), batch.times(fit.weights)
        else:
            pairs = [
                (self._predictor_error(predictor), np.diff(predictor(batch.split(split))))
                for split, predictor in enumerate(fit)
            ]
            errors, leads = map(np.concatenate, zip(*pairs, strict=True))
        own_losses = ERROR.losses(leads.reshape(-1, 1, 1), batch.labels.ravel())
        return Losses(errors, own_losses.reshape(batch.labels.shape).mean(axis=1))

    def _linear_errors(self, weights: Floats) -> Floats:
        if isinstance(self.population, Gaussian):
            return self.population.linear_errors(weights[:, :-1], weights[:, -1])
        at_zero, at_one = weights[:, 1::2], weights[:, 2::2]
        slopes, intercepts = (at_one - at_zero).T, weights[:, 0] + at_zero.sum(axis=1)
        return self._errors(tile @ slopes + intercepts for tile in self._tiles())

    def _predictor_error(self, predictor: Predictor) -> Floats:
        scores = (finite(predictor(Rows.of_all(self._columns(tile)))) for tile in self._tiles())
        return self._errors(np.diff(tile, axis=1) for tile in scores)

    def _tiles(self) -> Iterable[Floats]:
        values = _probe(self.population, self._seed).values
        return (values[i : i + TILE].astype(float) for i in range(0, len(values), TILE))

    def _errors(self, leads: Iterable[Floats]) -> Floats:
        """From class 1's lead on each tile of the probe, (rows, fits)."""
        probe = _probe(self.population, self._seed)
        excess = [
            probe.stakes[TILE * i :][:TILE]
            @ ERROR.losses(lead[:, None], probe.best[TILE * i :][:TILE])
            for i, lead in enumerate(leads)
        ]
        return self.population.bayes_error + np.sum(excess, axis=0)


# Cached here and not on the source, which is sent to workers with every unit.
@lru_cache(maxsize=2)
def _probe(population: Population, seed: int) -> Probe:
    n = population.features
    if isinstance(population, Bernoulli) and n <= PROBE_BITS:
        values = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(float)
        chances = np.exp(population.log_likelihoods(values)).mean(axis=0)
    else:
        rng = np.random.default_rng([seed, PROBE_ROWS])
        values, chances = population.sample(rng, np.arange(PROBE_ROWS) % 2), np.ones(PROBE_ROWS)
    log_odds = population.log_odds(values)
    stakes = chances * np.tanh(np.abs(log_odds) / 2)
    # Always disagreeing errs with chance 1 - the Bayes error, which fixes the total.
    stakes *= (1 - 2 * population.bayes_error) / stakes.sum()
    compact = values.astype(np.uint8) if isinstance(population, Bernoulli) else values
    return Probe(compact, (log_odds > 0).astype(np.int32), stakes)
