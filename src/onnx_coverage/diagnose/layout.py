"""What the trace needs to know of a graph before it has any values. All of it takes linear time."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto

from ..graphs.walk import attribute_of, copy_of, reads, subgraphs, upstream
from ..oracle.randomness import RANDOM_OPS
from ..values.types import Value
from .step import Step


class Placed(NamedTuple):
    node: NodeProto
    name: str  # its first output, which no other node of its graph has
    reads: list[str]
    last_reads: list[str]  # the values that nothing needs after it
    graphs: list[GraphProto]
    is_live: bool  # whether it reaches an output


def name_of(node: NodeProto) -> str:
    return next(filter(None, node.output), "")


class Layout:
    """`given` are the graph's inputs and what it captures. `fixed` are those of them that are constants."""

    def __init__(self, graph: GraphProto, given: Collection[str], fixed: Collection[str] = ()) -> None:
        self.outputs = [value.name for value in graph.output]
        self.declared = {value.name: value.type for value in (*graph.input, *graph.value_info, *graph.output)}
        self.stored: dict[str, TensorProto] = {t.name: t for t in graph.initializer if t.name not in given}
        # What a runtime can work out while it loads the model. Some insist on that for shapes and axes.
        self.constants = {*self.stored, *fixed}
        nodes = []
        for node in graph.node:
            if node.op_type == "Constant" and not node.domain and node.attribute and node.attribute[0].HasField("t"):
                self.stored[node.output[0]] = node.attribute[0].t
                self.constants.add(node.output[0])
                continue
            nodes.append((node, read := reads(node)))
            if node.op_type in ("Shape", "Size") or (
                self.constants.issuperset(read) and node.op_type not in RANDOM_OPS
            ):
                self.constants.update(node.output)
        self.placed = _placed(nodes, self.outputs)


def _placed(nodes: list[tuple[NodeProto, list[str]]], outputs: list[str]) -> list[Placed]:
    placed, used, live = [], set(outputs), set(outputs)
    for node, read in reversed(nodes):
        if node.op_type == "Dropout" and used.isdisjoint(node.output[1:]):
            node = copy_of(node)
            del node.output[1:]  # old opsets leave the mask undefined outside training, and exporters name it anyway
        is_live = not live.isdisjoint(node.output)
        last_reads = [name for name in (*read, *node.output) if name not in used]
        placed.append(Placed(node, name_of(node), read, last_reads, subgraphs(node), is_live))
        used.update(read)
        if is_live:
            live.update(read)
    return placed[::-1]


def names_upstream(graph: GraphProto, values: Collection[str]) -> set[str]:
    return set(map(name_of, upstream(graph.node, values))) if values else set()


def first_turn(step: Step) -> list[Value]:
    """The inputs of a node's body. There are none for an empty sequence, or an operator of unknown meaning."""
    node, values = step.node, [step.inputs.get(name) for name in step.node.input]
    try:
        if node.op_type == "Loop":
            return [np.array(0, np.int64), np.array(True), *values[2:]]
        if node.op_type == "SequenceMap":
            return [value[0] if isinstance(value, list) else value for value in values]
        if node.op_type == "Scan" and step.opsets.get("") != 8:
            scanned = attribute_of(node, "num_scan_inputs")
            axes = attribute_of(node, "scan_input_axes") or [0] * scanned
            slices = (
                np.asarray(np.asarray(value).take(0, axis)) for value, axis in zip(values[-scanned:], axes, strict=True)
            )
            return [*values[:-scanned], *slices]
    except IndexError:
        pass
    return []
