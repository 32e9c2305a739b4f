"""Does a chain four times as long move the paper's logistic curves?

Both chains see the same splits, so each size gives a paired z-score. If the default chain is long
enough, the scores are standard normal.
"""

import numpy as np

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.models.logistic import Logistic

TURNS = Logistic().turns
MODELS = [f"logistic:turns={turns}" for turns in (1, TURNS, 4 * TURNS)]

print("| Panel | Mean shift | Its standard error | Largest z | Mean shift of one turn |")
print("|---|--:|--:|--:|--:|")
all_scores = []
for name in PANELS:
    try:
        splits = gdcurve.run(name, models=MODELS, sizes="paper", repeats=1000).splits
    except gdcurve.GdcurveError:
        continue
    errors = splits.pivot(index=["m", "repeat"], columns="model", values="error")
    short, usual = (errors[model] - errors[MODELS[-1]] for model in MODELS[:2])
    by_size = usual.groupby("m")
    scores = (by_size.mean() / by_size.sem())[by_size.apply(np.count_nonzero) >= 30]
    all_scores += scores.tolist()
    cells = (
        f"{usual.mean():+.4f} | {usual.sem():.4f} | {scores.abs().max():.1f} | {short.mean():+.4f}"
    )
    print(f"| {name} | {cells} |", flush=True)
print(f"\n{len(all_scores)} scores: mean {np.mean(all_scores):.2f}, sd {np.std(all_scores):.2f}")
