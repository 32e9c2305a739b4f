"""Which rows belong together, so that a split does not test on what it has trained on.

split.py decides, and says so. The other files each look for one kind of dependence. They ask how
alike pairs of rows are (likeness.py), and whether a split by row flatters a quick model
(quick_model.py).
"""

from gdcurve.dependence.order import blocks_of
from gdcurve.dependence.split import with_dependence, without_split_columns

__all__ = ["blocks_of", "with_dependence", "without_split_columns"]
