"""A table as a source: a splitter's training sets, judged on its test rows."""

import hashlib
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.table import Table
from gdcurve.models.base import Fit, Linear
from gdcurve.sampling.batch import Batch
from gdcurve.sampling.features import Features, Transform
from gdcurve.sampling.sizes import Sample
from gdcurve.sampling.splits import RowSplitter, splitter_for
from gdcurve.scoring.metrics import Metric
from gdcurve.scoring.roles import DistinctRows, Roles
from gdcurve.scoring.scores import Scorer
from gdcurve.scoring.source import Evaluator, Guess, Losses
from gdcurve.scoring.units import TrackedUnits
from gdcurve.settings.run import FeatureMode


class TableSource:
    """`per_split` is false for the paper's panels, which keep its scaling and its plain mean."""

    def __init__(
        self,
        table: Table,
        metric: Metric,
        mode: FeatureMode,
        bins: int,
        *,
        per_split: bool,
        splitter: RowSplitter | None = None,
    ) -> None:
        self.name, self.metric = table.name, metric
        rules = metric.name, metric.costs.tolist(), metric.favourite, mode, bins, per_split
        self.table_fingerprint = table.fingerprint()
        self.fingerprint = hashlib.sha256(f"{self.table_fingerprint}{rules}".encode()).hexdigest()
        self.splitter = splitter = splitter or splitter_for(table, spared=metric.spared_rows)
        self._labels, classes = table.labels, len(table.classes)
        self._features = features = Features(table, mode, bins, per_split=per_split)
        self._distinct = DistinctRows.of(table.labels, splitter.cells, features.identities())
        self._units = TrackedUnits(splitter, self._distinct)
        self.task = replace(
            features.task(classes),
            scored_rows=len(pd.unique(self._distinct.number_of[splitter.testable])),
            needs_probabilities=metric.needs_probabilities,
            equal_priors=metric.equal_priors,
            own_table=per_split,
        )
        self._scorer = Scorer(features, self._distinct.first, self.task)

        self._test_sizes = np.bincount(table.labels[splitter.testable], minlength=classes)
        # The classes' shares may shift, so the guess to beat is the best one on the test rows.
        shares = splitter.test_shares
        losses, guessed = metric.guess_losses(shares), metric.guessed_class(shares)
        self.baseline = float(np.average(losses, weights=shares))
        self.guess: Guess | None = Guess(
            self.baseline,
            self.influence(losses[self._units.slot_labels]),
            None if guessed is None else table.classes[guessed],
        )
        self.sample: Sample | None = Sample(
            rows=table.training_rows,
            pool=splitter.pool_rows,
            largest=splitter.largest,
            test_rows=0 if splitter.remaining else len(splitter.testable),
            unit=splitter.unit,
            units=self._units.count,
            stretches=splitter.stretches,
            one_mistake=metric.one_mistake(self._test_sizes),
        )

    def draw(self, m: int, seed: int, repeats: range) -> tuple[Batch, Evaluator]:
        splits = self.splitter.draw(m, seed, repeats)
        labels = self._labels[splits.training]
        batch, transform = self._features.batch(splits.training, labels, self.task)
        roles = Roles(self._distinct, self._distinct.number_of[splits.training], splits.tested)
        has_value = self.metric.has_value(roles.test_counts, self._test_sizes)
        if not has_value.all():
            roles = Roles(self._distinct, roles.trained, roles.tested * has_value)
        return batch, partial(self._evaluate, transform, roles)

    def influence(self, slot_means: Floats) -> Floats:
        return self._units.influence(slot_means, self.metric)

    def unit_totals(self, slot_sums: Floats) -> Floats:
        return self._units.totals(slot_sums)

    def _evaluate(self, transform: Transform, roles: Roles, fit: Fit) -> Losses:
        step = 1
        if isinstance(fit, Linear) and not self.task.binned:  # bins differ from split to split
            step = self.metric.splits_at_once(len(roles.rows) * self.task.outputs)
        predictors = iter(() if isinstance(fit, Linear) else fit)
        weights = (
            self.splitter.class_weights(roles.trained.shape[1]) if self.task.own_table else None
        )
        by_row, values = np.zeros(len(self._distinct.first)), []
        for first in range(0, len(roles), step):
            part = slice(first, first + step)
            own = roles.of_splits(part)
            if isinstance(fit, Linear):
                tiles = self._scorer.linear(fit.weights[part], transform[part], own.rows)
            else:
                tiles = self._scorer.predicted(next(predictors), transform[part], own.rows)
            values.append(self.metric.tally(tiles, own, weights, by_row))
        errors, train_errors = np.concatenate(values, axis=1)
        known = np.isfinite(errors)
        trained, m = roles.trained[known].ravel(), roles.trained.shape[1]
        trained_sums = np.bincount(trained, np.repeat(errors[known], m), len(by_row))
        times_trained = (
            roles.times_trained if known.all() else np.bincount(trained, None, len(by_row))
        )
        sums = by_row, roles.times_tested, trained_sums, times_trained
        return Losses(errors, train_errors, np.array([self._units.gather @ each for each in sums]))
