"""Rounds differently on purpose, to measure how far rounding alone can move a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest

import numpy as np

from ..values.types import Array, Value, arrays_in, element_name, is_float, map_arrays
from . import closeness
from .closeness import Gap
from .evidence import Errors
from .kinds import EXACT, QUANTIZERS
from .step import Step

PASSES = 8
_MARGIN = 3.0  # how many times further than any pass a healthy runtime may be
_LEAST_BIAS = 0.01  # a few passes can all be unbiased by chance
_ULP = {"float": 2.0**-21, "double": 2.0**-21, "float16": 2.0**-10, "bfloat16": 2.0**-7}  # a few, for float
_GLIMPSE = 1024


def explains(spreads: Sequence[Gap], gap: Gap) -> bool:
    """Whether a gap is of the size and kind that rounding was seen to cause."""
    if gap.kind:
        return any(spread.kind == gap.kind for spread in spreads)
    spread = closeness.widest(spreads)
    is_as_near = gap.largest <= _MARGIN * spread.largest and gap.typical <= _MARGIN * spread.typical
    return is_as_near and gap.bias <= _MARGIN * spread.bias + _LEAST_BIAS


def glimpse(step: Step) -> list[Value]:
    floats = (array for array in arrays_in(step.inputs) if is_float(element_name(array.dtype)))
    return [array.reshape(-1)[:: 1 + array.size // _GLIMPSE].copy() for array in floats]


@cache
def _table() -> Array:
    """Numbers of either sign, from 0.5 to 1 in size."""
    random = np.random.default_rng(0)
    return np.asarray(random.uniform(0.5, 1, 65521) * random.choice([-1, 1], 65521), np.float32)


class Noise:
    """One pass. An odd one mirrors the pass before it, so that a value near a tie falls on both of its sides.

    `errors` are the amounts by which the outputs of a runtime's nodes were measured to differ, by key.
    """

    def __init__(self, number: int, errors: Errors | None = None) -> None:
        self._random = np.random.default_rng(number // 2)
        self._sign, self._growth = (-1) ** number, 2 ** (number // 2)
        self._errors = errors or {}

    def _shaken(self, array: Array, error: float = 0.0, *, keep_round: bool = False) -> Array:
        element = element_name(array.dtype)
        if element not in _ULP:
            return array
        start = self._random.integers(len(_table()))
        draws: Array
        if start + array.size > len(_table()):
            draws = np.resize(np.roll(_table(), start), array.shape)
        else:
            draws = _table()[start : start + array.size].reshape(array.shape)
        values = array if element == "double" else array.astype(np.float32, copy=False)
        with np.errstate(all="ignore"):
            ulp = _ULP[element] * (1 if element in closeness.LEVELS else self._growth)
            change = values * (self._sign * ulp)
            if error:  # its largest was measured, and most elements are nearer
                change = change + self._sign * error / 2
            shaken = (values + change * draws).astype(array.dtype, copy=False)
            # Sizes, masks and the like are computed exactly, and much hangs on that.
            kept = np.rint(values * 16) == values * 16 if keep_round else ~np.isfinite(shaken)
        return np.where(kept, array, shaken)

    def shaken_inputs(self, step: Step) -> Step:
        return replace(step, inputs=map_arrays(self._shaken, step.inputs))

    def before(self, step: Step) -> Step:
        return self.shaken_inputs(step) if step.node.op_type in QUANTIZERS else step

    def after(self, key: str, step: Step, outputs: list[Value], pinned_at: list[Value] | None = None) -> list[Value]:
        """A pinned result cannot follow its inputs, so it is moved by as large a share as they have moved."""
        if step.node.op_type in EXACT:
            return outputs
        errors = self._errors.get(key, ())
        if pinned_at is not None:
            moved = min(1.0, closeness.gap(pinned_at, glimpse(step)).typical)
            errors = tuple(2 * moved * closeness.ordinary_size(output) for output in outputs)
        return [
            map_arrays(partial(self._shaken, error=error, keep_round=True), output)
            for output, error in zip_longest(outputs, errors, fillvalue=0.0)
        ]
