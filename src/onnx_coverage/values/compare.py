"""The one comparison behind every execution verdict."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..report.model import Tolerance, Worst
from .types import Array, Value, element_name, is_float, value_text

_CHUNK = 1 << 20  # elements compared at once, which bounds the memory used
_PYTHON_SCALARS = {float: "f", int: "iu", str: "OU", bool: "b"}


class Difference(NamedTuple):
    """`kind` is empty when the values agree."""

    error: float | None = 0.0  # the largest absolute difference, where that is a finite number
    kind: str = ""
    reason: str = ""
    worst: Worst | None = None


def excess(expected: Array, got: Array, rtol: float, atol: float) -> Array:
    """How far each float is beyond its tolerance: above 0 is wrong. NaN equals only NaN."""
    if expected.dtype.name == "bfloat16":
        rtol = max(rtol, 2**-6)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        want, have = expected.astype(wide), got.astype(wide)
        same = np.ones(want.shape, bool)
        for a, b in ((want.real, have.real), (want.imag, have.imag)):
            same &= (a == b) | (np.isnan(a) & np.isnan(b))
        beyond = np.abs(have - want) - (atol + rtol * np.abs(want))
    return np.where(same, 0.0, np.where(np.isfinite(want) & np.isfinite(have), beyond, np.inf))


def compare_outputs(
    names: Sequence[str], expected: Sequence[Value], got: object, tolerance: Tolerance, random: Collection[str] = ()
) -> Difference:
    """Hold a runtime's outputs against the expected ones. Those in `random` need only type and shape."""
    if not isinstance(got, list | tuple):
        return Difference(None, "output count", f"expected a list of outputs, got {value_text(got)}")
    if len(got) != len(expected):
        return Difference(None, "output count", f"expected {len(expected)} outputs, got {len(got)}")
    return combine(
        [
            difference
            for name, want, have in zip(names, expected, got, strict=True)
            for difference in _compare(name, want, have, None if name in random else tolerance)
        ]
    )


def combine(differences: Sequence[Difference]) -> Difference:
    """The most telling difference, carrying the largest error of all."""
    wrong = [difference for difference in differences if difference.kind]
    for difference in wrong:
        if difference.error is None:
            return difference
    errors = [difference.error for difference in differences if difference.error is not None]
    chosen = max(wrong, key=lambda difference: difference.error or 0.0, default=Difference())
    return chosen._replace(error=max(errors, default=None if differences else 0.0))


def _compare(where: str, expected: Value, got: Value, tolerance: Tolerance | None) -> Iterator[Difference]:
    def other(kind: str) -> Difference:
        return Difference(None, kind, f"{where}: expected {value_text(expected)}, got {value_text(got)}")

    if isinstance(expected, list) and isinstance(got, list | tuple):
        if len(expected) != len(got):
            yield Difference(None, "length", f"{where}: expected {len(expected)} items, got {len(got)}")
            return
        for index, (want, have) in enumerate(zip(expected, got, strict=True)):
            yield from _compare(f"{where}[{index}]", want, have, tolerance)
    elif isinstance(expected, dict) and isinstance(got, dict):
        if odd := expected.keys() ^ got.keys():
            yield Difference(None, "keys", f"{where}: the key {min(map(repr, odd))} is on one side only")
            return
        for key, want in expected.items():
            have = got[key]
            # Bindings give the scalars of a map as Python numbers, which have no width.
            if isinstance(want, np.ndarray) and want.dtype.kind in _PYTHON_SCALARS.get(type(have), ""):
                have = np.array(have, want.dtype)
            yield from _compare(f"{where}[{key!r}]", want, have, tolerance)
    elif isinstance(expected, np.ndarray) and isinstance(got, np.ndarray | np.generic):
        if element_name(expected.dtype) != element_name(got.dtype):
            yield other("type")
        elif expected.shape != got.shape:
            yield other("shape")
        elif tolerance is None:
            yield Difference(None)
        else:
            yield _compare_tensors(where, expected, np.asarray(got), tolerance)
    elif expected is not None or got is not None:
        yield other("kind")


def _compare_tensors(where: str, expected: Array, got: Array, tolerance: Tolerance) -> Difference:
    name = element_name(expected.dtype)
    want, have = expected.reshape(-1), got.reshape(-1)
    largest, worst, worst_at, wrong = 0.0, 0.0, 0, 0
    for start in range(0, want.size, _CHUNK):
        a, b = want[start : start + _CHUNK], have[start : start + _CHUNK]
        if name != "string" and a.tobytes() == b.tobytes():
            continue
        errors = distances(a, b)
        beyond = excess(a, b, tolerance.rtol, tolerance.atol) if is_float(name) else errors
        largest = max(largest, float(errors.max()))
        wrong += int(np.count_nonzero(beyond > 0))
        if beyond.max() > worst:
            worst, worst_at = float(beyond.max()), start + int(beyond.argmax())
    error = largest if np.isfinite(largest) else None
    if not wrong:
        return Difference(error)
    index = tuple(int(i) for i in np.unravel_index(worst_at, expected.shape))
    show = (lambda item: repr(as_text(item))) if name == "string" else str
    element = Worst(where, index, show(want[worst_at])[:200], show(have[worst_at])[:200])
    reason = f"{where}{list(index)}: expected {element.expected}, got {element.got} ({wrong} of {want.size} differ)"
    return Difference(error, "values", reason, element)


def distances(expected: Array, got: Array) -> Array:
    """|got - expected| for flat tensors of one type: 0 where they are the same, inf where it is no number."""
    name = element_name(expected.dtype)
    if name == "string":
        return np.array([0.0 if as_text(a) == as_text(b) else np.inf for a, b in zip(expected, got, strict=True)])
    if name == "float" or name == "double":
        with np.errstate(all="ignore"):
            plain: Array = np.abs(got.astype(np.float64) - expected)
        if np.isfinite(plain).all():
            return plain
    if is_float(name):
        return excess(expected.astype(np.complex128), got.astype(np.complex128), 0.0, 0.0)
    # Subtracting as unsigned integers is exact where float64 is not: above 2**53.
    wide = np.uint64 if name.startswith("uint") else np.int64
    a, b = expected.astype(wide), got.astype(wide)
    return (np.maximum(a, b).view(np.uint64) - np.minimum(a, b).view(np.uint64)).astype(np.float64)


def as_text(item: object) -> object:
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    return str(item) if isinstance(item, str) else item
