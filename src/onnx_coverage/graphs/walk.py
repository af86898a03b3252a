"""Ways through a graph and its subgraphs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import onnx
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, TypeProto
from onnx.defs import OpSchema

from ..report.model import DEFAULT_DOMAIN

M = TypeVar("M", ModelProto, NodeProto, TensorProto, TypeProto)


def copy_of(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == AttributeProto.GRAPH]


def attribute_of(node: NodeProto, name: str) -> Any:
    """None if the node does not state it."""
    return next((onnx.helper.get_attribute_value(a) for a in node.attribute if a.name == name), None)


def taken_branch(node: NodeProto, condition: bool) -> GraphProto:
    branch: GraphProto = attribute_of(node, "then_branch" if condition else "else_branch")
    return branch


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def model_nodes(model: ModelProto) -> Iterator[NodeProto]:
    """The nodes of the graph, its subgraphs and the model's functions."""
    for nodes in (model.graph.node, *(function.node for function in model.functions)):
        yield from all_nodes(nodes)


def all_tensors(model: ModelProto) -> Iterator[TensorProto]:
    """Every tensor stored in a model, wherever it is."""
    attributes = [attribute for node in model_nodes(model) for attribute in node.attribute]
    attributes += [attribute for function in model.functions for attribute in function.attribute_proto]
    graphs = [model.graph, *(attribute.g for attribute in attributes if attribute.HasField("g"))]
    sparse = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    for graph in graphs:
        yield from graph.initializer
    for attribute in attributes:
        yield from [attribute.t] if attribute.HasField("t") else attribute.tensors
        sparse += [attribute.sparse_tensor] if attribute.HasField("sparse_tensor") else attribute.sparse_tensors
    for tensor in sparse:
        yield from (tensor.values, tensor.indices)


def reads(node: NodeProto) -> list[str]:
    """The values that a node uses: its inputs, then what its subgraphs capture."""
    names = list(node.input)
    for graph in subgraphs(node):
        own = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
        own.update(name for inner in graph.node for name in inner.output)
        used = [name for inner in graph.node for name in reads(inner)] + [value.name for value in graph.output]
        names += [name for name in used if name not in own]
    return [name for name in dict.fromkeys(names) if name]


def upstream(nodes: Sequence[NodeProto], names: Iterable[str]) -> list[NodeProto]:
    """The nodes that the named values depend on, in graph order."""
    wanted, found = set(names), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            found.append(node)
            wanted.update(reads(node))
    return found[::-1]


def required_inputs(graph: GraphProto) -> list[onnx.ValueInfoProto]:
    """The inputs that no initializer gives a default."""
    defaults = {tensor.name for tensor in graph.initializer}
    defaults.update(tensor.values.name for tensor in graph.sparse_initializer)
    return [value for value in graph.input if value.name not in defaults]


def positional(model: ModelProto, fed: Iterable[str]) -> ModelProto:
    """The model for a caller that feeds by position: an input that is fed loses its default."""
    overridden = set(fed) - {value.name for value in required_inputs(model.graph)}
    if not overridden:
        return model
    model = copy_of(model)
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name in overridden]:
        model.graph.initializer.remove(tensor)
    return model


def opsets_of(model: ModelProto | onnx.FunctionProto) -> dict[str, int]:
    """Opset versions by domain; the default domain is ''."""
    return {"" if o.domain == DEFAULT_DOMAIN else o.domain: o.version for o in model.opset_import}


def schema_of(node: NodeProto, opsets: Mapping[str, int]) -> OpSchema | None:
    domain = "" if node.domain == DEFAULT_DOMAIN else node.domain
    try:
        return onnx.defs.get_schema(node.op_type, opsets.get(domain, 1), domain)
    except onnx.defs.SchemaError:
        return None


def formal(parameters: Sequence[OpSchema.FormalParameter], index: int) -> OpSchema.FormalParameter:
    """The schema's parameter for a node's input or output; a variadic one takes all the rest."""
    return parameters[min(index, len(parameters) - 1)]


def allowed_types(schema: OpSchema) -> dict[str, list[str]]:
    """The element types that each type parameter allows in tensors or, if it allows no tensor, in its containers."""
    allowed = {}
    for constraint in schema.type_constraints:
        texts = constraint.allowed_type_strs
        tensors = [text for text in texts if text.startswith("tensor(")]
        allowed[constraint.type_param_str] = list(dict.fromkeys(map(element_in, tensors or texts)))
    return allowed


def element_in(type_text: str) -> str:
    """The innermost name in a schema's type, such as float in `seq(map(int64, float))`."""
    return str(re.findall(r"\w+", type_text)[-1])


def node_label(node: NodeProto) -> str:
    """How messages name a node: by its name or, failing that, by what it produces."""
    return node.name or f"{node.op_type} -> {', '.join(filter(None, node.output))}"
