"""Decides how each value gets through onnxruntime's binding. It does not import onnxruntime."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...values.types import ELEMENT_TYPES, Value, arrays_in, dtype_of, is_narrow
from ..base import VerdictError

_NARROW_NAMES = tuple(f"tensor({name})" for name in ELEMENT_TYPES if name != "undefined" and is_narrow(dtype_of(name)))


class Route(NamedTuple):
    """`session.run` lacks narrow types; OrtValues lack strings, sequences and maps."""

    packed_inputs: list[str]
    packed_outputs: bool


def route(inputs: Mapping[str, Value], output_types: Sequence[str]) -> Route:
    """`output_types` are in onnxruntime's notation, such as 'seq(tensor(float))'."""
    for value in inputs.values():
        if isinstance(value, dict) and any(item.dtype != np.float32 or item.ndim for item in value.values()):
            raise VerdictError("skipped", "onnxruntime's Python binding carries maps of float scalars only")
    narrow = [name for name, value in inputs.items() if any(is_narrow(a.dtype) for a in arrays_in(value))]
    packed_outputs = any(name in type_ for type_ in output_types for name in _NARROW_NAMES)
    packed = [name for name, value in inputs.items() if value is not None] if packed_outputs else narrow
    can_pack_inputs = all(
        isinstance(inputs[name], np.ndarray) and inputs[name].dtype.kind not in "OU" for name in packed
    )
    returns_containers = any("seq(" in type_ or "map(" in type_ for type_ in output_types)
    if not can_pack_inputs or (packed_outputs and returns_containers):
        raise VerdictError(
            "skipped", "onnxruntime's Python binding cannot carry narrow types with strings or sequences"
        )
    return Route(packed, packed_outputs)


def plain(value: Value) -> Value:
    """A value as `session.run` takes it: maps of Python scalars, and strings as objects."""
    if isinstance(value, dict):
        return {key: item.item() for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.astype(object) if value is not None and value.dtype.kind == "U" else value
