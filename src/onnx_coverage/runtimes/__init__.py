"""A folder for each runtime: its import-light `DESCRIPTION`, and its adapter, which only workers import."""
