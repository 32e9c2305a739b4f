"""A class for each kind of column. kinds.py chooses among them, from the training rows' cells."""
