"""A run's results: its typed record, its tables, their text, and how they are read back."""
