"""Selects cases, and measures them in worker processes. `measure.measure` is the way in."""
