"""What a node should give according to the reference, where that can be trusted."""

import warnings
from dataclasses import replace

import numpy as np
from onnx import ValueInfoProto

from ..errors import root_cause
from ..graphs.evaluator import TYPE_DRIVEN
from ..text import shorten
from ..values.types import ELEMENT_NAMES, HALVES, Value, dtype_of, element_name, fits, map_arrays
from .reference import MENDED, Reference, UntrustedWarning
from .step import Step


class NoOracleError(Exception):
    """The reference cannot say what the node should give; the message says why."""


def reference_outputs(step: Step) -> list[Value]:
    case = step.case(weights_inside=False)
    inferred = list(case.model.graph.output)
    has_typed_attributes = any(a.HasField("t") or a.HasField("g") for a in step.node.attribute)
    if set(step.types) & set(HALVES) and step.node.op_type not in TYPE_DRIVEN and not has_typed_attributes:
        # numpy is slow in half precision, and its sums lose more than a runtime's do.
        case = replace(step, inputs=map_arrays(_widened, step.inputs)).case(weights_inside=False)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=UntrustedWarning):
            results = Reference(case.model).run(None, case.data_sets[0].inputs)
            outputs = [_typed(value, output) for value, output in zip(results, inferred, strict=True)]
    except Exception as error:  # the reference raises anything
        cause = root_cause(error)
        said = shorten(str(cause).strip().partition("\n")[0].partition(", schema.")[0], 120)
        raise NoOracleError(
            said if isinstance(cause, UntrustedWarning) else f"the reference cannot run it: {said}"
        ) from error
    # A fault that is not yet known often shows in the shape. On MaxPool it is inference that errs.
    if step.node.op_type not in MENDED and not all(
        fits(value, output.type)
        for value, output in zip(outputs, inferred, strict=True)
        if isinstance(value, np.ndarray)
    ):
        raise NoOracleError("the reference and shape inference disagree on its shape")
    return outputs


def _widened(array: Value) -> Value:
    return array.astype(np.float32) if element_name(array.dtype) in HALVES else array


def _typed(value: Value, inferred: ValueInfoProto) -> Value:
    """The reference lets numpy widen some results; their type is the one that the schema infers."""
    value, element = map_arrays(np.asarray, value), inferred.type.tensor_type.elem_type
    return (
        value.astype(dtype_of(ELEMENT_NAMES[element]), copy=False)
        if isinstance(value, np.ndarray) and element
        else value
    )
