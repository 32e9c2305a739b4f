"""Flags, TOML and Python all build the same validated record."""
