"""A node's attributes as Python values, with the defaults that its schema states or implies."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.defs import OpSchema

from ..values.types import Value


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, TensorProto):
        return numpy_helper.to_array(value)
    if isinstance(value, np.generic):
        return value.item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def attributes_of(
    node: NodeProto, schema: OpSchema | None, inputs: Mapping[str, Value], linked: Mapping[str, Any]
) -> dict[str, Any]:
    """`inputs` are by schema name. `linked` holds the attributes of the function call that the node is in."""
    declared = schema.attributes if schema else {}
    defaults: list[AttributeProto] = [a.default_value for a in declared.values() if a.default_value.type]
    values = {a.name: _plain(helper.get_attribute_value(a)) for a in defaults}
    for attribute in node.attribute:
        if not attribute.ref_attr_name:
            values[attribute.name] = _plain(helper.get_attribute_value(attribute))
        elif linked.get(attribute.ref_attr_name) is not None:
            values[attribute.name] = _plain(linked[attribute.ref_attr_name])
    data = next(iter(inputs.values()), None)
    if isinstance(data, np.ndarray):
        implied = {}
        if "strides" in declared:
            weights = inputs.get("W", inputs.get("w"))
            kernel = inputs.get("block_shape", ()) if weights is None else weights.shape[2:]
            implied = window(node.op_type, values, data.shape[2:], values.get("kernel_shape") or kernel)
        implied["perm"] = list(reversed(range(data.ndim)))
        if inputs.get("split") is None:
            implied["num_outputs"] = len(node.output)
        values = {name: value for name, value in implied.items() if name in declared} | values
    return values


def window(op: str, given: Mapping[str, Any], image: Sequence[int], kernel: Sequence[int]) -> dict[str, Any]:
    """The geometry of a sliding window, with the padding that `auto_pad` or `output_shape` works out to."""
    rank = len(kernel)
    strides, dilations = given.get("strides", [1] * rank), given.get("dilations", [1] * rank)
    extra = given.get("output_padding", [0] * rank)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]
    mode, totals = given.get("auto_pad", "NOTSET"), [0] * rank
    if op == "ConvTranspose" and ("output_shape" in given or mode.startswith("SAME")):
        wanted = given.get("output_shape", [size * stride for size, stride in zip(image, strides, strict=True)])
        full = [s * (n - 1) + e + span for s, n, e, span in zip(strides, image, extra, spans, strict=True)]
        totals = [max(0, have - want) for have, want in zip(full, wanted[-rank:], strict=True)]
    elif mode.startswith("SAME"):
        totals = [
            max(0, (math.ceil(n / s) - 1) * s + span - n) for n, s, span in zip(image, strides, spans, strict=True)
        ]
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    pads = less + more if mode == "SAME_UPPER" else more + less
    return {
        "kernel_shape": list(kernel),
        "strides": strides,
        "dilations": dilations,
        "pads": given.get("pads", pads) if mode == "NOTSET" and "output_shape" not in given else pads,
        "output_padding": extra,
    }
