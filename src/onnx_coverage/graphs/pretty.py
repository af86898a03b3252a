"""A model as a few lines of text."""

from collections.abc import Iterator
from itertools import islice

from onnx import AttributeProto, ModelProto, NodeProto, helper

from ..text import first_few, shorten
from ..values.types import ELEMENT_NAMES, type_text


def pretty_onnx(model: ModelProto) -> str:
    """One line for each opset, the graph, each input, initializer, node and output."""
    return "\n".join(_lines(model, None))


def sketch(model: ModelProto) -> str:
    """`pretty_onnx`, cut to what a report keeps of a model."""
    return "\n".join(shorten(line, 240) for line in _lines(model, 8))


def _lines(model: ModelProto, limit: int | None) -> Iterator[str]:
    graph = model.graph
    yield from (f"opset: domain={opset.domain!r} version={opset.version}" for opset in model.opset_import)
    if limit is None:
        yield f"graph: name={graph.name!r}"
    initializers = (
        f"init: {ELEMENT_NAMES.get(t.data_type, '?')}[{','.join(map(str, t.dims))}] {t.name}" for t in graph.initializer
    )
    for total, lines in (
        (len(graph.input), (f"input: {type_text(v.type)} {v.name}" for v in graph.input)),
        (len(graph.initializer), initializers),
        (len(graph.node), (f"{i}: {_node(node, limit is not None)}" for i, node in enumerate(graph.node))),
        (len(graph.output), (f"output: {type_text(v.type)} {v.name}" for v in graph.output)),
    ):
        shown = total if limit is None or total <= limit else 2
        yield from islice(lines, shown)
        if shown < total:
            yield f"… and {total - shown} more"


def _node(node: NodeProto, with_attributes: bool) -> str:
    arguments = [*node.input, *(f"{a.name}={_attribute(a)}" for a in node.attribute if with_attributes)]
    prefix = f"{node.domain}." if node.domain else ""
    return f"{prefix}{node.op_type}({', '.join(arguments)}) -> {', '.join(node.output)}"


def _attribute(attribute: AttributeProto) -> str:
    def show(value: object) -> str:
        if isinstance(value, list):
            return f"[{first_few([show(item) for item in value[:13]], 12)}]"
        if isinstance(value, bytes):
            return repr(value.decode(errors="replace"))
        if isinstance(value, float):
            return f"{value:g}"
        return str(value) if isinstance(value, int) else "…"

    return show(helper.get_attribute_value(attribute))
