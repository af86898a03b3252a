"""Values for a type: converted, relabelled or drawn, and always held exactly."""

from functools import cache

import numpy as np

from ...values.types import REALS, Array, dtype_of, element_name, is_float, is_integer

_CANDIDATES = (1, 3, -2, 2, 6, -1, 4, 0.5, -3, 5, 1.5, 7, 8, -4, 9)
_WORDS = ("one", "two", "trois", "vier", "cinq", "six", "siete", "åtta")


class UnfitError(Exception):
    """The values do not suit the type."""


def _wide(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def convert(array: Array, name: str, *, rounding: bool = False) -> Array:
    """The same numbers in another type. With `rounding`, floats may round but not overflow or vanish."""
    source = element_name(array.dtype)
    if source == name:
        return array
    if "string" in (source, name) or source.startswith("complex"):
        raise UnfitError
    wide = _wide(array)
    result = wide.astype(dtype_of(name))
    back = _wide(result)
    exact = np.array_equal(back, wide, equal_nan=True)
    close = rounding and is_float(name) and np.allclose(back, wide, rtol=2**-3, atol=1e-4, equal_nan=True)
    if not exact and not (close and name in REALS):
        raise UnfitError
    return result


def settle(array: Array, name: str) -> Array:
    """A result in its output type. A fraction is kept only where truncation, flooring and rounding agree."""
    if is_integer(name) and element_name(array.dtype) in REALS:
        wide = _wide(array)
        whole = np.floor(wide + 1e-9)
        fraction = wide - whole
        if not np.all((np.abs(fraction) < 1e-9) | ((wide > 0) & (fraction > 0.02) & (fraction < 0.45))):
            raise UnfitError
        array = np.asarray(whole)
    return convert(array, name, rounding=True)


@cache
def palette(*names: str) -> Array:
    """A few values other than zero, in the first type, that all the types hold exactly."""
    if names[0] == "string":
        return np.array(_WORDS, object)
    numbers = np.array([n for n in _CANDIDATES if all(_holds(name, n) for name in names)], np.float64)
    if names[0].startswith("complex") and len(set(names)) == 1:
        return (numbers + 1j * numbers[::-1]).astype(dtype_of(names[0]))
    return numbers.astype(dtype_of(names[0]))


def _holds(name: str, number: float) -> bool:
    try:
        convert(np.array(number, np.float64), name)
    except UnfitError:
        return name == "string"
    return True


def _with_zero(*names: str) -> Array:
    values = palette(*names)
    if not all(_holds(name, 0) for name in names):
        return values
    zero = np.array([""], object) if names[0] == "string" else np.zeros(1, values.dtype)
    return np.concatenate([zero, values])


def relabel(array: Array, known: Array, name: str) -> Array:
    """Replace each of the sorted `known` numbers by a value of the type. Zero, the filler, stays zero."""
    wide = _wide(array)
    if not np.isin(wide, [0, *known]).all() or ((wide == 0).any() and not _holds(name, 0)):
        raise UnfitError
    values = _with_zero(name)
    offset = len(values) - len(palette(name))
    rank = np.searchsorted(known, wide)
    # A type with one value beside zero must use both, or its tensors would be uniform.
    codes = (rank + 1) % len(values) if len(palette(name)) < 2 else offset + rank % len(palette(name))
    return np.asarray(values[np.where(wide == 0, 0, codes).reshape(-1)]).reshape(array.shape)


def draw(like: Array, names: tuple[str, ...], attempt: int, random: np.random.Generator) -> Array:
    """Fresh values. Later attempts keep to small positive ones, which more operators accept."""
    values = _with_zero(*names) if attempt == 0 or len(palette(*names)) < 2 else palette(*names)
    if attempt > 1 and names[0] != "string" and len(values) > 3:
        positive = values[_wide(values).real > 0]
        values = positive[: 2 + attempt % 4]
    order = np.resize(random.permutation(len(values)), like.size)
    return np.asarray(values[random.permutation(order)]).reshape(like.shape)
