"""The 654 points of Figure 1 in Ng and Jordan (NIPS 2001), read from the PDF's vector paths.

They are for comparison only; no computed curve depends on them.
"""

from pathlib import Path

import pandas as pd

KINDS = {"naive-bayes": "generative", "logistic": "discriminative"}
REPEATS = 1000  # splits behind each point, by the paper's caption


def published_curves() -> pd.DataFrame:
    """A row for each published point, with its dataset, model, m, error (±0.0002) and kind."""
    points = pd.read_csv(Path(__file__).with_suffix(".csv"))
    return points.assign(kind=points["model"].map(KINDS))
