"""Metrics, and the sources that draw training sets and judge the fits to them."""
