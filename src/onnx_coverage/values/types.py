"""Element types, and the one-line notation for types and values."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, TypeProto, helper

from ..text import first_few

Array: TypeAlias = NDArray[Any]
# An array, a list of values, a dict of values, or None for an empty optional.
Value: TypeAlias = Any

ELEMENT_NAMES: dict[int, str] = {number: name.lower() for name, number in TensorProto.DataType.items()}
ELEMENT_TYPES = {name: number for number, name in ELEMENT_NAMES.items()}
HALVES = ("float16", "bfloat16")
REALS = (*HALVES, "float", "double")


@cache
def element_name(dtype: np.dtype[Any]) -> str:
    """ONNX's name for a dtype. Strings are one type, however numpy holds them."""
    if dtype.kind in "OUST":
        return "string"
    try:
        return ELEMENT_NAMES[helper.np_dtype_to_tensor_dtype(dtype)]
    except (KeyError, ValueError):
        return str(dtype)


def dtype_of(name: str) -> np.dtype[Any]:
    return helper.tensor_dtype_to_np_dtype(ELEMENT_TYPES[name])


def is_float(name: str) -> bool:
    return name.startswith(("float", "bfloat", "double", "complex"))


def is_integer(name: str) -> bool:
    return name.startswith(("int", "uint"))


def is_narrow(dtype: np.dtype[Any]) -> bool:
    """Whether numpy lacks the type: bfloat16, and the 8-, 6-, 4- and 2-bit types."""
    return not dtype.type.__module__.startswith("numpy")


def kind_of(type_: TypeProto) -> str:
    """'tensor', 'sequence', 'map', 'optional' and so on; empty when the type is unknown."""
    return (type_.WhichOneof("value") or "").removesuffix("_type")


def inner_type(type_: TypeProto) -> TypeProto:
    """The type of what a sequence, map or optional holds."""
    if type_.HasField("map_type"):
        return type_.map_type.value_type
    return type_.optional_type.elem_type if type_.HasField("optional_type") else type_.sequence_type.elem_type


def leaf_type(type_: TypeProto) -> TypeProto:
    while kind_of(type_) in ("sequence", "map", "optional"):
        type_ = inner_type(type_)
    return type_


def type_text(type_: TypeProto) -> str:
    """`float[4]`, `seq(float[])`, `map(int64, float[])`."""
    match kind_of(type_):
        case "tensor":
            dims = (
                str(dim.dim_value) if dim.HasField("dim_value") else dim.dim_param or "?"
                for dim in type_.tensor_type.shape.dim
            )
            return f"{ELEMENT_NAMES.get(type_.tensor_type.elem_type, '?')}[{','.join(dims)}]"
        case "sequence":
            return f"seq({type_text(inner_type(type_))})"
        case "optional":
            return f"optional({type_text(inner_type(type_))})"
        case "map":
            return f"map({ELEMENT_NAMES.get(type_.map_type.key_type, '?')}, {type_text(inner_type(type_))})"
        case other:
            return other or "?"


def value_text(value: Value) -> str:
    """The type and shape of a value, in the notation of `type_text`."""
    if isinstance(value, np.ndarray | np.generic):
        return f"{element_name(value.dtype)}[{','.join(map(str, value.shape))}]"
    if isinstance(value, list | tuple):
        return f"seq({first_few([value_text(item) for item in value[:5]], 4)})"
    if isinstance(value, dict):
        return f"map of {len(value)}"
    return "nothing" if value is None else f"a Python {type(value).__name__}"


def fits(array: Array, type_: TypeProto) -> bool:
    """Whether an array has the rank and the sizes that a type states, if it states any."""
    sizes = [dim.dim_value if dim.HasField("dim_value") else -1 for dim in type_.tensor_type.shape.dim]
    return not type_.tensor_type.HasField("shape") or (
        len(sizes) == array.ndim and all(a < 0 or a == b for a, b in zip(sizes, array.shape, strict=True))
    )


def type_of(value: Value) -> TypeProto:
    """The type of a value, as far as the value shows it."""
    if isinstance(value, list):
        element = type_of(value[0]) if value else helper.make_tensor_type_proto(TensorProto.FLOAT, None)
        if element.HasField("tensor_type"):
            element.tensor_type.ClearField("shape")
        return helper.make_sequence_type_proto(element)
    if isinstance(value, dict):
        key, item = next(iter(value.items()))
        key_type = TensorProto.STRING if isinstance(key, str) else TensorProto.INT64
        return helper.make_map_type_proto(key_type, type_of(item))
    array = np.asarray(value)
    return helper.make_tensor_type_proto(ELEMENT_TYPES[element_name(array.dtype)], array.shape)


def arrays_in(value: Value) -> list[Array]:
    """Every tensor inside a value."""
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [array for item in items for array in arrays_in(item)]
    return [] if value is None else [np.asarray(value)]


def with_numpy_arrays(value: Value) -> Value:
    """The same structure, with numpy's arrays in place of other libraries', such as JAX's or PyTorch's."""
    if isinstance(value, list | tuple):
        return [with_numpy_arrays(item) for item in value]
    if isinstance(value, dict):
        return {key: with_numpy_arrays(item) for key, item in value.items()}
    return np.asarray(value) if hasattr(value, "__array__") and not isinstance(value, np.generic) else value


def map_arrays(function: Any, value: Value) -> Value:
    """The same structure, with `function` applied to every tensor."""
    if isinstance(value, list | tuple):
        return [map_arrays(function, item) for item in value]
    if isinstance(value, dict):
        return {key: map_arrays(function, item) for key, item in value.items()}
    return None if value is None else function(value)
