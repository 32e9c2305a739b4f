"""How large a table may be. Each check runs as soon as its quantity is known."""

from gdcurve.errors import GdcurveError

MAX_BYTES = 2 * 10**9
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000  # in the file; --columns may pick fewer than MAX_FEATURES from them
MAX_FEATURES = 5_000
MAX_CLASSES = 200
MAX_MEMORY = 8 * 10**9

_TABLE_COPIES = 3
_SCORE_ARRAYS = 4


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise GdcurveError(
            f"The data is larger than the limit of {MAX_BYTES / 1e9:g} GB, uncompressed. "
            "Use a random sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table by its outline, before its cells are read."""
    if rows > MAX_ROWS:
        raise GdcurveError(
            f"The table has {rows:,} rows and the limit is {MAX_ROWS:,}. "
            "Use a random sample of them."
        )
    if columns > MAX_COLUMNS:
        raise GdcurveError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}, of which "
            f"{MAX_FEATURES:,} can be used. Save it with fewer columns."
        )
    _check_memory(_TABLE_COPIES * rows * columns, f"{rows:,} rows of {columns:,} columns")


def check_encoded(rows: int, numeric: int, levels: dict[str, int], classes: int) -> None:
    """Refuse a table that the models could not hold. `levels` is by categorical column."""
    features = numeric + sum(levels.values())
    if features > MAX_FEATURES:
        remedy = "Choose fewer columns with --columns or --drop."
        if features > 2 * numeric:
            widest = max(levels, key=levels.__getitem__)
            remedy = f"{widest!r} alone has {levels[widest]:,} levels. {remedy}"
        raise GdcurveError(
            f"The table has {features:,} features after one-hot encoding and the limit is "
            f"{MAX_FEATURES:,}. {remedy}"
        )
    weights = min(features, rows) * (1 if classes == 2 else classes)
    cells = _TABLE_COPIES * rows * (numeric + len(levels))
    _check_memory(
        cells + _SCORE_ARRAYS * rows * classes + weights**2,
        f"{rows:,} rows, {features:,} encoded features and {classes:,} classes",
    )


def _check_memory(doubles: int, what: str) -> None:
    if 8 * doubles > MAX_MEMORY:
        raise GdcurveError(
            f"{what} would need about {8 * doubles / 1e9:,.1f} GB of memory and the limit is "
            f"{MAX_MEMORY / 1e9:g} GB. Use fewer rows, columns or classes."
        )
