"""What a node should give according to onnx's reference evaluator, where that can be trusted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import onnx.version_converter
from onnx import NodeProto

from ..errors import root_cause
from ..graphs.evaluator import TYPE_DRIVEN, ReferenceEvaluator
from ..graphs.walk import all_nodes, schema_of
from ..text import shorten
from ..values.types import ELEMENT_NAMES, HALVES, Value, dtype_of, element_name, map_arrays
from .step import Step

# The reference gives these operators their newest meaning at every opset. Below the version
# named here, the node is first rewritten to that version by onnx's converter.
_NEWEST_MEANING_ONLY = {
    "BatchNormalization": 14,
    "DequantizeLinear": 19,
    "Hardmax": 13,
    "LogSoftmax": 13,
    "RNN": 14,  # in onnx 1.22
    "Resize": 11,
    "RoiAlign": 16,
    "Scan": 9,
    "Softmax": 13,
}


def _attribute(node: NodeProto, name: str) -> object:
    return next((onnx.helper.get_attribute_value(a) for a in node.attribute if a.name == name), None)


# Where the reference runs but is wrong, as the matrix and the extra suite show.
_WRONG: dict[str, Callable[[NodeProto, list[str]], bool]] = {
    "CenterCropPad": lambda node, types: "string" in types,
    "Normalizer": lambda node, types: _attribute(node, "norm") in (None, b"MAX") or types[0].startswith("int"),
    # These round their coefficients to the input's type.
    **dict.fromkeys(
        ("LinearClassifier", "LinearRegressor", "SVMClassifier", "SVMRegressor", "Scaler"),
        lambda node, types: types[0].startswith("int"),
    ),
    "Optional": lambda node, types: True,
    "Resize": lambda node, types: types[0].startswith("complex"),
    "Trilu": lambda node, types: "string" in types,
}


class NoOracleError(Exception):
    """The reference cannot say what the node should give; the message says why."""


def reference_outputs(step: Step) -> list[Value]:
    lift_to = 0
    for node in all_nodes([step.node]):
        if node.op_type in _WRONG and _WRONG[node.op_type](node, step.types):
            raise NoOracleError(f"the reference is known to be wrong on this {node.op_type}")
        schema = schema_of(node, step.opsets)
        if schema and schema.since_version < _NEWEST_MEANING_ONLY.get(node.op_type, 0):
            lift_to = max(lift_to, _NEWEST_MEANING_ONLY[node.op_type])
    case = step.case(weights_inside=False)
    types = [ELEMENT_NAMES.get(output.type.tensor_type.elem_type, "undefined") for output in case.model.graph.output]
    has_typed_attributes = any(a.HasField("t") or a.HasField("g") for a in step.node.attribute)
    if set(step.types) & set(HALVES) and step.node.op_type not in TYPE_DRIVEN and not has_typed_attributes:
        # numpy is slow in half precision, and its sums lose more than a runtime's do.
        case = replace(step, inputs=map_arrays(_widened, step.inputs)).case(weights_inside=False)
    try:
        model = onnx.version_converter.convert_version(case.model, lift_to) if lift_to else case.model
        with np.errstate(all="ignore"):
            outputs = ReferenceEvaluator(model).run(None, case.data_sets[0].inputs)
            return [_typed(value, element) for value, element in zip(outputs, types, strict=True)]
    except Exception as error:  # the reference raises anything
        said = shorten(str(root_cause(error)).strip().partition("\n")[0].partition(", schema.")[0], 120)
        raise NoOracleError(f"the reference cannot run it: {said}") from error


def _widened(array: Value) -> Value:
    return array.astype(np.float32) if element_name(array.dtype) in HALVES else array


def _typed(value: Value, element: str) -> Value:
    """The reference lets numpy widen some results; their type is the one that the schema infers."""
    value = map_arrays(np.asarray, value)
    return (
        value.astype(dtype_of(element), copy=False)
        if isinstance(value, np.ndarray) and element != "undefined"
        else value
    )
