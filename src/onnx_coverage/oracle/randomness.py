"""Which outputs are random, decided from the graph and its inputs. Where that cannot be told, they are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, numpy_helper

from ..graphs.explicit import inlined
from ..graphs.walk import attribute_of, model_nodes, opsets_of, reads, subgraphs, taken_branch, upstream
from ..values.types import Value

RANDOM_OPS = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
_EVALUATED = 32  # nodes that are run, at most, to learn a condition or a ratio


@dataclass
class _Scope:
    opsets: dict[str, int]
    given: dict[str, Value]  # inputs and initializers
    nodes: list[NodeProto]  # of this graph and those around it

    def is_zero(self, name: str) -> bool | None:
        """None where the value cannot be worked out, such as in a loop."""
        nodes = upstream(self.nodes, [name])
        if len(nodes) > _EVALUATED:
            return None
        needed = self.given.keys() & {name, *(read for node in nodes for read in reads(node))}
        values = {key: self.given[key] for key in needed}
        values |= {key: numpy_helper.to_array(v) for key, v in values.items() if isinstance(v, TensorProto)}
        if name in values:
            return not np.any(values[name])
        from .evaluator import ReferenceEvaluator  # slow to load, and rarely needed

        try:
            return not np.any(ReferenceEvaluator(GraphProto(node=nodes), opsets=self.opsets).run([name], values)[0])
        except Exception:  # the evaluator raises anything
            return None


def random_outputs(model: ModelProto, inputs: Mapping[str, Value]) -> set[str]:
    if not any(node.op_type in RANDOM_OPS or node.op_type == "Dropout" for node in model_nodes(model)):
        return set()
    graph = inlined(model).graph
    random = _spread(graph, _Scope(opsets_of(model), dict(inputs), []), set())
    return {output.name for output in graph.output} & random


def _spread(graph: GraphProto, scope: _Scope, random: set[str]) -> set[str]:
    """The values of a graph that depend on a random draw."""
    given = {tensor.name: tensor for tensor in graph.initializer} | scope.given
    scope, random = replace(scope, given=given, nodes=[*scope.nodes, *graph.node]), set(random)
    for node in graph.node:
        if subgraphs(node):
            random.update(_through(node, scope, random))
        elif node.op_type not in ("Shape", "Size") and (not random.isdisjoint(node.input) or _draws(node, scope)):
            random.update(filter(None, node.output))
    return random


def _through(node: NodeProto, scope: _Scope, random: set[str]) -> list[str]:
    """The random outputs of a node that has subgraphs."""
    graphs = subgraphs(node)
    steering = {"If": node.input[:1], "Loop": node.input[:2]}.get(node.op_type, [])
    if not random.isdisjoint(steering):
        return list(node.output)
    if node.op_type == "If" and (is_false := scope.is_zero(node.input[0])) is not None:
        graphs = [taken_branch(node, not is_false)]
    found = []
    for graph in graphs:
        inputs, outputs = [value.name for value in graph.input], [value.name for value in graph.output]
        # A body's inputs and outputs line up with the node's from the end.
        inner = random | {name for name, outer in zip(inputs[::-1], node.input[::-1], strict=False) if outer in random}
        next_turn = inputs[1:] if node.op_type == "Loop" else inputs  # a Loop's first input counts the turns
        carried = list(zip(outputs, next_turn, strict=False))
        inner = _spread(graph, scope, inner)
        while fed := {new for old, new in carried if old in inner} - inner:
            inner = _spread(graph, scope, inner | fed)
        if node.op_type == "Loop" and outputs[0] in inner:  # the number of turns is random
            return list(node.output)
        found += [outer for outer, name in zip(node.output[::-1], outputs[::-1], strict=False) if name in inner]
    return found


def _draws(node: NodeProto, scope: _Scope) -> bool:
    if node.domain not in ("", "ai.onnx"):
        return False
    if node.op_type != "Dropout":
        return node.op_type in RANDOM_OPS
    if scope.opsets.get("", 0) < 7:
        return not attribute_of(node, "is_test") and attribute_of(node, "ratio") != 0
    _, ratio, training = (*node.input, "", "")[:3]
    return bool(training) and not scope.is_zero(training) and not (ratio and scope.is_zero(ratio))
