"""Learning curves on known populations, and the studies of the paper's theory built on them."""

from gdcurve.simulation.folder import Simulation, redraw, simulate

__all__ = ["Simulation", "redraw", "simulate"]
