"""One typed, validated record of what to run. Flags, TOML and Python all build it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict


class TableOptions(BaseModel):
    """How to read a user's table."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    target: str | None = None
    classes: tuple[str, ...] | None = None
    positive: str | None = None
    threshold: Literal["median"] | float | None = None
    drop: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None
    categorical: tuple[str, ...] = ()
    header: bool = True
    test: Path | None = None
