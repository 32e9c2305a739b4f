"""Replace records and their files in such an order that a folder never contradicts itself.

Each record is first replaced by one that says it is incomplete, and is written whole only after its
files. A run that is killed at any step therefore leaves a folder that is whole or says it is not.
The caller of either public function holds the folder's lock.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from gdcurve.progress import Progress
from gdcurve.publishing.destination import check_replaceable
from gdcurve.publishing.ownership import COMPARISON, outdated_records, owned_files
from gdcurve.publishing.transaction import Step, apply_steps
from gdcurve.results.record import REPORT, Files, Record, RunRecord, is_drawing


def replace_results(
    out: Path, new: Mapping[Path, Files], progress: Progress, inputs: Collection[Path] = ()
) -> list[Path]:
    """Write results under `out`, and return the paths written.

    `new` maps each record's path to all of its files, the record among them. Earlier results that
    differ go to the history, and so do the groups and comparisons that described them.
    """
    changed = {record: files for record, files in new.items() if _results_differ(record, files)}
    outdated = [record for record in outdated_records(out, changed) if record not in new]
    check_replaceable(out, new, outdated, inputs)
    earlier = {record: owned_files(record) for record in (*outdated, *new)}
    contents = _by_path(new)

    to_keep = set()
    for record, paths in earlier.items():
        if record in changed or record in outdated:
            to_keep |= paths
        else:
            to_keep |= {path for path in paths if path.read_bytes() != contents.get(path)}
    apply_steps(out, _steps(earlier, new), to_keep, progress)
    if outdated:
        names = {path.name for record in outdated for path in earlier[record]}
        progress.note(f"These described them, and went with them: {', '.join(sorted(names))}")
    return sorted(contents)


def replace_drawings(out: Path, drawings: Mapping[Path, Files], progress: Progress) -> list[Path]:
    """Write new drawings of unchanged results, by their record's path, and return the paths.

    An earlier drawing that differs goes to the history, since a user may have edited it.
    """
    drawings = {record: _claimed_by(record, files) for record, files in drawings.items()}
    check_replaceable(out, drawings)
    contents = _by_path(drawings)
    to_keep = [path for path in contents if path.exists() and path.read_bytes() != contents[path]]
    apply_steps(out, list(contents.items()), to_keep, progress)
    return list(contents)


def _claimed_by(record: Path, drawings: Files) -> Files:
    """Leave out the report if the record does not own one, as those of format 1 do not."""
    if REPORT in Record.read(record).files:
        return drawings
    return {name: content for name, content in drawings.items() if name != REPORT}


def _by_path(new: Mapping[Path, Files]) -> dict[Path, bytes]:
    return {record.with_name(name): new[record][name] for record in new for name in new[record]}


def _results_differ(record: Path, files: Files) -> bool:
    """Return whether `files` differ from what is stored under `record`, drawings aside."""
    stored = [path for path in owned_files(record) if not is_drawing(path.name)]
    return not stored or any(path.read_bytes() != files.get(path.name) for path in stored)


def _steps(earlier: Mapping[Path, set[Path]], new: Mapping[Path, Files]) -> list[Step]:
    """Return the steps from the `earlier` files of every record concerned to the `new` ones."""
    # Groups and comparisons describe datasets, so they are the first to go and the last to come.
    records = sorted(earlier, key=lambda record: record.name == RunRecord.FILE)
    contents = _by_path(new)
    steps: list[Step] = []
    for record in records:
        if record.name != COMPARISON:
            # It lists the old files and the new, so that the next run may replace either.
            names = {path.name for path in earlier[record]} | set(new.get(record, ()))
            steps.append((record, Record(complete=False).to_json(dict.fromkeys(names, b""))))
        steps += [(path, None) for path in _record_last(record, earlier[record] - set(contents))]
    for record in reversed(records):
        if record in new:
            steps += [(path, contents[path]) for path in _writing_order(record, new[record])]
    return steps


def _writing_order(record: Path, names: Collection[str]) -> list[Path]:
    """Return the paths of a record's files, in the order in which they are safe to write.

    A JSON record comes last, as it declares its files complete. A comparison's table comes first,
    as nothing else would show that its pictures are gdcurve's if the run were killed.
    """
    paths = _record_last(record, [record.with_name(name) for name in names])
    return paths[::-1] if record.name == COMPARISON else paths


def _record_last(record: Path, paths: Collection[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: path == record)
