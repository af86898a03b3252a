"""The values that a model should give, or the reason why that is not known."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, numpy_helper

from ..errors import root_cause
from ..graphs.walk import copy_of, opsets_of, subgraphs
from ..text import shorten
from ..values.types import ELEMENT_NAMES, HALVES, Array, Value, dtype_of, element_name, fits, leaf_type, map_arrays
from . import contrib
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


# It does not know the operator or this form of it; the result is open; or it knows the operator and it raised.
Abstention = Literal["unknown", "open", "rejected"]


class NoOracleError(Exception):
    """The oracle abstains; the message says why."""

    def __init__(self, kind: Abstention, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@contextmanager
def _abstaining(*rejections: type[Exception]) -> Iterator[None]:
    """Turn whatever the evaluator raises into a `NoOracleError`."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=UntrustedWarning):
            yield
    except Exception as error:
        cause = root_cause(error)
        said = shorten(str(cause).strip().partition("\n")[0].partition(", schema.")[0], 120)
        if isinstance(cause, UntrustedWarning):
            raise NoOracleError("open", said) from error
        kind: Abstention = "rejected" if isinstance(cause, rejections) else "unknown"
        raise NoOracleError(kind, f"the reference cannot run it: {said}") from error


def _run(evaluator: ReferenceEvaluator, inputs: Mapping[str, Value]) -> list[Value]:
    with _abstaining(ValueError, IndexError):  # what numpy raises for shapes and indices that do not fit
        return [map_arrays(np.asarray, result) for result in evaluator.run(None, dict(inputs))]


def _load(model: ModelProto) -> ReferenceEvaluator:
    with _abstaining():
        return ReferenceEvaluator(model)


def evaluate(model: ModelProto, inputs: Mapping[str, Value]) -> list[Value]:
    """The outputs, in the types that they were computed in. Raises `NoOracleError`."""
    return _run(_load(model), inputs)


class Oracle:
    """Gives the outputs of a model whose output types were inferred, in those types. Raises `NoOracleError`."""

    def __init__(self, model: ModelProto) -> None:
        self._outputs = model.graph.output
        self._widens = _can_widen(model)
        self._evaluator = _load(_without_halves(model) if self._widens else model)
        # An unknown fault in onnx's kernels often shows in the shape. Against our own, it is inference that errs.
        self._checks_shapes = not any(node.op_type in KERNELS or subgraphs(node) for node in model.graph.node)

    def outputs(self, inputs: Mapping[str, Value]) -> list[Value]:
        results = _run(self._evaluator, map_arrays(_widened, dict(inputs)) if self._widens else inputs)
        outputs = [_as_declared(value, output) for value, output in zip(results, self._outputs, strict=True)]
        for value, output in zip(outputs, self._outputs, strict=True):
            if self._checks_shapes and isinstance(value, np.ndarray) and not fits(value, output.type):
                raise NoOracleError("unknown", "the reference and shape inference disagree on its shape")
        return outputs


def expected_outputs(model: ModelProto, inputs: Mapping[str, Value]) -> list[Value]:
    return Oracle(model).outputs(inputs)


def _can_widen(model: ModelProto) -> bool:
    """Whether it has halves that can be computed as floats: numpy's are slow, and its sums of them lose much."""
    graph = model.graph
    types = [leaf_type(value.type).tensor_type.elem_type for value in graph.input]
    types += [tensor.data_type for tensor in graph.initializer]
    if not any(ELEMENT_NAMES[type_] in HALVES for type_ in types):
        return False
    opsets = opsets_of(model)
    return not any(
        node.op_type in TYPE_DRIVEN
        or any(a.HasField("t") or a.HasField("g") for a in node.attribute)
        or contrib.operator_of(node, opsets)  # no inference tells which of its outputs to narrow again
        for node in graph.node
    )


def _without_halves(model: ModelProto) -> ModelProto:
    model = copy_of(model)
    for value in (*model.graph.input, *model.graph.output):
        declared = leaf_type(value.type).tensor_type
        if ELEMENT_NAMES[declared.elem_type] in HALVES:
            declared.elem_type = TensorProto.FLOAT
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(_widened(numpy_helper.to_array(tensor)), tensor.name))
    return model


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if element_name(array.dtype) in HALVES else array


def _as_declared(value: Value, declared: ValueInfoProto) -> Value:
    """The evaluator lets numpy widen some results."""
    element = leaf_type(declared.type).tensor_type.elem_type
    if not element:
        return value
    with np.errstate(all="ignore"):
        return map_arrays(lambda array: array.astype(dtype_of(ELEMENT_NAMES[element]), copy=False), value)
