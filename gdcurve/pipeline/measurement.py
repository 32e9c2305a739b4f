"""From a prepared dataset to its result: the curves, and what the analysis finds in them."""

from dataclasses import replace

import numpy as np

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.other_split import both_errors
from gdcurve.analysis.recipe import recipe, unfound_classes
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import Runner
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.pipeline.preparation import Prepared, features_of, protocol_of
from gdcurve.results.csv_files import classes_table, curve_table, splits_table
from gdcurve.results.dataset import DatasetResult
from gdcurve.sampling.splits import splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.settings.command import predicting

EMBEDDINGS = (
    "On a few hundred texts, a column of embeddings beside the words often cuts the error by a "
    "tenth to a half. docs/text.md has a recipe."
)
OTHER_REPEATS = 20  # under the other split, where a guess is in doubt


def measure(prepared: Prepared, runner: Runner) -> DatasetResult:
    """Run the experiments, and return their tables with a record that holds every finding."""
    settings, split, contenders, experiments, record, target_error, why_measure = prepared
    schema, table = split.dataset.schema, split.dataset.table
    measured = _joined([runner.measure(experiment) for experiment in experiments], prepared)
    protocol = protocol_of(settings)
    answers = analyse(
        measured,
        protocol,
        left_out={name: each.selection.left_out(schema) for name, each in contenders.items()},
        uncalibrated=[name for name, each in contenders.items() if not each.model.calibrated],
        why_measure=why_measure,
        tolerance=settings.tolerance,
        target_error=target_error,
        forecast=settings.forecast,
    )
    best = answers.verdict.model
    classes = classes_table(measured, table.classes, np.bincount(table.labels))
    findings = [*record.findings, *measured.findings, *answers.findings]
    findings += _under_other_split(prepared, measured, best, Runner(runner.workers))
    if protocol.advises:
        rule = measured.metric.rule
        findings += unfound_classes(classes, best, rule)
        if settings.models:
            findings.append(Finding("remark", "This speaks only of the models that you named."))
        if table.text_names and not (table.numeric_names or table.categorical_names):
            findings.append(Finding("detail", EMBEDDINGS))
        findings += recipe(best, contenders[best].model, rule, table.classes)
        findings.append(Finding("use", "\n".join(predicting(settings, best))))
    rejected = sum(point.rejected_turns for point in measured.points.values())
    return DatasetResult(
        record=record.model_copy(
            update={
                "findings": tuple(findings),
                "rejected_turns": rejected,
                "verdict": answers.verdict,
            }
        ),
        curve=curve_table(measured).merge(answers.bands, how="left", on=["model", "m"]),
        summary=answers.summary,
        crossover=answers.crossover,
        forecast=answers.forecast,
        splits=splits_table(measured),
        classes=classes,
    )


def _joined(parts: list[Measurements], prepared: Prepared) -> Measurements:
    """The measurements of each set of columns as one, with the models in the order asked for."""
    models = tuple(prepared.contenders)
    points = {key: point for part in parts for key, point in part.points.items()}
    return replace(
        parts[0],
        models=models,
        sizes=tuple(sorted({m for _, m in points})),
        points={key: points[key] for key in sorted(points, key=lambda key: models.index(key[0]))},
        findings=tuple(finding for part in parts for finding in part.findings),
    )


def _under_other_split(
    prepared: Prepared, measured: Measurements, name: str, runner: Runner
) -> list[Finding]:
    """Score one model under the split that a doubtful guess passed over, and give both errors."""
    settings, split = prepared.settings, prepared.split
    model, selection = prepared.contenders[name]
    if (other := split.other) is None:
        return []
    table = selection.of(other.dataset).table
    try:
        splitter = splitter_for(table, other.dependence, spared=measured.metric.spared_rows)
    except GdcurveError:  # such as a class that lies within one of the other groups
        return []
    source = TableSource(splitter, features_of(table, settings), measured.metric)
    size = min(measured.sizes[-1], splitter.largest)
    experiment = Experiment(source, {name: model}, [size], OTHER_REPEATS, settings.seed)
    return both_errors(measured, split.tests_on, runner.measure(experiment), other.tests_on)
