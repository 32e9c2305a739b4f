"""A table as a source: a splitter's training sets, judged on its test rows."""

import hashlib
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.models.base import Fit, Linear
from gdcurve.sampling.batch import Batch
from gdcurve.sampling.features import Features, Transform
from gdcurve.sampling.sizes import Sample
from gdcurve.sampling.splits import RowSplitter
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.metrics import MacroF1, MeanOverClasses, Metric
from gdcurve.scoring.roles import DistinctRows, Roles
from gdcurve.scoring.scores import Scorer, Scores
from gdcurve.scoring.source import Evaluator, Guess, Losses
from gdcurve.scoring.tally import Tally, splits_at_once
from gdcurve.scoring.units import TrackedUnits


class TableSource:
    """One set of a table's features, on that table's splits.

    Sources that share a splitter see the same training and test rows, whatever their features, so
    their results can be compared split by split.
    """

    def __init__(self, splitter: RowSplitter, features: Features, metric: Metric) -> None:
        table = features.table
        self.name, self.metric = table.name, metric
        self._splitter, self._features = splitter, features
        self._inner_units = splitter.dependence.units()
        self._pools_folds = splitter.a_fold_lacks_a_class and isinstance(metric, MeanOverClasses)
        self._distinct = DistinctRows.of(table.labels, splitter.cells, features.identities())
        self._units = TrackedUnits(splitter, self._distinct)
        self.task = replace(
            features.task(),
            scored_rows=len(pd.unique(self._distinct.number_of[splitter.testable])),
            needs_probabilities=metric.needs_probabilities,
            equal_priors=metric.rule.equal_priors,
        )
        self._scorer = Scorer(features, self._distinct.first, self.task)
        self._test_sizes = np.bincount(table.labels[splitter.testable], None, len(table.classes))

        # The classes' shares may shift, so the guess to beat is the best one on the test rows.
        shares = splitter.test_shares
        losses = metric.guess_losses(shares)
        self.guess: Guess | None = Guess(
            value=float(np.average(losses, weights=shares)),
            row_means=self.influence(losses[self._units.slot_labels]),
            label=table.classes[metric.best_class(shares)] if metric.names_a_class else None,
        )
        self.sample: Sample | None = Sample(
            rows=table.training_rows,
            pool=splitter.pool_rows,
            largest=splitter.largest,
            test_rows=0 if splitter.tests_the_rest else len(splitter.testable),
            unit=splitter.unit,
            units=self._units.count,
            folds=splitter.folds,
            one_mistake=metric.one_mistake(self._test_sizes),
        )

    @property
    def fingerprint(self) -> str:
        metric = self.metric.measure.name, self.metric.costs.tolist(), self.metric.rule.favourite
        table = self._features.table.fingerprint(self._splitter.dependence)
        identity = table, self._features.settings, metric
        return hashlib.sha256(repr(identity).encode()).hexdigest()

    def draw(
        self, m: int, seed: int, repeats: range, *, by_class: bool = False
    ) -> tuple[Batch, Evaluator]:
        splits = self._splitter.draw(m, seed, repeats)
        labels = self._features.table.labels[splits.training]
        batch, transform = self._features.batch(
            splits.training, labels, self.task, self._inner_units
        )
        roles = Roles(self._distinct, self._distinct.number_of[splits.training], splits.tested)
        has_value = self.metric.has_value(roles.test_counts, self._test_sizes)
        if not (has_value.all() or self._pools_folds):
            roles = Roles(self._distinct, roles.trained, roles.tested * has_value)
        return batch, partial(self._evaluate, transform, roles, by_class or self._pools_folds)

    def bias(self, m: int, mean: float, pooled: ClassCounts) -> float:
        """A mean over classes is undefined in a fold that lacks one, so then folds are pooled."""
        if isinstance(self.metric, MeanOverClasses) and self._pools_folds:
            return mean - float(self.metric.of_counts(pooled))
        if isinstance(self.metric, MacroF1) and self._splitter.tests_the_rest:
            return self.metric.small_test_bias(mean, pooled, m / self._splitter.pool_rows)
        return 0.0

    def influence(self, slot_means: Floats) -> Floats:
        return self._units.influence(slot_means, self.metric)

    def unit_totals(self, slot_sums: Floats) -> Floats:
        return self._units.totals(slot_sums)

    def _evaluate(self, transform: Transform, roles: Roles, by_class: bool, fit: Fit) -> Losses:
        step = 1
        if isinstance(fit, Linear):
            step = splits_at_once(self.metric, len(roles.rows) * self.task.outputs)
        predictors = iter(() if isinstance(fit, Linear) else fit)
        class_weights = None
        if self.task.protocol.reweights_classes:
            class_weights = self._splitter.class_weights(roles.trained.shape[1])
        tally = Tally(self.metric, self._distinct.labels, class_weights, by_class=by_class)
        values = []
        for first in range(0, len(roles), step):
            part = slice(first, first + step)
            own = roles.of_splits(part)
            scores: Scores
            if isinstance(fit, Linear):
                scores = self._scorer.linear(fit.weights[part], transform[part], own.rows)
            else:
                scores = self._scorer.predicted(next(predictors), transform[part], own.rows)
            values.append(tally.add(scores, own))
        errors, train_errors = np.concatenate(values, axis=1)
        slot_sums = self._slot_sums(roles, errors, tally.row_losses())
        return Losses(errors, train_errors, slot_sums, tally.class_counts())

    def _slot_sums(self, roles: Roles, errors: Floats, by_row: Floats) -> Floats:
        """As `Losses.slot_sums` defines them, from each distinct row's summed test losses."""
        known = np.isfinite(errors)
        trained, m = roles.trained[known].ravel(), roles.trained.shape[1]
        trained_sums = np.bincount(trained, np.repeat(errors[known], m), len(by_row))
        times_trained = roles.times_trained
        if not known.all():
            times_trained = np.bincount(trained, None, len(by_row))
        sums = by_row, roles.times_tested, trained_sums, times_trained
        return np.array([self._units.gather @ each for each in sums])
