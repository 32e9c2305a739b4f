"""From a table to one model that is fitted on all its training rows, as a run would fit it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.dependence.split import Split
from gdcurve.engine.experiment import check_model
from gdcurve.engine.workers import as_a_guest
from gdcurve.errors import UsageError
from gdcurve.findings import Finding
from gdcurve.models.base import Linear, Model
from gdcurve.models.fitted import Fitted, fit_once
from gdcurve.models.selection import Contender
from gdcurve.models.sklearn.adapter import Adapted
from gdcurve.models.tempered import Tempered
from gdcurve.pipeline.preparation import (
    account_of,
    metric_of,
    named_models,
    protocol_of,
    read_table,
)
from gdcurve.pipeline.request import build_request
from gdcurve.reading.expectations import Expectations
from gdcurve.reading.schema import Schema
from gdcurve.sampling.features import Features
from gdcurve.scoring.trained import Trained
from gdcurve.settings.layers import Layer
from gdcurve.settings.run import Settings
from gdcurve.settings.syntax import literal
from gdcurve.table import Table


class RunTable(NamedTuple):
    """What a run leaves for a later fit."""

    settings: Settings
    split: Split
    contenders: Mapping[str, Contender]


def read_for_one_fit(entry: Layer, model: object, options: Layer) -> tuple[RunTable, list[Finding]]:
    """The table that `entry` names, with a run's features and one model, and how it was read."""
    request = build_request([entry], None, {**options, "models": [model]})
    if len(request.datasets) > 1:
        raise UsageError(f"Choose one dataset of these: {', '.join(request.datasets)}.")
    [(name, settings)] = request.datasets.items()
    contenders = named_models(settings)  # a misspelt model is reported before the table is read
    split = read_table(name, settings, request.options.offline, for_one_fit=True)
    return RunTable(settings, split, contenders), account_of(settings, split)[1]


def train(settings: Settings, split: Split, name: str, contender: Contender) -> Trained:
    """Fit the model, which errors call `name`, on its columns of the table's training rows."""
    dataset = contender.selection.of(split.dataset)
    schema, model = dataset.schema, contender.model
    values = _class_values(schema)
    order = sorted(range(len(values)), key=lambda k: (isinstance(values[k], str), values[k]))
    table = _with_classes_in(order, dataset.training_table())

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
    how = rows, table.labels, settings.seed, split.dependence.units()
    with as_a_guest():
        fitted = fit_once(model, features, task, *how)
        for_probabilities = fitted if model.gives_probabilities() else None
        if for_probabilities and not task.needs_probabilities:
            if _may_only_rank(model, fitted):
                asked = replace(task, needs_probabilities=True)
                for_probabilities = fit_once(model, features, asked, *how)
            elif (
                model.calibrated and isinstance(fitted.fit, Linear) and task.words == task.features
            ):
                for_probabilities = fit_once(Tempered(inner=model), features, task, *how)
    return Trained(
        schema=schema,
        expectations=Expectations.of(dataset),
        mode=features.mode,
        bins=settings.bins,
        task=task,
        rule=metric.rule,
        classes=pd.Index([values[k] for k in order]).to_numpy(),
        cells=tuple(schema.target.class_values[k] for k in order),
        for_decisions=fitted,
        for_probabilities=for_probabilities,
    )


def _class_values(schema: Schema) -> list:
    """The labels' values. In a CSV they are numbers or truth values if all are written so."""
    cells = schema.target.class_values
    if not schema.form.has_types:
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
