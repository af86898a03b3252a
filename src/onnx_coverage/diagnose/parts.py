"""Cuts some nodes out of a model, as a sample of their own that is fed what the oracle gives at the cut."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, helper, numpy_helper

from ..cases.case import Case
from ..cases.reading import INLINE_LIMIT
from ..graphs.skeleton import skeleton
from ..graphs.walk import all_nodes, copy_of, reads, subgraphs, upstream
from ..values.types import Value, kind_of, leaf_type, type_of
from .layout import name_of
from .sample import Sample
from .trace import MAY_DRAW, Trace, inner_prefix


def part_of(sample: Sample, names: Collection[str]) -> Sample:
    """The named nodes. Its outputs are the model's, and the values that none of them reads."""
    nodes = [node for node in sample.model.graph.node if name_of(node) in names]
    read = {name for node in nodes for name in reads(node)}
    used = {name for node in sample.model.graph.node for name in reads(node)}
    outputs = [
        name
        for node in nodes
        for name in filter(None, node.output)
        if name in sample.output_names or (name not in read and (name in used or name == name_of(node)))
    ]
    given = {name for node in nodes for name in node.output}
    kept = Trace(sample, keep=(read - given) | set(outputs)).finish().kept
    return _sample_of(sample, nodes, outputs, kept, _inferred_types(sample))


def with_fixed_draw(sample: Sample) -> Sample | None:
    """The traced model with its draws as inputs or, in subgraphs, as constants. None if nothing else is left."""
    values = sample.inputs | {name: output.value for name, output in sample.outputs.items()}
    drawn, has_inner_draws = set(), False
    for placed in sample.layout.placed:
        if placed.graphs:
            has_inner_draws |= any(node.op_type in MAY_DRAW for node in all_nodes([placed.node]))
        elif placed.name in sample.pins and sample.pins[placed.name].origin.is_random:
            drawn.add(placed.name)
            values |= zip(filter(None, placed.node.output), sample.pins[placed.name].outputs, strict=True)
    nodes = upstream([node for node in sample.model.graph.node if name_of(node) not in drawn], sample.output_names)
    if not nodes:
        return None
    given = {name for node in nodes for name in node.output}
    outputs = [name for name in sample.output_names if name in given]
    types = {name: _without_sizes(values[name]) for name in values.keys() - sample.inputs.keys()}
    if has_inner_draws:
        Trace(sample, bodies=True, untaken=True).finish()  # it pins the draws of each first turn
        nodes = [_with_inner_draws(copy_of(node), name_of(node), sample) for node in nodes]
    fixed = _sample_of(sample, nodes, outputs, values, types | sample.layout.declared)
    if has_inner_draws:
        fixed.pins = {}  # a loop now draws the same on each turn, so the model must be traced again
        return fixed
    fixed.identity = f"without {sorted(drawn)}"
    for name in outputs:
        output = sample.outputs[name]
        fixed.outputs[name] = output._replace(origin=output.origin._replace(is_random=False))
    return fixed


def _with_inner_draws(node: NodeProto, key: str, sample: Sample) -> NodeProto:
    """Changes the node in place, and returns it."""
    for number, graph in enumerate(subgraphs(node)):
        nodes = []
        for inner in map(copy_of, graph.node):
            inner_key = inner_prefix(key, number) + name_of(inner)
            pin = sample.pins.get(inner_key)
            if subgraphs(inner) or pin is None or not pin.origin.is_random:
                nodes.append(_with_inner_draws(inner, inner_key, sample))
                continue
            for name, value in zip(filter(None, inner.output), pin.outputs, strict=False):  # a mask may be unused
                nodes.append(helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value)))
        del graph.node[:]
        graph.node.extend(nodes)
    return node


def with_fixed_sizes(sample: Sample) -> Sample:
    model = copy_of(sample.model)
    del model.graph.value_info[:]
    for value in model.graph.input:
        if isinstance(sample.inputs.get(value.name), np.ndarray):
            value.type.CopyFrom(type_of(sample.inputs[value.name]))
    for value in model.graph.output:
        for dim in leaf_type(value.type).tensor_type.shape.dim:
            dim.Clear()
    return replace(sample, case=replace(sample.case, model=model), model=model)


def _inferred_types(sample: Sample) -> dict[str, TypeProto]:
    """Sizes that are symbolic in the whole model must be so at the cut, since many faults depend on that."""
    inferred = {}
    with contextlib.suppress(Exception):  # onnx raises several types
        graph = onnx.shape_inference.infer_shapes(skeleton(sample.model), data_prop=True).graph
        inferred = {value.name: value.type for value in graph.value_info}
    return inferred | sample.layout.declared


def _type(declared: TypeProto | None, value: Value, *, is_output: bool) -> TypeProto:
    if declared and kind_of(declared) and (kind_of(declared) != "tensor" or declared.tensor_type.HasField("shape")):
        return declared
    return _without_sizes(value) if is_output else type_of(value)


def _without_sizes(value: Value) -> TypeProto:
    type_ = type_of(value)
    for dim in leaf_type(type_).tensor_type.shape.dim:
        dim.Clear()
    return type_


def _sample_of(
    sample: Sample,
    nodes: Sequence[NodeProto],
    outputs: list[str],
    values: dict[str, Value],
    types: dict[str, TypeProto],
) -> Sample:
    whole, layout = sample.model, sample.layout
    model = ModelProto(ir_version=max(whole.ir_version, 4), opset_import=whole.opset_import, functions=whole.functions)
    graph: GraphProto = model.graph
    graph.name = whole.graph.name
    graph.node.extend(nodes)
    given, inputs, size = {name for node in nodes for name in node.output}, {}, 0
    for name in dict.fromkeys(name for node in nodes for name in reads(node) if name not in given):
        value = sample.array(layout.stored[name]) if name in layout.stored else values[name]
        if name in layout.constants and isinstance(value, np.ndarray):
            graph.initializer.append(numpy_helper.from_array(value, name))
            size += value.nbytes
        else:
            graph.input.append(ValueInfoProto(name=name, type=_type(types.get(name), value, is_output=False)))
            inputs[name] = value
    for name in outputs:
        value = sample.array(layout.stored[name]) if name in layout.stored else values[name]
        graph.output.append(ValueInfoProto(name=name, type=_type(types.get(name), value, is_output=True)))
    graph.value_info.extend(v for v in whole.graph.value_info if v.name in given and v.name not in outputs)
    case = Case(sample.case.name, model, by_path=size > INLINE_LIMIT)
    return Sample(case, model, inputs, sample.oracle, sample.name, pins=sample.pins)
