"""Loops that NumPy cannot express, compiled by numba. They know no settings and do no I/O."""
