"""Python source that rebuilds values and protobuf messages exactly.

A message is written with onnx's helpers where they give an equal one, and field by field otherwise.
"""

import base64
import keyword
import math
import textwrap
import zlib
from collections.abc import Iterable, MutableSequence
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ..values.types import ELEMENT_NAMES, Array, Value, element_name, is_float, is_narrow

_WIDTH = 100
_LITERAL_LIMIT = 1000  # larger tensors are compressed


def call(function: str, /, *arguments: str, **keywords: str) -> str:
    return _bracket(f"{function}(", [*arguments, *(f"{k}={v}" for k, v in keywords.items())], ")")


def _bracket(opening: str, items: Iterable[str], closing: str) -> str:
    items = list(items)
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    rows: list[str] = []
    for item in items:  # short items share a row
        if rows and len(item) < 26 and len(rows[-1]) + len(item) < _WIDTH - 12 and "=" not in rows[-1] + item:
            rows[-1] += f" {item},"
        else:
            rows.append(f"{item},")
    body = "\n".join(rows).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing}"


def source(value: Value) -> str:
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, list | tuple):
        return _bracket("[", map(source, value), "]")
    if isinstance(value, dict):
        return _bracket("{", (f"{key!r}: {source(item)}" for key, item in value.items()), "}")
    if hasattr(value, "ListFields"):
        return _with_helpers(value) or _fields(value)
    if isinstance(value, float) and not math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        return f"{sign}np.nan" if math.isnan(value) else f"{sign}np.inf"
    if isinstance(value, bytes) and len(value) > _LITERAL_LIMIT:
        return _packed(value)
    return repr(value)


def _packed(data: bytes) -> str:
    text = base64.b64encode(zlib.compress(data, 1)).decode()
    lines = "\n".join(f'"{text[start : start + 88]}"' for start in range(0, len(text), 88))
    return f"zlib.decompress(base64.b64decode(\n{textwrap.indent(lines, '    ')}\n))"


def _array(array: Array) -> str:
    name = element_name(array.dtype)
    if name == "string":
        dtype = "object"
    elif is_narrow(array.dtype):
        dtype = f"helper.tensor_dtype_to_np_dtype(TensorProto.{name.upper()})"
    else:
        dtype = "bool" if name == "bool" else f"np.{array.dtype.name}"
    items = _literals(array, name)
    if items is None:
        flat = call("np.frombuffer", source(array.tobytes()), dtype)
    elif array.ndim == 0:
        return call("np.array", source(items[0]), dtype)
    else:
        flat = call("np.array", source(items), dtype)
    return flat if array.ndim == 1 else f"{flat}.reshape({array.shape})"


def _literals(array: Array, name: str) -> list[Any] | None:
    """The elements as Python literals, if those are short and give back the same bytes."""
    flat = array.reshape(-1)
    if name == "string":
        return list(flat.tolist())
    if flat.size > _LITERAL_LIMIT or name.startswith("complex"):
        return None
    if not is_float(name):
        items = flat.tolist()
    else:  # numpy prints its own floats with the fewest digits that tell them apart
        items = [float(item if is_narrow(array.dtype) else str(item)) for item in flat]
    return items if np.array(items, array.dtype).tobytes() == flat.tobytes() else None


def _fields(message: Any) -> str:
    fields = {
        field.name: source(list(value) if isinstance(value, MutableSequence) else value)
        for field, value in message.ListFields()
    }
    return call(f"onnx.{message.DESCRIPTOR.full_name.partition('.')[2]}", **fields)


def _with_helpers(message: Any) -> str | None:
    try:
        if isinstance(message, NodeProto):
            return _node(message)
        if isinstance(message, ValueInfoProto):
            return _value_info(message)
        if isinstance(message, TensorProto) and message.HasField("raw_data"):
            array = numpy_helper.to_array(message)
            if numpy_helper.from_array(array, message.name) == message:
                return call("numpy_helper.from_array", source(array), repr(message.name))
    except (TypeError, ValueError, KeyError):  # the helpers refuse it
        return None
    return None


def _node(node: NodeProto) -> str | None:
    attributes = {attribute.name: _attribute(attribute) for attribute in node.attribute}
    named = {field: getattr(node, field) for field in ("name", "domain") if node.HasField(field)}
    if not all(name.isidentifier() and name.isascii() and not keyword.iskeyword(name) for name in attributes):
        return None
    if helper.make_node(node.op_type, node.input, node.output, **named, **attributes) != node:
        return None
    keywords = {name: source(value) for name, value in (named | attributes).items()}
    return call("helper.make_node", repr(node.op_type), source(list(node.input)), source(list(node.output)), **keywords)


def _attribute(attribute: AttributeProto) -> Any:
    def readable(value: Any) -> Any:
        if isinstance(value, list):
            return [readable(item) for item in value]
        if isinstance(value, float):
            return float(str(np.float32(value)))
        return value.decode() if isinstance(value, bytes) else value

    return readable(helper.get_attribute_value(attribute))


def _value_info(value: ValueInfoProto) -> str | None:
    tensor = value.type.tensor_type
    dims = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in tensor.shape.dim]
    shape = dims if tensor.HasField("shape") else None
    if helper.make_tensor_value_info(value.name, tensor.elem_type, shape) != value:
        return None
    element = f"TensorProto.{ELEMENT_NAMES[tensor.elem_type].upper()}"
    return call("helper.make_tensor_value_info", repr(value.name), element, source(shape))
