"""Values to and from the protobuf messages of `input_K.pb` files, directed by the graph's types."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import MapProto, OptionalProto, SequenceProto, TensorProto, TypeProto, numpy_helper

from .types import ELEMENT_NAMES, Array, Value, dtype_of, inner_type, kind_of, type_of, type_text

# A graph may leave an output untyped; its file then holds a tensor.
_MESSAGES: dict[str, Any] = {
    "": TensorProto,
    "tensor": TensorProto,
    "sequence": SequenceProto,
    "map": MapProto,
    "optional": OptionalProto,
}


def _kind(type_: TypeProto) -> str:
    if kind_of(type_) not in _MESSAGES:
        raise ValueError(f"values of type {type_text(type_)} cannot be read or written")
    return kind_of(type_) or "tensor"


def parse(data: bytes, type_: TypeProto) -> Any:
    return _MESSAGES[_kind(type_)].FromString(data)


def check_size(tensor: TensorProto, stored_bytes: int) -> None:
    """Refuse dimensions that the stored bytes cannot fill, before anything allocates them."""
    if min(tensor.dims, default=0) < 0 or math.prod(tensor.dims) > 4 * stored_bytes:
        raise ValueError(f"a tensor claims the shape {list(tensor.dims)} but has only {stored_bytes} bytes")


def stored_size(tensor: TensorProto) -> int:
    """The bytes that a tensor's raw data takes. Types under 8 bits are packed."""
    name = ELEMENT_NAMES.get(tensor.data_type, "undefined")
    if name in ("undefined", "string"):
        raise ValueError(f"{tensor.name!r} has a type that cannot be stored as raw data")
    packed = re.match(r"(?:u?int|float)([246])(?!\d)", name)
    bits = int(packed[1]) if packed else 8 * dtype_of(name).itemsize
    return (math.prod(tensor.dims) * bits + 7) // 8


def from_message(message: Any, type_: TypeProto, read: Callable[[TensorProto], Array] = numpy_helper.to_array) -> Value:
    kind = _kind(type_)
    if kind == "tensor":
        return read(message)
    inner = inner_type(type_)
    if kind == "map":
        is_text = type_.map_type.key_type == TensorProto.STRING
        keys = [key.decode() for key in message.string_keys] if is_text else list(message.keys)
        values = from_message(message.values, TypeProto(sequence_type={"elem_type": inner}), read)
        return dict(zip(keys, values, strict=True))
    if kind == "optional" and message.elem_type == OptionalProto.UNDEFINED and not message.ListFields()[2:]:
        return None
    # onnx labels every empty sequence as one of tensors.
    is_empty = kind == "sequence" and message.elem_type == message.TENSOR and not message.tensor_values
    if message.elem_type != getattr(message, _kind(inner).upper()) and not is_empty:
        raise ValueError(f"it does not hold a {type_text(type_)}")
    if kind == "sequence":
        return [from_message(item, inner, read) for item in getattr(message, f"{_kind(inner)}_values")]
    field = f"{_kind(inner)}_value"
    return from_message(getattr(message, field), inner, read) if message.HasField(field) else None


def to_message(value: Value, type_: TypeProto) -> Any:
    kind = _kind(type_)
    if kind == "tensor":
        return numpy_helper.from_array(np.asarray(value))
    inner = inner_type(type_)
    if kind == "map":
        values = to_message(list(value.values()), TypeProto(sequence_type={"elem_type": inner}))
        if type_.map_type.key_type == TensorProto.STRING:
            return MapProto(key_type=TensorProto.STRING, string_keys=map(str.encode, value), values=values)
        return MapProto(key_type=type_.map_type.key_type, keys=list(value), values=values)
    message = _MESSAGES[kind](elem_type=getattr(SequenceProto, _kind(inner).upper()))
    if kind == "sequence":
        getattr(message, f"{_kind(inner)}_values").extend(to_message(item, inner) for item in value)
    elif value is not None:
        getattr(message, f"{_kind(inner)}_value").CopyFrom(to_message(value, inner))
    return message


def encode(value: Value, type_: TypeProto, name: str) -> bytes:
    message = to_message(value, type_ if kind_of(type_) else type_of(value))
    message.name = name
    return bytes(message.SerializeToString())


def decode(data: bytes, type_: TypeProto) -> Value:
    return from_message(parse(data, type_), type_)
