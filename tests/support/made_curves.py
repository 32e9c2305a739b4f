"""Measurements whose truth is known by construction."""

import numpy as np

from gdcurve.engine.measurements import Measurements, Point
from gdcurve.scoring.metrics import metric_for
from gdcurve.scoring.source import Guess

SIZES = tuple(np.geomspace(4, 4000, 18).round().astype(int).tolist())


def quick(m):
    return 0.2 + 0.4 / m


def slow(m):
    return 0.1 + 0.8 / np.sqrt(m)


def point(errors, row_means=(), train=0.0, trained_means=None, trained_counts=None):
    unknown = np.full(len(row_means), np.nan)
    return Point(
        errors=errors,
        row_means=np.asarray(row_means, float),
        train_errors=np.full(len(errors), train),
        trained_means=unknown if trained_means is None else trained_means,
        trained_counts=np.zeros(len(row_means)) if trained_counts is None else trained_counts,
    )


def run_of(points, rows=None, metric="error", scale=1.0, **fields):
    """On a table of `rows`, or on a population."""
    if rows:
        table = {"rows": rows, "units": rows, "one_mistake": scale / rows}
        fields = table | fields
    return Measurements(
        "made",
        metric_for(metric, 2, scale * (1 - np.eye(2)) if metric == "cost" else None),
        tuple(dict.fromkeys(model for model, _ in points)),
        tuple(sorted({m for _, m in points})),
        points,
        **{"training_rows": rows} | fields,
    )


def measured(
    curves, sizes=SIZES, *, repeats=200, noise=0.002, spread=0.3, train=None, guess=None, **fields
):
    """The given functions of m. Training errors mirror them about their limits, unless given."""
    rng, points = np.random.default_rng(0), {}
    tracked, scale = min(fields.get("rows", 0), 4096), fields.get("scale", 1)
    for model, curve in curves.items():
        row_means = scale * spread * rng.standard_normal(tracked)
        for m in sizes:
            errors = curve(m) + noise * rng.standard_normal(repeats)
            trained = train(m) if train else 2 * curve(1e30) - curve(m)
            points[model, m] = point(scale * errors, row_means, scale * trained)
    if guess is not None:
        fields["guess"] = Guess(scale * guess, np.zeros(tracked), "no")
    return run_of(points, **fields)
