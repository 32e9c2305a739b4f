"""Cut an experiment into work units, run them on workers, and add them up in order."""
