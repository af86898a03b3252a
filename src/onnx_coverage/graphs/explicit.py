"""Spells out what onnx's inliner and evaluator overlook in a model."""

from graphlib import TopologicalSorter

import numpy as np
import onnx.inliner
from onnx import ModelProto, SparseTensorProto, TensorProto, numpy_helper

from .walk import all_nodes, copy_of, model_nodes


def explicit(model: ModelProto) -> ModelProto:
    """The model with dense initializers, callees before callers, and calls that state their functions' defaults."""
    if not model.functions and not model.graph.sparse_initializer:
        return model
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    calls = {key: [(n.domain, n.op_type, n.overload) for n in all_nodes(f.node)] for key, f in functions.items()}
    model = copy_of(model)
    del model.functions[:]
    model.functions.extend(functions[key] for key in TopologicalSorter(calls).static_order() if key in functions)
    for node in model_nodes(model):
        if function := functions.get((node.domain, node.op_type, node.overload)):
            given = {attribute.name for attribute in node.attribute}
            node.attribute.extend(default for default in function.attribute_proto if default.name not in given)
    model.graph.initializer.extend(map(_dense, model.graph.sparse_initializer))
    del model.graph.sparse_initializer[:]
    return model


def inlined(model: ModelProto) -> ModelProto:
    """A function of another opset than the model's stays a call."""
    return onnx.inliner.inline_local_functions(explicit(model)) if model.functions else explicit(model)


def _dense(sparse: SparseTensorProto) -> TensorProto:
    values, indices = numpy_helper.to_array(sparse.values), numpy_helper.to_array(sparse.indices)
    array = np.zeros(tuple(sparse.dims), values.dtype)
    array.flat[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), array.shape)] = values
    return numpy_helper.from_array(array, sparse.values.name)
