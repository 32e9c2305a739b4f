"""Draw a results folder again from its CSVs."""

from pathlib import Path

from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.publishing import drawings
from gdcurve.publishing.destination import is_link, locked
from gdcurve.publishing.replacement import replace_drawings
from gdcurve.results.folder import dataset_folders, find_dataset, group_records, has_simulation
from gdcurve.results.loading import load_dataset, load_simulation
from gdcurve.results.record import GROUP_SUFFIX, Group, RunRecord
from gdcurve.results.run import Run


def redraw(folder: Path, progress: Progress, *, overlay: bool = False) -> list[Path]:
    """Draw every figure and report under `folder` again, and return their paths.

    `overlay` adds the published points. A CSV that was edited is used, with a note to `progress`.
    """
    if not (dataset_folders(folder) or has_simulation(folder)):
        raise UsageError(f"{folder} holds no results. Name a folder that gdcurve wrote.")
    with locked(folder):
        new = {}
        found = {
            path: load_dataset(path, progress, splits=False) for path in dataset_folders(folder)
        }
        groups = {path: Group.read(path) for path in group_records(folder)}
        progress.begin("drawing", len(found) + len(groups))
        for path, dataset in found.items():
            # A linked dataset lies outside the folder, so it is read but nothing is written there.
            if path == folder or not is_link(path):
                with drawings.reporting_damage(path):
                    new[path / RunRecord.FILE] = drawings.draw_dataset(dataset, overlay)
            progress.advance(1)
        for path, group in groups.items():
            members = [find_dataset(folder, name) for name in group.datasets]
            if datasets := [found[member] for member in members if member in found]:
                with drawings.reporting_damage(folder):
                    stem = path.name.removesuffix(GROUP_SUFFIX)
                    new[path] = drawings.draw_group(Run(datasets, group), stem, overlay)
            progress.advance(1)
        if has_simulation(folder):
            simulation = load_simulation(folder, progress)
            with drawings.reporting_damage(folder):
                new[folder / simulation.record.FILE] = drawings.draw_simulation(simulation)
        return replace_drawings(folder, new, progress)
