"""How much is read. Each check runs as soon as its quantity is known."""

from gdcurve.errors import GdcurveError

LIMITS = {
    "bytes uncompressed": 2 * 10**9,
    "rows": 5_000_000,
    "columns": 50_000,
    "cells": 330_000_000,  # 8 GB, at the 24 bytes that a cell takes while it is parsed
    "dense features": 50_000,  # counting each level of a category
    "words or sparse features": 2**20,  # as many as scikit-learn's hashing gives
    "classes": 200,
}


def check(what: str, count: int, remedy: str = "Use a random sample of the rows.") -> None:
    if count > LIMITS[what]:
        raise GdcurveError(
            f"The data has {count:,} {what} and the limit is {LIMITS[what]:,}. {remedy}"
        )


def check_bytes(count: int) -> None:
    check("bytes uncompressed", count)


def check_shape(rows: int, columns: int) -> None:
    check("rows", rows)
    check("columns", columns, "Save the table with fewer.")
    check("cells", rows * columns)
