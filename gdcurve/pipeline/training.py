"""From a table to one model that is fitted on all its training rows, as a run would fit it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.datasets.table import Table
from gdcurve.datasets.user.encoder import Encoder
from gdcurve.engine.experiment import check_model
from gdcurve.engine.workers import as_a_guest
from gdcurve.errors import UsageError
from gdcurve.models.base import Linear, Model
from gdcurve.models.fitted import Fitted, fit_once
from gdcurve.models.selection import Contender
from gdcurve.models.sklearn.adapter import Adapted
from gdcurve.pipeline.preparation import metric_of, named_models, protocol_of, read_table
from gdcurve.pipeline.request import build_request
from gdcurve.sampling.features import Features
from gdcurve.scoring.trained import Trained
from gdcurve.settings.layers import Layer
from gdcurve.settings.run import Settings
from gdcurve.settings.syntax import literal


class RunTable(NamedTuple):
    """What a run leaves for a later fit."""

    settings: Settings
    table: Table
    contenders: Mapping[str, Contender]


def read_for_one_fit(entry: Layer, model: object, options: Layer) -> RunTable:
    """The table that `entry` names, with the features that a run would use, and the one model."""
    request = build_request([entry], None, {**options, "models": [model]})
    if len(request.datasets) > 1:
        raise UsageError(f"Choose one dataset of these: {', '.join(request.datasets)}.")
    [(name, settings)] = request.datasets.items()
    contenders = named_models(settings)  # a misspelt model is reported before the table is read
    table = read_table(name, settings, request.options.offline, for_splits=False)
    return RunTable(settings, table, contenders)


def train(settings: Settings, table: Table, name: str, contender: Contender) -> Trained:
    """Fit the model, which errors call `name`, on its columns of the table's training rows."""
    table = contender.selection.of(table).training_set()
    encoder, model = table.encoder, contender.model
    assert encoder is not None
    values = _class_values(encoder)
    order = sorted(range(len(values)), key=lambda k: (isinstance(values[k], str), values[k]))
    table = _with_classes_in(order, table)

    # The paper's protocol scales by the whole table, and that is now the training set.
    protocol = replace(protocol_of(settings), scales_each_split=True)
    features = Features(table, protocol, settings.features, settings.bins)
    metric, rows = metric_of(settings, table), np.arange(len(table.labels))
    task = replace(
        features.task(),
        needs_probabilities=metric.needs_probabilities,
        equal_priors=metric.rule.equal_priors,
    )
    check_model(name, model, task, len(rows), table.name, metric.measure.name)
    with as_a_guest():
        fitted = fit_once(model, features, task, rows, table.labels, settings.seed)
        for_probabilities = fitted if model.gives_probabilities() else None
        if for_probabilities and not task.needs_probabilities and _may_only_rank(model, fitted):
            asked = replace(task, needs_probabilities=True)
            for_probabilities = fit_once(model, features, asked, rows, table.labels, settings.seed)
    return Trained(
        encoder=encoder,
        mode=features.mode,
        bins=settings.bins,
        task=task,
        rule=metric.rule,
        classes=pd.Index([values[k] for k in order]).to_numpy(),
        cells=tuple(encoder.target.class_values[k] for k in order),
        for_decisions=fitted,
        for_probabilities=for_probabilities,
    )


def _class_values(encoder: Encoder) -> list:
    """The labels' values. In a CSV they are numbers or truth values if all are written so."""
    cells = encoder.target.class_values
    if not encoder.schema.has_types:
        values = [literal(str(cell)) for cell in cells]
        if all(isinstance(value, int | float) for value in values):
            return values if len(set(values)) == len(cells) else list(cells)
    return list(cells)


def _with_classes_in(order: list[int], table: Table) -> Table:
    rank = np.argsort(order).astype(np.int32)
    return replace(
        table,
        labels=rank[table.labels],
        classes=tuple(table.classes[k] for k in order),
        positive=None if table.positive is None else int(rank[table.positive]),
    )


def _may_only_rank(model: Model, fitted: Fitted) -> bool:
    """Whether the scores may be no log-probabilities, when the task did not ask for those."""
    separable = fitted.fit.separable if isinstance(fitted.fit, Linear) else None
    is_random_hyperplane = separable is not None and bool(separable[0])
    return is_random_hyperplane or isinstance(model, Adapted)
