"""Looks inside one model: per-operator hooks, and `check`."""
