"""Measures a difference relative to the size of what was expected, and says how much of it a healthy node may show.

A case's element-wise tolerances would flag hundreds of healthy nodes in a real network.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..report.model import Tolerance
from ..values.compare import Difference, compare_outputs, distances
from ..values.types import Array, Value, arrays_in, element_name, is_float, is_integer

FLOAT_LEVEL = 1e-4  # also for double, which some kernels compute in float
LEVELS = {"float16": 1e-2, "bfloat16": 5e-2}
_SMALLEST = {"float16": 2.0**-14}  # below this size a type has fewer digits
_ORDINARY = 100.0  # values up to this are never outliers
_GAP = 32  # values this many times larger than all the rest are, as a mask's are
_PAST_MEDIAN = 1000


class Gap(NamedTuple):
    """How far a value is from the one expected."""

    largest: float = 0.0  # as a share of the expected value's size
    typical: float = 0.0  # for floats the root mean square of those shares; for others, the share that differs
    kind: str = ""  # set where the difference is no number: that of `Difference`, or "finiteness"
    is_exact: bool = False  # whether it is in integers, booleans or strings, which have no allowance
    bias: float = 0.0  # the share by which it is too large or too small as a whole, which rounding seldom causes
    error: float = 0.0  # `largest` as an amount, for a value of ordinary size

    def is_within(self, level: float) -> bool:
        return self.largest <= (0.0 if self.is_exact else level)

    @property
    def share(self) -> float | None:
        """The one figure to show. A few labels that flip are a small difference, however far apart they are."""
        if self.kind:
            return None
        return min(self.largest, self.typical) if self.is_exact else self.largest


def widest(gaps: Iterable[Gap]) -> Gap:
    found = [gap for gap in gaps if gap.largest]
    if not found:
        return Gap()
    largest, typical, kinds, exact, biases, errors = zip(*found, strict=True)
    return Gap(max(largest), max(typical), max(kinds), any(exact), max(biases), max(errors))


def level_of(value: Value) -> float:
    """The share that rounding in the coarsest of a value's types explains."""
    return max((LEVELS.get(element_name(a.dtype), FLOAT_LEVEL) for a in arrays_in(value)), default=FLOAT_LEVEL)


def _sizes(array: Array) -> Array:
    """Absolute values, with 0 for those that are not finite."""
    is_plain = array.dtype in (np.float32, np.float64) or array.dtype.kind == "c"
    sizes = np.abs(array if is_plain else array.astype(np.float64)).reshape(-1)
    return np.asarray(sizes if np.isfinite(sizes.max(initial=0)) else np.where(np.isfinite(sizes), sizes, 0))


def ordinary_size(value: Value) -> float:
    """The largest of the floats that are no outliers. A masked -1e9 must excuse nothing in its neighbours."""
    floats = (array for array in arrays_in(value) if is_float(element_name(array.dtype)))
    return max((_largest_ordinary(_sizes(array)) for array in floats), default=0.0)


def _largest_ordinary(sizes: Array) -> float:
    top = float(sizes.max(initial=0))
    while top > _ORDINARY:
        rest = sizes[sizes < top / 4]
        if not rest.size or rest.max() > top / _GAP:
            return min(top, max(_ORDINARY, _PAST_MEDIAN * float(np.median(sizes[sizes > 0]))))
        sizes, top = rest, float(rest.max())
    return top


def form_difference(name: str, expected: Value, got: Value) -> Difference:
    """Any difference in kind, type or shape."""
    return compare_outputs([name], [expected], [got], Tolerance(), random=[name])


def gap(expected: Value, got: Value, least_size: float = 0.0) -> Gap:
    """Each element's difference is relative to its own size, or to its tensor's ordinary size if that is larger."""
    if kind := form_difference("", expected, got).kind:
        return Gap(math.inf, math.inf, kind)
    return widest(_tensor_gap(want, have, least_size) for want, have in _tensor_pairs(expected, got))


def _tensor_pairs(expected: Value, got: Value) -> Iterator[tuple[Array, Array]]:
    if isinstance(expected, list | dict):
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            yield from _tensor_pairs(expected[key], got[key])
    elif expected is not None:
        yield expected.reshape(-1), np.asarray(got).reshape(-1)


def _tensor_gap(expected: Array, got: Array, least_size: float) -> Gap:
    if np.array_equal(expected, got):
        return Gap()
    element, apart = element_name(expected.dtype), distances(expected, got)
    if not apart.any():
        return Gap()
    if not is_float(element):
        largest = float(apart.max()) / max(1.0, float(_sizes(expected).max())) if is_integer(element) else 1.0
        return Gap(largest, np.count_nonzero(apart) / apart.size, is_exact=True)
    if np.isinf(apart.max()):
        return Gap(math.inf, math.inf, "finiteness")
    sizes = _sizes(expected)
    ordinary = max(_largest_ordinary(sizes), least_size, _SMALLEST.get(element, 1e-30))
    scales = np.maximum(sizes, ordinary)
    shares = apart / scales
    largest = float(shares.max())
    bias = _bias(sizes / scales, _sizes(got) / scales) if largest > FLOAT_LEVEL else 0.0  # less needs no explaining
    return Gap(largest, math.sqrt(shares @ shares / shares.size), bias=bias, error=largest * ordinary)


def _bias(expected: Array, got: Array) -> float:
    total = float(expected.sum(dtype=np.float64))
    return abs(float(got.sum(dtype=np.float64)) - total) / max(total, 1.0)


def tolerance_for(expected: Value, level: float) -> Tolerance:
    """The widest tolerance of a case that lets no gap over `level` pass."""
    return Tolerance(level / 2, level / 2 * ordinary_size(expected))


def explain(name: str, expected: Value, got: Value, level: float) -> Difference:
    """Where a value that is not within `level` misses by most."""
    difference = compare_outputs([name], [expected], [got], tolerance_for(expected, level))
    return difference if difference.kind else _largest_miss(name, expected, got)


def _largest_miss(name: str, expected: Value, got: Value) -> Difference:
    """For bfloat16, which a tolerance always allows two units, and for sequences of tensors of unlike sizes."""
    pairs = zip(*_tensor_pairs(expected, got), strict=True)
    want, have = ([array.astype(np.float64) for array in arrays] for arrays in pairs)
    return compare_outputs([name], [want], [have], Tolerance(0.0, 0.0))
