"""What reading a user's table leaves for the search for rows that belong together."""

from dataclasses import dataclass

import pandas as pd

FILE_ORDER = "file-order"  # as the value of --time: the rows are in order of time


@dataclass(frozen=True, eq=False)
class Clues:
    """The columns that may hold groups or times, and what the options say of them."""

    columns: pd.DataFrame  # all but the target, as they were given, for the table's rows
    groups: tuple[str, ...] | None  # the columns that --groups names; () for none; None to search
    time: tuple[str, ...] | None  # likewise for --time: one column, or FILE_ORDER
    wanted: frozenset[str]  # columns that an option asks for as features
