"""The datasets that ship with gdcurve, and the paper's published points."""
