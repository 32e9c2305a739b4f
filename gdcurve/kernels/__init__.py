"""Compiled loops that do not vectorise. They know no settings and do no I/O."""
