"""JSON Lines, and a JSON list of records. A list within a record stays a list."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from gdcurve.errors import GdcurveError, encodable
from gdcurve.reading import limits
from gdcurve.reading.formats.frames import of_frame
from gdcurve.reading.formats.sheet import Sheet

_REMEDY = 'Save a record such as {"text": "Hello", "label": "a"} on each line, or a list of them.'


def read_json(text: str, *, allow_one_row: bool) -> Sheet:
    """A lone record is taken for some other layout of JSON, unless one row is allowed."""
    records = list(_values(text.lstrip("\ufeff")))
    if len(records) == 1 and isinstance(records[0], list):
        records = records[0]
    too_few = len(records) == 1 and not allow_one_row
    if too_few or not all(isinstance(record, dict) for record in records):
        raise GdcurveError(f"It is JSON, but not a record for each row. {_REMEDY}")
    limits.check_shape(len(records), len(set(chain.from_iterable(records))))
    return of_frame(pd.DataFrame(records, dtype=object))


def _values(text: str) -> Iterator[Any]:
    """The JSON values that follow one another in the text."""
    decoder, non_space = json.JSONDecoder(object_hook=_with_encodable_text), re.compile(r"\S")
    count = end = 0
    while start := non_space.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise GdcurveError(
                f"It is not valid JSON at line {error.lineno:,}, character {error.colno:,} "
                f"({error.msg}). Correct it there."
            ) from None
        limits.check("rows", count := count + 1)
        yield value


def _with_encodable_text(record: dict[str, Any]) -> dict[str, Any]:
    """A text that was cut short may end in half an emoji, which pandas cannot store."""
    return {key: encodable(v) if isinstance(v, str) else v for key, v in record.items()}
