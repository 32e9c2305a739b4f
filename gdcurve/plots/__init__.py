"""Figures and the report, drawn from stored results. Matplotlib's settings are read, never set."""
