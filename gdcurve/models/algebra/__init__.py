"""Statistics and linear algebra that several models share."""
