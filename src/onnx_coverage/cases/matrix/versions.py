"""Moves a seed to another version of its operator, or refuses when its meaning could change.

onnx's version converter has no way down to most old versions, so it serves as a veto: it knows of
changes in meaning that the schemas do not show. The move itself follows the schemas.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import onnx.version_converter
from onnx import AttributeProto, NodeProto, TensorProto, helper
from onnx.defs import OpSchema

from ...graphs.schemas import Version
from .seed import Seed

_NEGATIVE_INDICES = 11  # the first opset in which axes and indices count from the end
# What the converter says when it has no rule for a move, wants an input to be constant, or objects to a type.
_CONVERTER_LACKS_A_WAY = re.compile("no adapter|no previous version|constant|initializer|type", re.IGNORECASE)

Attributes = dict[str, Any]


class UnmovableError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise UnmovableError


def _last_axis(seed: Seed, attributes: Attributes) -> None:
    """Before 13 the input was flattened from `axis` on, which is the same only for the last axis."""
    rank = seed.inputs[seed.node.input[0]].ndim
    _require(attributes.get("axis", -1) % rank == rank - 1)
    attributes["axis"] = rank - 1


def _no_broadcast(seed: Seed, attributes: Attributes) -> None:
    operands = seed.node.input[2:] if seed.node.op_type == "Gemm" else seed.node.input
    _require(all(seed.inputs[name].shape == seed.outputs[seed.node.output[0]].shape for name in operands))


def _equal_split(seed: Seed, attributes: Attributes) -> None:
    if attributes.pop("num_outputs", None):
        _require(len({value.shape for value in seed.outputs.values()}) == 1)


def _rename_mode(seed: Seed, attributes: Attributes) -> None:
    mode = attributes.get("mode", b"linear")
    attributes["mode"] = mode if mode == b"nearest" else b"bi" + mode
    _require(seed.inputs[seed.node.input[0]].ndim == 4)


def _two_scales(seed: Seed, attributes: Attributes) -> None:
    _, _, attributes["height_scale"], attributes["width_scale"] = attributes.pop("scales")


def _never(seed: Seed, attributes: Attributes) -> None:
    raise UnmovableError


_ELEMENTWISE = ("Add", "And", "Div", "Equal", "Gemm", "Greater", "Less", "Mul", "Or", "PRelu", "Pow", "Sub", "Xor")
# What changed in meaning at a version, as a rule that takes a newer seed back across it.
_CHANGES: dict[tuple[str, int], Callable[[Seed, Attributes], object]] = {
    **dict.fromkeys(((op, 13) for op in ("Softmax", "LogSoftmax", "Hardmax")), _last_axis),
    **dict.fromkeys(((op, 7) for op in _ELEMENTWISE), _no_broadcast),
    **dict.fromkeys(((op, 8) for op in ("Max", "Mean", "Min", "Sum")), _no_broadcast),
    **dict.fromkeys((("Resize", 11), ("Scan", 9), ("Tile", 6), ("LabelEncoder", 2), ("HammingWindow", 29)), _never),
    ("BatchNormalization", 6): lambda seed, attributes: attributes.update(consumed_inputs=[0, 0, 0, 1, 1]),
    ("BatchNormalization", 7): lambda seed, attributes: attributes.update(is_test=1),
    ("Cast", 6): lambda seed, attributes: attributes.update(to=TensorProto.DataType.Name(attributes["to"])),
    ("Dropout", 7): lambda seed, attributes: attributes.update(is_test=1),
    ("GridSample", 20): _rename_mode,
    ("Mod", 28): lambda seed, attributes: _require(
        attributes.get("fmod") or "int" in seed.elements[seed.node.input[0]]
    ),
    ("Pad", 2): lambda seed, attributes: attributes.update(paddings=attributes.pop("pads")),
    ("RoiAlign", 16): lambda seed, attributes: _require(
        attributes.pop("coordinate_transformation_mode", None) == b"output_half_pixel"
    ),
    ("Split", 18): _equal_split,
    ("Upsample", 7): _two_scales,
}
_ATTRIBUTE_FOR_INPUT = {"K": "k", "constant_value": "value"}


def vetoed(seed: Seed, schema: OpSchema) -> bool:
    """Whether onnx's converter refuses the move for a reason other than not knowing how."""
    if seed.schema.since_version <= schema.since_version or seed.node.domain:
        return False
    try:
        onnx.version_converter.convert_version(seed.model(), schema.since_version)
    except Exception as error:  # it raises several types
        return not _CONVERTER_LACKS_A_WAY.search(str(error))
    return False


def move(seed: Seed, target: Version) -> Seed:
    """The seed at the first opset of another version. Raises `UnmovableError`."""
    node, old, new, opset = seed.node, seed.schema, target.schema, target.first
    if old.since_version == new.since_version:
        return replace(seed, opset=opset)
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    inputs, kept = dict(seed.inputs), list(node.input)
    for index in range(len(new.inputs), len(kept)):  # a constant input that used to be an attribute
        if kept[index] and index < len(old.inputs):
            name = _ATTRIBUTE_FOR_INPUT.get(old.inputs[index].name, old.inputs[index].name)
            attributes[name] = inputs.pop(kept[index])
            kept[index] = ""
    while kept and not kept[-1]:
        kept.pop()
    low, high = sorted((old.since_version, new.since_version))
    for version in range(high, low, -1):
        if rule := _CHANGES.get((new.name, version)):
            _require(new.since_version == low)
            rule(seed, attributes)
    moved = NodeProto(op_type=node.op_type, domain=node.domain, input=kept, output=node.output)
    moved.attribute.extend(_attributes(attributes, old, new))
    result = replace(seed, node=moved, schema=new, opset=opset, inputs=inputs)
    _require(new.domain or new.since_version >= _NEGATIVE_INDICES or not result.has_negative_index)
    return result


def _attributes(given: Attributes, old: OpSchema, new: OpSchema) -> list[AttributeProto]:
    """Attributes that `new` lacks must be at their default, and defaults that changed are spelt out."""
    before, after = _defaults(old), _defaults(new)
    values = {name: value for name, value in before.items() if after.get(name, value) != value} | given
    declared, attributes = new.attributes, []
    for name, value in sorted(values.items()):
        if name not in declared:
            _require(name in before and np.array_equal(before[name], value))
            continue
        kind = int(declared[name].type)  # type: ignore[call-overload]
        if kind in (AttributeProto.INT, AttributeProto.FLOAT):
            value = (int if kind == AttributeProto.INT else float)(np.asarray(value).item())
        elif isinstance(value, np.ndarray):
            _require(value.size)
            value = value.reshape(-1).tolist()
        attributes.append(helper.make_attribute(name, value))
    return attributes


def _defaults(schema: OpSchema) -> Attributes:
    defaults = ((name, attribute.default_value) for name, attribute in schema.attributes.items())
    return {name: helper.get_attribute_value(default) for name, default in defaults if default.type}
