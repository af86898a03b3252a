"""Compares strings that may spell numbers."""

import math
import re

import numpy as np
from numpy.typing import ArrayLike

from ..values.compare import as_text

_INTEGER = re.compile(r"[+-]?[0-9]+")
_FLOAT = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|nan)", re.IGNORECASE)
_ROUNDING = 1e-5  # six significant digits, which is what C's %g prints


def assert_almost_equal_string(expected: ArrayLike, value: ArrayLike) -> None:
    """Words and integers must be equal. Strings that spell floats may differ by rounding."""
    want, have = np.asarray(expected, object), np.asarray(value, object)
    if want.shape != have.shape:
        raise AssertionError(f"expected the shape {want.shape}, got {have.shape}")
    for index in np.ndindex(want.shape):
        a, b = str(as_text(want[index])), str(as_text(have[index]))
        if a != b and not _same_float(a, b):
            raise AssertionError(f"at {list(index)}: expected {a!r}, got {b!r}")


def _same_float(a: str, b: str) -> bool:
    if not (_FLOAT.fullmatch(a) and _FLOAT.fullmatch(b)) or (_INTEGER.fullmatch(a) and _INTEGER.fullmatch(b)):
        return False
    x, y = float(a), float(b)
    if math.isinf(x) or math.isinf(y):
        return x == y and "inf" in a.lower() and "inf" in b.lower()
    return math.isclose(x, y, rel_tol=_ROUNDING) or (math.isnan(x) and math.isnan(y))
