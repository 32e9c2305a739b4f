"""Hold a results folder against the published Figure 1."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from gdcurve.analysis.paper import gaps_to_paper
from gdcurve.errors import UsageError
from gdcurve.plots.figures import grid_figure
from gdcurve.plots.saving import save_figure
from gdcurve.results.csv_files import write_csv
from gdcurve.results.result import COMPARISON, Result, load
from gdcurve.results.staging import publishing


def compare(folder: Path) -> tuple[pd.DataFrame, list[Path]]:
    """Write comparison.csv and the overlaid figure in `folder`; return the table and the paths."""
    stored = load(folder)
    panels = tuple(d for d in stored.datasets if d.panel and d.metric == "error")
    if not panels:
        raise UsageError(f"{folder} holds no run of the paper's panels with the metric `error`.")
    kinds = {model: kind for dataset in panels for model, kind in dataset.kinds.items()}
    gaps = gaps_to_paper(Result(panels).curve, kinds)
    if gaps.empty:
        raise UsageError(
            f"No curve in {folder} can be compared: that needs a generative or discriminative "
            "model at the paper's sizes (--sizes paper)."
        )
    group = stored.as_group()
    title = f"{group.title or 'gdcurve'}, with the published points"
    group = replace(group, datasets=[dataset.name for dataset in panels], title=title)
    with publishing(folder, keep_history=False) as staged:
        write_csv(gaps, staged / f"{COMPARISON}.csv")
        save_figure(grid_figure(panels, group, overlay=True), staged / COMPARISON)
        return gaps, [folder / path.name for path in sorted(staged.iterdir())]
