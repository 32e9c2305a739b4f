"""Which rows belong together, so that a split does not test on what it has trained on.

groups.py, times.py and copies.py each look for one kind. split.py decides, and says so.
"""

from gdcurve.datasets.dependence.split import with_dependence

__all__ = ["with_dependence"]
