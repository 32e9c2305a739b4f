"""The work items' outcomes, added up in order, in arrays that a checkpoint can keep."""

import numpy as np

from gdcurve.engine.experiment import Experiment, Outcome, WorkItem
from gdcurve.engine.measurements import Measurements, Point
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.scoring.confusion import ClassCounts

EVENTS = ("checked", "separable", "rejected", "unconverged")
MANY_UNCONVERGED = 0.01  # of the fits at one size; fewer cannot move its error by more than this
FROM_SAMPLE = ("rows", "test_rows", "unit", "units", "folds", "one_mistake")


class Totals:
    def __init__(self, experiment: Experiment, stored: dict[str, np.ndarray] | None) -> None:
        self._experiment, self._names = experiment, list(experiment.models)
        shape = len(experiment.models), len(experiment.sizes)
        most = max(experiment.repeats_of(n, m) for n in self._names for m in experiment.sizes)
        self.arrays = stored or {
            "done": np.zeros((), int),
            "errors": np.full((*shape, 2, most), np.nan),  # test, then training
            "events": np.zeros((*shape, len(EVENTS)), int),
            "classes": np.zeros((*shape, len(ClassCounts._fields), experiment.source.task.classes)),
            "failures": np.zeros(shape, "U500"),
        }

    @property
    def done(self) -> int:
        return int(self.arrays["done"])

    def add(self, item: WorkItem, outcomes: list[Outcome]) -> None:
        arrays, repeats = self.arrays, slice(item.repeats.start, item.repeats.stop)
        for name, (losses, events) in zip(item.models, outcomes, strict=True):
            point = self._names.index(name), list(self._experiment.sizes).index(item.m)
            if isinstance(losses, str):
                arrays["failures"][point] = losses
                continue
            if "slots" not in arrays:
                arrays["slots"] = np.zeros(arrays["failures"].shape + losses.slot_sums.shape)
            arrays["errors"][point][:, repeats] = losses.errors, losses.train_errors
            arrays["slots"][point] += losses.slot_sums
            if losses.class_counts is not None:
                arrays["classes"][point] += losses.class_counts
            arrays["events"][point] += [events[event] for event in EVENTS]
        arrays["done"] += 1

    def measurements(self) -> Measurements:
        source, sizes = self._experiment.source, np.array(self._experiment.sizes)
        failed = self.arrays["failures"] != ""
        # A size at which only some splits succeed would show the lucky ones, so it is lost too.
        first_sizes = np.where(failed, sizes, 0).max(axis=1)
        kept = (sizes > first_sizes[:, None]) & np.isfinite(self.arrays["errors"][:, :, 0]).any(2)
        if not kept.any(axis=1).all():
            raise GdcurveError(
                f"No test set held the classes that {source.metric.measure.name} needs. Use "
                "smaller sizes, another --metric, or leave the rarest classes out with --classes."
            )
        points = {
            (self._names[model], int(sizes[size])): self._point(model, size)
            for model, size in np.argwhere(kept)
        }
        sample = source.sample
        return Measurements(
            dataset=source.name,
            metric=source.metric,
            models=tuple(self._names),
            sizes=tuple(sizes[kept.any(axis=0)].tolist()),
            points=points,
            classes=source.task.classes,
            guess=source.guess,
            findings=tuple(f for model in range(len(kept)) for f in self._findings(model)),
            training_rows=sample.pool if sample else None,
            **({} if sample is None else {name: getattr(sample, name) for name in FROM_SAMPLE}),
        )

    def _point(self, model: int, size: int) -> Point:
        source, (errors, train_errors) = self._experiment.source, self.arrays["errors"][model, size]
        sums, counts, trained_sums, trained = self.arrays["slots"][model, size]
        checked, separable, rejected, _ = self.arrays["events"][model, size].tolist()
        class_counts = ClassCounts(*self.arrays["classes"][model, size])
        numbers = np.flatnonzero(np.isfinite(errors))
        bias = source.bias(self._experiment.sizes[size], errors[numbers].mean(), class_counts)
        with np.errstate(invalid="ignore"):
            means = np.where(counts > 0, sums, np.nan) / counts
            trained_means = source.unit_totals(trained_sums) / source.unit_totals(trained)
        return Point(
            errors=errors[numbers] - bias,
            row_means=source.influence(means),
            train_errors=train_errors[numbers],
            trained_means=trained_means,
            trained_counts=source.unit_totals(trained),
            separable=separable / checked if checked else None,
            rejected_turns=rejected,
            repeat_numbers=numbers,
            class_counts=class_counts if class_counts.actual.any() else None,
            small_test_bias=bias,
            features=source.task.features,
        )

    def _findings(self, model: int) -> list[Finding]:
        name, sizes, findings = self._names[model], self._experiment.sizes, []
        failures = self.arrays["failures"][model]
        for size in np.flatnonzero(failures != "")[-1:]:
            text = f"{name} could not be fitted up to m = {sizes[size]:,}, so it starts later."
            findings.append(Finding("model", f"{text} {failures[size]}"))
        findings += self._unconverged(model)
        separable = np.flatnonzero(self.arrays["events"][model, :, EVENTS.index("separable")])
        if len(separable) and self._experiment.source.task.protocol.advises:
            text = (
                f"{name} drew a random separating hyperplane on some training sets up to m = "
                f"{sizes[separable[-1]]:,}, as in the paper. In practice, use logistic-l2."
            )
            findings.append(Finding("model", text))
        return findings

    def _unconverged(self, model: int) -> list[Finding]:
        """Any such fit is told, and it is a warning if they could move a point of the curve."""
        unconverged = self.arrays["events"][model, :, EVENTS.index("unconverged")]
        if not unconverged.any():
            return []
        fits = np.isfinite(self.arrays["errors"][model, :, 1]).sum(axis=1)
        shares = unconverged / np.maximum(fits, 1)
        worst = int(shares.argmax())
        text = (
            f"{unconverged.sum():,} of {self._names[model]}'s {fits.sum():,} fits did not "
            f"converge, among them {unconverged[worst]:,} of the {fits[worst]:,} at m = "
            f"{self._experiment.sizes[worst]:,}. Scaled columns, a stronger penalty or more "
            "iterations may lower its curve."
        )
        return [Finding("model", text, warning=bool(shares[worst] >= MANY_UNCONVERGED))]
