"""From a user's file, frame or matrix to arrays, in four steps.

formats/ gives named columns of cells. columns/ has a class for each kind of column, which turns
cells into values. schema.py records the columns that the training rows have, reads later rows by
them, and lays values out as a `Table`. load.py takes an input through all of that.
"""
