"""From a prepared dataset to its result: the curves, and what the analysis finds in them."""

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.order import order_finding
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import Runner
from gdcurve.findings import Finding
from gdcurve.pipeline.preparation import Prepared
from gdcurve.results.csv_files import curve_table, splits_table
from gdcurve.results.dataset import DatasetResult
from gdcurve.sampling.splits import LeaveOneGroupOut
from gdcurve.scoring.holdout import TableSource

ORDER_REPEATS = 10  # two for each block of the file


def measure(prepared: Prepared, runner: Runner) -> DatasetResult:
    """Run the experiment, and return its tables with a record that holds every finding."""
    settings, features, experiment, record = prepared
    measured = runner.measure(experiment)
    answers = analyse(
        measured,
        features.protocol,
        tolerance=settings.tolerance,
        target_error=settings.target_error,
        forecast=settings.forecast,
    )
    findings = [*record.findings, *measured.findings, *answers.findings]
    if features.table.reading.get("split", {}).get("order_in_doubt"):
        findings += _check_order(prepared, measured, answers.best, Runner(runner.workers))
    rejected = sum(point.rejected_turns for point in measured.points.values())
    return DatasetResult(
        record=record.model_copy(update={"findings": tuple(findings), "rejected_turns": rejected}),
        curve=curve_table(measured).merge(answers.bands, how="left", on=["model", "m"]),
        summary=answers.summary,
        crossover=answers.crossover,
        forecast=answers.forecast,
        splits=splits_table(measured),
    )


def _check_order(
    prepared: Prepared, measured: Measurements, model: str, runner: Runner
) -> list[Finding]:
    """Score the model on whole blocks of the file too, and tell of both errors if they differ."""
    from gdcurve.dependence import blocks_of

    settings, features, experiment, _ = prepared
    splitter = LeaveOneGroupOut(features.table, blocks_of(features.table))
    source = TableSource(splitter, features, measured.metric)
    models, size = {model: experiment.models[model]}, min(measured.sizes[-1], splitter.largest)
    by_block = runner.measure(Experiment(source, models, [size], ORDER_REPEATS, settings.seed))
    finding = order_finding(measured, by_block)
    return [finding] if finding else []
