"""Strict shape inference, thin over onnx's."""

import onnx
from onnx import ModelProto
from onnx.shape_inference import InferenceError, infer_function_output_types, infer_node_outputs

from .graphs.walk import copy_of
from .values.types import leaf_type

__all__ = ["InferenceError", "infer_function_output_types", "infer_node_outputs", "infer_shapes", "make_dynamic"]


def infer_shapes(model: ModelProto) -> ModelProto:
    """Infer strictly, fill the model in place and return it. Raises `InferenceError`."""
    try:
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
    except onnx.checker.ValidationError as error:
        raise InferenceError(str(error)) from error
    model.CopyFrom(inferred)
    return model


def make_dynamic(model: ModelProto) -> ModelProto:
    """A copy in which every numeric input dimension is a symbol. Equal sizes share one symbol."""
    model = copy_of(model)
    graph = model.graph
    taken = {
        dim.dim_param
        for value in (*graph.input, *graph.output, *graph.value_info)
        for dim in leaf_type(value.type).tensor_type.shape.dim
    }
    for value in graph.input:
        for dim in leaf_type(value.type).tensor_type.shape.dim:
            if dim.HasField("dim_value") and dim.dim_value >= 0:
                symbol = f"n{dim.dim_value}"
                while symbol in taken:
                    symbol += "_"
                dim.dim_param = symbol
    return model
