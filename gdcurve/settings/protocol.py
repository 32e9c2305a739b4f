"""The two ways in which a dataset is run: as in the paper, or as a user's own table."""

from dataclasses import dataclass
from typing import Literal

FeatureMode = Literal["rescale", "standardize", "discretize", "none"]


@dataclass(frozen=True)
class Protocol:
    features: FeatureMode  # the default of --features
    scales_each_split: bool  # by its own training rows, and not by the whole table
    reweights_classes: bool  # undo the shortage of a rare class among the test rows
    keeps_papers_repeats: bool  # 1,000 splits at the paper's sizes, even where that is slow
    advises: bool  # the answer says what to do, and not how the models converge


PAPER = Protocol(
    features="rescale",
    scales_each_split=False,
    reweights_classes=False,
    keeps_papers_repeats=True,
    advises=False,
)
USERS = Protocol(
    features="standardize",
    scales_each_split=True,
    reweights_classes=True,
    keeps_papers_repeats=False,
    advises=True,
)
