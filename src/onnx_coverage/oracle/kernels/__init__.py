"""Kernels, written from the specification, for where onnx's are wrong, refuse, or misread an old version."""

from . import (
    activations,
    indexing,
    ml,
    normalization,
    open_results,
    quantized,
    recurrent,
    reductions,
    sampling,
    signal,
    text,
    trees,
    windows,
)
from .node import Kernel

KERNELS: dict[str, Kernel] = {}
for family in (
    activations,
    indexing,
    ml,
    normalization,
    open_results,
    quantized,
    recurrent,
    reductions,
    sampling,
    signal,
    text,
    trees,
    windows,
):
    KERNELS |= family.KERNELS
