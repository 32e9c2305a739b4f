"""A run's results: its typed record, its tables, and the folder that keeps them safe."""
