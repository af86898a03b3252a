"""A model without its weights, on which shape inference is quick."""

import math

from onnx import GraphProto, ModelProto, helper

from .walk import required_inputs

_SMALL = 64  # elements up to which a constant can be a shape or an axis, which inference wants to see


def skeleton(model: ModelProto) -> ModelProto:
    """Its inputs are the model's required ones, and then one for each weight. It declares no other value."""
    graph = model.graph
    small = [tensor for tensor in graph.initializer if math.prod(tensor.dims) <= _SMALL]
    weights = [
        helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in graph.initializer
        if math.prod(tensor.dims) > _SMALL
    ]
    bare = GraphProto(node=graph.node, input=[*required_inputs(graph), *weights], initializer=small)
    return ModelProto(ir_version=max(model.ir_version, 4), opset_import=model.opset_import, graph=bare)
