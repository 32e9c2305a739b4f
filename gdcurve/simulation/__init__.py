"""Learning curves on known populations, and the studies of the paper's theory built on them."""

from gdcurve.simulation.studies import simulate

__all__ = ["simulate"]
