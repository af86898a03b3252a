"""Writes a case as a standalone Python script."""
