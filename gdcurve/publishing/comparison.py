"""Compare stored curves with the paper's Figure 1, and save the comparison beside them."""

from pathlib import Path

import pandas as pd

from gdcurve.analysis.paper import gaps_to_paper
from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.publishing import drawings
from gdcurve.publishing.destination import locked
from gdcurve.publishing.ownership import COMPARISON
from gdcurve.publishing.replacement import replace_results
from gdcurve.results.csv_files import csv_bytes
from gdcurve.results.loading import load_run, require_datasets
from gdcurve.results.run import Run


def compare(out: Path, progress: Progress) -> tuple[pd.DataFrame, list[Path]]:
    """Compare the panels stored in `out` with the published points, and write the comparison there.

    Return the table of gaps, as in comparison.csv, and the paths written.
    """
    require_datasets(out)  # Do this first, since taking the lock would create files in `out`.
    with locked(out), drawings.reporting_damage(out):
        stored = load_run(out, edit_notes=progress, splits=False)
        panels = [each for each in stored.datasets if each.panel and each.measure.published]
        kinds = {model: kind for panel in panels for model, kind in panel.kinds.items()}
        if not panels or (gaps := gaps_to_paper(Run(panels).curve, kinds)).empty:
            raise UsageError(
                f"No curve in {out} can be compared: that needs one of the paper's panels at its "
                "sizes, the metric `error`, and a generative or discriminative model."
            )
        shown = [panel for panel in panels if panel.name in set(gaps["dataset"])]
        group = stored.as_group()
        title = f"{group.title or 'gdcurve'}, with the published points"
        group = group.model_copy(update={"datasets": [each.name for each in shown], "title": title})
        files = drawings.draw_grid(Run(shown, group), Path(COMPARISON).stem, overlay=True)
        files[COMPARISON] = csv_bytes(gaps)
        return gaps, replace_results(out, {out / COMPARISON: files}, progress)
