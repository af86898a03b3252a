"""The test suite as a Python library."""
