"""The values that a model should give, or the reason why that is not known."""

import warnings
from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, numpy_helper

from ..errors import root_cause
from ..graphs.walk import copy_of, subgraphs
from ..text import shorten
from ..values.types import ELEMENT_NAMES, HALVES, Array, Value, dtype_of, element_name, fits, leaf_type, map_arrays
from .evaluator import ReferenceEvaluator
from .kernels import KERNELS
from .kernels.node import UntrustedWarning

# Operators whose result depends on the types themselves, so that it cannot be computed in wider ones.
TYPE_DRIVEN = (
    "BitCast",
    "Cast",
    "CastLike",
    "DequantizeLinear",
    "DequantizePacked",
    "Pack",
    "QuantizeLinear",
    "Unpack",
)


class NoOracleError(Exception):
    """The oracle abstains; the message says why."""


def evaluate(model: ModelProto, inputs: Mapping[str, Value]) -> list[Value]:
    """The outputs, in the types that they were computed in. Raises `NoOracleError`."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=UntrustedWarning):
            results = ReferenceEvaluator(model).run(None, dict(inputs))
            return [map_arrays(np.asarray, result) for result in results]
    except Exception as error:  # the evaluator raises anything
        cause = root_cause(error)
        said = shorten(str(cause).strip().partition("\n")[0].partition(", schema.")[0], 120)
        if isinstance(cause, UntrustedWarning):
            raise NoOracleError(said) from error
        raise NoOracleError(f"the reference cannot run it: {said}") from error


def expected_outputs(model: ModelProto, inputs: Mapping[str, Value]) -> list[Value]:
    """The outputs of a model whose output types were inferred, in those types. Raises `NoOracleError`."""
    graph = model.graph
    results = evaluate(*_without_halves(model, inputs))
    outputs = [_as_declared(value, output) for value, output in zip(results, graph.output, strict=True)]
    # An unknown fault in onnx's kernels often shows in the shape. Against our own, it is inference that errs.
    if not any(node.op_type in KERNELS or subgraphs(node) for node in graph.node):
        for value, output in zip(outputs, graph.output, strict=True):
            if isinstance(value, np.ndarray) and not fits(value, output.type):
                raise NoOracleError("the reference and shape inference disagree on its shape")
    return outputs


def _without_halves(model: ModelProto, inputs: Mapping[str, Value]) -> tuple[ModelProto, Mapping[str, Value]]:
    """The model and inputs in float where they can be: numpy's halves are slow, and its sums of them lose much."""
    graph = model.graph
    types = [leaf_type(value.type).tensor_type.elem_type for value in graph.input]
    types += [tensor.data_type for tensor in graph.initializer]
    if not any(ELEMENT_NAMES[type_] in HALVES for type_ in types):
        return model, inputs
    for node in graph.node:
        if node.op_type in TYPE_DRIVEN or any(a.HasField("t") or a.HasField("g") for a in node.attribute):
            return model, inputs
    model = copy_of(model)
    for value in (*model.graph.input, *model.graph.output):
        declared = leaf_type(value.type).tensor_type
        if ELEMENT_NAMES[declared.elem_type] in HALVES:
            declared.elem_type = TensorProto.FLOAT
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(_widened(numpy_helper.to_array(tensor)), tensor.name))
    return model, map_arrays(_widened, dict(inputs))


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if element_name(array.dtype) in HALVES else array


def _as_declared(value: Value, declared: ValueInfoProto) -> Value:
    """The evaluator lets numpy widen some results."""
    element = leaf_type(declared.type).tensor_type.elem_type
    if not element:
        return value
    with np.errstate(all="ignore"):
        return map_arrays(lambda array: array.astype(dtype_of(ELEMENT_NAMES[element]), copy=False), value)
