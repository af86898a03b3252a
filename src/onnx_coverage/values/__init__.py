"""Tensors, sequences, maps and optionals: their types, their files and their comparison."""
