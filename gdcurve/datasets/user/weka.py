"""ARFF, dense or sparse. liac-arff is stricter than Weka, so each line is first put in its form."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import tidy
from gdcurve.datasets.user.names import loosely
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"(?:{_QUOTED}|[^\s,]+)"
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%])*")
_TYPE = rf"(?i)(@attribute\s+{_VALUE}\s+){{}}\b.*"


def read_arff(text: Iterable[str], options: TableOptions) -> Sheet:
    import arff

    lines = [_plain(line, number) for number, line in enumerate(text, 1)]
    sparse = all(line[:1] in "@{" for line in lines)
    try:
        content = arff.load(
            lines, encode_nominal=True, return_type=arff.LOD if sparse else arff.DENSE
        )
    except arff.ArffException as error:  # its own str() fails on a value with a percent sign
        cause = tidy(error.message.replace("%d", str(error.line)))[:200]
        raise GdcurveError(f"It is not valid ARFF. {cause}") from None
    rows, attributes, matrix = content["data"], content["attributes"], None
    if sparse:
        # A column that an option names, or that is more than a number, is an ordinary column.
        asked = (options.target, options.groups, options.time, *options.drop, *options.categorical)
        named = set(map(loosely, filter(None, asked)))
        dense = {i for row in rows for i, value in row.items() if value is None}
        for index, (name, kind) in enumerate(attributes):
            number = len(kind) <= 2 if isinstance(kind, list) else kind != "STRING"
            if options.columns or loosely(name) in named or not number:
                dense.add(index)
        cells = [(v, r, i) for r, row in enumerate(rows) for i, v in row.items() if i not in dense]
        if cells:
            values, *places = np.array(cells).T
            matrix = csr_array((values, np.array(places, int)), (len(rows), len(attributes)))
        limits.check_shape(len(rows), len(kept := sorted(dense)))
        rows, attributes = (
            [[r.get(i, 0) for i in kept] for r in rows],
            [attributes[i] for i in kept],
        )
    frame = pd.DataFrame(rows, columns=[name for name, _ in attributes])
    for name, kind in attributes:
        if isinstance(kind, list):
            codes = frame[name].astype(float).fillna(-1).astype(int)
            frame[name] = pd.Categorical.from_codes(codes, kind)
    return Sheet(frame, sparse=matrix)


def _plain(line: str, number: int) -> str:
    line = _UNCOMMENTED.findall(line)[0].strip() if "%" in line else line.strip()
    if line.startswith("@"):  # it refuses dates, and would cut the fraction off an integer
        line = re.sub(_TYPE.format("date"), r"\1string", line.replace("\t", " "))
        return re.sub(_TYPE.format("integer"), r"\1numeric", line)
    if line.endswith("}") and re.search(r"[,\s]\{\s*[\d.]+\s*\}$", line):
        raise GdcurveError(f"Line {number:,} has a weight. Weights are unsupported: remove them.")
    return line if line.startswith("{") else ",".join(re.findall(_VALUE, line))
