"""Tells a fault from rounding, by the largest difference relative to the largest expected value.

A case's element-wise tolerances would flag hundreds of healthy nodes in a real network.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ..report.model import Tolerance
from ..values.compare import Difference, combine, compare_outputs
from ..values.types import Value, arrays_in, element_name, is_float, is_integer

_FLOAT_NOISE = 1e-4  # also for double, which some kernels compute in float
_NOISE = {"float16": 1e-2, "bfloat16": 5e-2}
MOST_NOISE = 0.15  # one step of an 8-bit float, or the flips of many quantizers
QUANTIZERS = ("QuantizeLinear", "DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul")
# Their terms can cancel, which leaves an error that follows the inputs' size rather than the output's.
_SUMS = (
    "ReduceSum",
    "ReduceMean",
    "CumSum",
    "AveragePool",
    "GlobalAveragePool",
    "Sum",
    "Mean",
    "MatMul",
    "Gemm",
    "Conv",
)


def noise(elements: Iterable[str], quantized: bool = False) -> float:
    """The relative difference that rounding in the coarsest of these types explains."""
    levels = (_NOISE.get(element, _FLOAT_NOISE) for element in elements)
    return MOST_NOISE if quantized else max(levels, default=_FLOAT_NOISE)


def magnitude(value: Value) -> float:
    floats = (
        np.abs(array.astype(np.complex128 if array.dtype.kind == "c" else np.float64))
        for array in arrays_in(value)
        if is_float(element_name(array.dtype))
    )
    return max((float(sizes[np.isfinite(sizes)].max(initial=0)) for sizes in floats), default=0.0)


def allowance(op: str, inputs: Value, expected: Value) -> float:
    """The absolute difference that one healthy node may show in one output."""
    elements = [element_name(array.dtype) for array in arrays_in([inputs, expected])]
    level = noise(elements, op in QUANTIZERS and not any(is_integer(element) for element in elements))
    cancelled = level / 100 * magnitude(next(iter(inputs.values()))) if op in _SUMS else 0.0
    return level * magnitude(expected) + cancelled + 1e-30


def compare_within(
    names: Sequence[str],
    expected: Sequence[Value],
    got: object,
    allowed: Sequence[float],
    random: set[str],
    steps: int = 0,
) -> Difference:
    """Each output may differ by its own allowance, and integers by `steps`."""
    if not isinstance(got, list | tuple) or len(got) != len(expected):
        return compare_outputs(names, expected, got, Tolerance())
    differences = []
    for name, want, have, atol in zip(names, expected, got, allowed, strict=True):
        difference = compare_outputs([name], [want], [have], Tolerance(0.0, atol), random)
        is_flip = (
            isinstance(want, np.ndarray)
            and is_integer(element_name(want.dtype))
            and 0 < (difference.error or 0) <= steps
        )
        differences.append(Difference(difference.error) if is_flip else difference)
    return combine(differences)
