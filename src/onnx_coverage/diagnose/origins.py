"""What one step does to the origin of its values."""

import numpy as np

from ..graphs.walk import node_label
from ..values.types import Array, Value, arrays_in, element_name, is_float
from . import closeness
from .kinds import EXACT, QUANTIZERS, SIZED_BY_VALUES, SUMS
from .sample import Origin, Output
from .step import Step

_CANCELLED = 1e-2  # an output whose terms cancel counts as at least this share of their size


def _floats(value: Value) -> list[Array]:
    return [array for array in arrays_in(value) if is_float(element_name(array.dtype))]


def is_finite(value: Value) -> bool:
    return all(np.isfinite(array).all() for array in _floats(value))


def _is_void(array: Array) -> bool:
    return not array.size or bool(np.isnan(array.flat[0]) and np.isnan(array).all())


def is_idle(step: Step) -> bool:
    """Whether a node that computes gets no values, or only NaN, and so would give the same if it were wrong."""
    results = [] if step.node.op_type in EXACT else _floats(step.expected)
    return bool(results) and all(map(_is_void, results)) and any(map(_is_void, _floats(step.inputs)))


def as_output(step: Step, value: Value, origin: Origin) -> Output:
    """One of a step's results, with what is needed to judge it as an output of the model."""
    op = step.node.op_type
    terms = closeness.ordinary_size(step.inputs) if op in SUMS else 0.0
    grid = 0.0
    if op == "DequantizeLinear":
        grid = closeness.ordinary_size(step.inputs[step.node.input[1]])
    elif op in QUANTIZERS and not _floats(value):
        grid = 1.0
    return Output(value, origin, max(_CANCELLED * terms, step.least_size), grid)


def origin_after(step: Step, inputs: dict[str, Origin], joined: Origin) -> Origin:
    """That of the oracle's outputs. `joined` is that of all the inputs together."""
    op, origin = step.node.op_type, joined._replace(is_random=True) if step.form_only else joined
    if origin.is_random:
        steers = (name for name in inputs if inputs[name].is_random and not _floats(step.inputs[name]))
        origin = origin._replace(is_size_random=origin.is_size_random or op in SIZED_BY_VALUES or any(steers))
    level = closeness.FLOAT_LEVEL if op in EXACT else closeness.level_of(step.expected)
    if (
        level > closeness.FLOAT_LEVEL
        and not origin.overflow
        and not is_finite(step.expected)
        and is_finite(step.inputs)
    ):
        origin = origin._replace(overflow=node_label(step.node))
    return origin._replace(level=level) if level > origin.level else origin
