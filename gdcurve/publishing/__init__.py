"""Put results and their drawings in a folder, and change nothing there that gdcurve did not write.

A record owns the files that it lists (`ownership`). Every change is checked first (`destination`),
put in an order that is safe to interrupt (`replacement`), and undone if it fails (`transaction`).
"""

from gdcurve.publishing.comparison import compare
from gdcurve.publishing.redrawing import redraw
from gdcurve.publishing.saving import Publisher, prepare_simulation, save_simulation

__all__ = ["Publisher", "compare", "prepare_simulation", "redraw", "save_simulation"]
