"""Which rows belong together, so that a split does not test on what it has trained on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.datasets.table import Table
from gdcurve.datasets.user.dates import parse_dates, to_seconds
from gdcurve.findings import Finding
from gdcurve.settings.run import TableOptions


def with_dependence(table: Table, columns: pd.DataFrame, options: TableOptions) -> Table:
    """`columns` is every column but the target, as read, for the table's rows."""
    groups = times = None
    used = {"groups": None, "time": None} | {
        key: name for key in ("groups", "time") if (name := getattr(options, key)) in columns
    }
    if used["groups"]:
        groups = pd.factorize(columns[used["groups"]], use_na_sentinel=False)[0].astype(np.int32)
    if used["time"]:
        column = columns[used["time"]]
        if column.dtype.kind in "iuf":
            times = column.to_numpy(np.float64)
        elif column.dtype.kind == "M":
            times = to_seconds(column)
        else:
            times = parse_dates(column.astype(str).tolist(), str(column.name))
    numeric = [i for i, name in enumerate(table.numeric_names) if name not in used.values()]
    levels = [i for i, name in enumerate(table.categorical_names) if name not in used.values()]
    findings = [Finding("split", f"Split by {name}.") for name in used.values() if name]
    if not findings:
        return table
    return replace(
        table,
        numeric=np.ascontiguousarray(table.numeric[:, numeric]),
        codes=np.ascontiguousarray(table.codes[:, levels]),
        numeric_names=tuple(table.numeric_names[i] for i in numeric),
        categorical_names=tuple(table.categorical_names[i] for i in levels),
        groups=groups,
        times=times,
        findings=(*table.findings, *findings),
        reading={**table.reading, "split": used},
    )
