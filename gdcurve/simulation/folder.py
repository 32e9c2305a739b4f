"""Run a study from its settings to its folder of tables and figures, and redraw such a folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gdcurve.engine.experiment import library_versions
from gdcurve.engine.workers import Workers
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.kernels.compiler import announcing
from gdcurve.models.registry import build_model
from gdcurve.progress import SILENT, Progress
from gdcurve.results.csv_files import curve_table, read_csv, write_csv
from gdcurve.results.dataset import RECORD as RUN_RECORD
from gdcurve.results.dataset import write_record
from gdcurve.results.staging import prepare_folder, publishing
from gdcurve.settings.run import RunOptions, validated
from gdcurve.simulation.asymptotes import asymptote_table
from gdcurve.simulation.bench import Bench
from gdcurve.simulation.bounds import margin_table, parameter_table
from gdcurve.simulation.efficiency import efficiency_table
from gdcurve.simulation.scaling import scaling_tables
from gdcurve.simulation.settings import build_settings

RECORD, FORMAT = "simulation.json", 1


@dataclass(frozen=True, eq=False)
class Simulation:
    tables: dict[str, pd.DataFrame]  # by the stem of each one's file
    paths: list[Path]  # of the files written


def simulate(
    config: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
    **overrides: Any,
) -> Simulation:
    """Run the study in `config`, whose keys `overrides` replace. Files go to `out`, if given."""
    settings = build_settings(Path(config) if config else None, overrides)
    options = validated(RunOptions, {"out": out, "jobs": jobs, "scheduler": scheduler})
    models = dict(build_model(spec, trusted="models" in overrides) for spec in settings.models)
    record = {
        "format": FORMAT,
        "settings": settings.model_dump(mode="json"),
        "kinds": {name: model.kind for name, model in models.items()},
        "versions": library_versions(),
    }
    if options.out:
        _refuse_another_kind(options.out, settings.study)
    private = prepare_folder(options.out) if options.out else None
    bench = Bench(settings, models, Workers(options.jobs, options.scheduler), progress, private)
    with announcing(progress.compiling):
        tables = _study(bench)
    paths = _save(tables, record, options.out, progress) if options.out else []
    bench.forget_checkpoints()
    return Simulation(tables, paths)


def _study(bench: Bench) -> dict[str, pd.DataFrame]:
    members = bench.settings.members()
    tables = {"asymptotes": asymptote_table(members, bench.models)}
    if bench.settings.study == "scaling":
        tables |= scaling_tables(bench, tables["asymptotes"])
        return tables | {"lemma3": parameter_table(bench), "theorem4": margin_table(members)}
    curves = bench.curves()
    tables["curve"] = pd.concat(map(curve_table, curves), ignore_index=True)
    if bench.settings.study == "efficiency":
        tables["efficiency"] = efficiency_table(bench, curves)
    return tables


def _refuse_another_kind(out: Path, study: str) -> None:
    """Its other files would stay, beside a curve.csv that they do not describe."""
    try:
        earlier = _read_record(out)["settings"]["study"]
    except GdcurveError:
        earlier = "run" if RUN_RECORD in [path.name for path in out.glob("*.json")] else study
    if earlier != study:
        kind = "a run" if earlier == "run" else f"the study {earlier!r}"
        raise UsageError(f"{out} holds the results of {kind}. Choose another --out.")


def _save(
    tables: Mapping[str, pd.DataFrame], record: dict, out: Path, progress: Progress
) -> list[Path]:
    with publishing(out, progress) as staged:
        for name, table in tables.items():
            write_csv(table, staged / f"{name}.csv")
        write_record(record, staged / RECORD)
        _draw(record, staged, staged)
        return [out / path.name for path in sorted(staged.iterdir())]


def redraw(folder: str | PathLike[str]) -> list[Path]:
    """Draw a simulation's figures anew from its CSVs, and return their paths."""
    folder = Path(folder)
    record = _read_record(folder)
    with publishing(folder, keep_history=False) as staged:
        try:
            return [folder / path.name for path in _draw(record, folder, staged)]
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise _damaged(folder, f"{type(error).__name__}: {error}") from None


def _draw(record: dict, tables: Path, pictures: Path) -> list[Path]:
    from gdcurve.plots.saving import save_figure
    from gdcurve.plots.theory import study_figures

    def read(name: str) -> pd.DataFrame:
        try:
            return read_csv(tables / f"{name}.csv")
        except OSError as error:
            raise _damaged(tables, f"{name}.csv: {error.strerror}") from None

    figures = study_figures(record["settings"], record["kinds"], read)
    return [path for name in figures for path in save_figure(figures[name], pictures / name)]


def _read_record(folder: Path) -> dict:
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        version, _ = record["format"], record["settings"]["study"]
    except (OSError, ValueError, KeyError, TypeError):
        raise _damaged(folder, f"{RECORD} is missing or damaged") from None
    if version != FORMAT:
        raise GdcurveError(f"{folder} has format {version}, not {FORMAT}. Upgrade gdcurve.")
    return record


def _damaged(folder: Path, cause: str) -> GdcurveError:
    return GdcurveError(f"Cannot read the simulation in {folder} ({cause}). Run it again.")
