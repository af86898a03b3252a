"""Which outputs are random, decided from the graph and its inputs."""

from collections.abc import Mapping

import numpy as np
import onnx.inliner
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from ..values.types import Value
from .walk import model_nodes, opsets_of, reads, subgraphs

RANDOM_OPS = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}


def random_outputs(model: ModelProto, inputs: Mapping[str, Value]) -> set[str]:
    if not any(node.op_type in RANDOM_OPS or node.op_type == "Dropout" for node in model_nodes(model)):
        return set()
    graph = (onnx.inliner.inline_local_functions(model) if model.functions else model).graph
    random = _spread(graph, dict(inputs), set(), opsets_of(model).get("", 0))
    return {output.name for output in graph.output} & random


def _spread(graph: GraphProto, known: dict[str, Value], random: set[str], opset: int) -> set[str]:
    """The values of a graph that depend on a random draw."""
    known = {tensor.name: tensor for tensor in graph.initializer} | known
    random = set(random)
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute:
            known[node.output[0]] = helper.get_attribute_value(node.attribute[0])
        elif node.op_type in ("Identity", "Cast", "CastLike") and node.input[0] in known:
            known[node.output[0]] = known[node.input[0]]
        inherits = node.op_type not in ("Shape", "Size") and not random.isdisjoint(reads(node))
        nested = any(_spread(inner, known, set(), opset) for inner in subgraphs(node))
        if inherits or nested or _draws(node, known, opset):
            random.update(node.output)
    return random


def _draws(node: NodeProto, known: Mapping[str, Value], opset: int) -> bool:
    if node.domain not in ("", "ai.onnx"):
        return False
    if node.op_type != "Dropout":
        return node.op_type in RANDOM_OPS
    if opset < 7:
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        return not attributes.get("is_test", 0) and attributes.get("ratio", 0.5) != 0

    def is_zero(name: str) -> bool:  # a computed value may be anything
        value = known.get(name, 1)
        return not np.any(numpy_helper.to_array(value) if isinstance(value, TensorProto) else value)

    _, ratio, training = (*node.input, "", "")[:3]
    return bool(training) and not is_zero(training) and not is_zero(ratio)
