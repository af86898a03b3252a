"""Rounds differently on purpose, to measure how far rounding alone can move a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..values.types import Array, Value, arrays_in, element_name, is_float, map_arrays
from . import closeness
from .closeness import Gap
from .step import Step

PASSES = 8
_MARGIN = 3.0  # how many times further than any pass a healthy runtime may be
_LEAST_BIAS = 0.01  # a few passes can all be unbiased by chance
_ULP = {"float": 2.0**-21, "double": 2.0**-21, "float16": 2.0**-10, "bfloat16": 2.0**-7}  # a few, for float
_GLIMPSE = 1024

# Their terms can cancel, which leaves an error that follows the inputs' size rather than the output's.
SUMS = frozenset((
    "Add", "AveragePool", "Conv", "ConvTranspose", "CumSum", "DFT", "Det", "Einsum", "FusedConv", "FusedGemm",
    "FusedMatMul", "Gemm", "GlobalAveragePool", "MatMul", "Mean", "ReduceMean", "ReduceSum", "STFT", "Sub", "Sum",
))  # fmt: skip
# They round to a grid, so that a value near a tie may land on either side.
_QUANTIZERS = frozenset((
    "DynamicQuantizeLSTM", "DynamicQuantizeLinear", "DynamicQuantizeMatMul", "QGemm", "QLinearAdd", "QLinearConv",
    "QLinearMatMul", "QLinearMul", "QuantizeLinear",
))  # fmt: skip
# Those whose right result can be far from the oracle's, where a slight change of the inputs moves it as far.
SENSITIVE = SUMS | _QUANTIZERS | {
    "BatchNormalization", "Cos", "GRU", "GroupNormalization", "InstanceNormalization", "LSTM", "LayerNormalization",
    "Loop", "RNN", "Scan", "Sin", "SkipLayerNormalization", "Tan",
}  # fmt: skip
# They choose, move or count values, and round none.
_EXACT = frozenset((
    "Abs", "ArgMax", "Ceil", "Clip", "Compress", "Concat", "ConcatFromSequence", "Constant", "ConstantOfShape",
    "DepthToSpace", "Dropout", "Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool",
    "Identity", "If", "Max", "MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape", "Round",
    "ScatterElements", "ScatterND", "SequenceAt", "SequenceConstruct", "SequenceInsert", "Sign", "Slice",
    "SpaceToDepth", "Split", "SplitToSequence", "Squeeze", "Tile", "TopK", "Transpose", "Trilu", "Unsqueeze", "Where",
))  # fmt: skip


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

    `errors` are the shares by which a runtime's nodes were measured to differ, by key.
    """

    def __init__(self, number: int, errors: Mapping[str, float] | None = None) -> None:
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
                change = change + self._sign * error / 4 * closeness.ordinary_size(array)
            shaken = (values + change * draws).astype(array.dtype, copy=False)
            # Sizes, masks and the like are computed exactly, and much hangs on that.
            kept = np.rint(values * 16) == values * 16 if keep_round else ~np.isfinite(shaken)
        return np.where(kept, array, shaken)

    def shaken_inputs(self, step: Step) -> Step:
        return replace(step, inputs=map_arrays(self._shaken, step.inputs))

    def before(self, step: Step) -> Step:
        return self.shaken_inputs(step) if step.node.op_type in _QUANTIZERS else step

    def after(self, key: str, step: Step, outputs: list[Value], pinned_at: list[Value] | None = None) -> list[Value]:
        """A pinned result cannot follow its inputs, so it is moved by as large a share as they have moved."""
        error = self._errors.get(key, 0.0)
        if pinned_at is not None:
            error = 4 * min(1.0, closeness.gap(pinned_at, glimpse(step)).typical)
        if step.node.op_type in _EXACT:
            return outputs
        shaken: list[Value] = map_arrays(lambda array: self._shaken(array, error, keep_round=True), outputs)
        return shaken
