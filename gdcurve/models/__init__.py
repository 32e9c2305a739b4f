"""The classifiers: one family a file, behind the interface in `base`."""
