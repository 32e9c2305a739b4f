"""Run a study, from its settings to its tables."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gdcurve.engine.experiment import library_versions
from gdcurve.engine.runner import Runner, running
from gdcurve.models.base import Model
from gdcurve.models.registry import build_models
from gdcurve.progress import SILENT, Progress
from gdcurve.publishing import prepare_simulation, save_simulation
from gdcurve.results.csv_files import curve_table
from gdcurve.results.record import SimulationRecord
from gdcurve.results.simulation import Simulation
from gdcurve.settings.fields import validated
from gdcurve.settings.run import RunOptions
from gdcurve.settings.simulation import SimulationSettings, build_settings
from gdcurve.simulation.asymptotes import asymptote_table
from gdcurve.simulation.bounds import margin_table, parameter_table
from gdcurve.simulation.efficiency import efficiency_table
from gdcurve.simulation.populations import Member, members_of
from gdcurve.simulation.scaling import scaling_tables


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
    with running(options, progress) as runner:
        members = members_of(settings)
        models = build_models(settings.models, trusted="models" in overrides)
        specs = zip(models, settings.models, strict=True)
        recorded = tuple(spec if isinstance(spec, str) else name for name, spec in specs)
        record = SimulationRecord(
            settings=settings.model_copy(update={"models": recorded}),
            kinds={name: model.kind for name, model in models.items()},
            versions=library_versions(),
        )
        if options.out:
            runner.checkpoint_folder = prepare_simulation(options.out, record)
        simulation = Simulation(record, _tables(runner, settings, members, models))
        if options.out:
            paths = save_simulation(simulation, options.out, progress)
            simulation = replace(simulation, paths=paths)
        runner.remove_checkpoints()
        return simulation


def _tables(
    runner: Runner, settings: SimulationSettings, members: list[Member], models: Mapping[str, Model]
) -> dict[str, pd.DataFrame]:
    tables = {"asymptotes": asymptote_table(members, models)}
    if settings.study == "scaling":
        tables |= scaling_tables(runner, settings, members, models, tables["asymptotes"])
        tables["lemma3"] = parameter_table(runner, settings, members)
        return tables | {"theorem4": margin_table(members)}
    experiments = [member.experiment(settings, models) for member in members]
    runner.plan(experiments)
    curves = [runner.measure(experiment) for experiment in experiments]
    tables["curve"] = pd.concat(map(curve_table, curves), ignore_index=True)
    if settings.study == "efficiency":
        tables["efficiency"] = efficiency_table(members, models, curves)
    return tables
