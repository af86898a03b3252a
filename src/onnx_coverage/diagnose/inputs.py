"""Small, seeded inputs for a model that came without any."""

import math
from collections.abc import Mapping

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TypeProto, helper

from ..errors import UsageError, require_known
from ..graphs.walk import all_nodes, attribute_of, downstream, required_inputs
from ..values.types import ELEMENT_NAMES, Value, dtype_of, inner_type, is_integer, kind_of, leaf_type, type_text

_BATCH = 2
_SIZES = (8, 32, 64, 224)  # for other symbols: the first that shape inference accepts
_ELEMENT_LIMIT = 2**30
_LOOKUPS = ("Gather", "GatherElements", "ScatterElements", "GatherND", "ScatterND")
_NEEDS_POSITIVE = {("Log", 0), ("Sqrt", 0), ("Pow", 0), ("Reciprocal", 0), ("Div", 1), ("Mod", 1)}
_ARITHMETIC = ("Abs", "Add", "Div", "MatMul", "Max", "Min", "Mod", "Mul", "Neg", "Sub")
_PASSES_ON = ("Cast", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Expand")


def generate_inputs(model: ModelProto, dims: Mapping[str, int]) -> dict[str, Value]:
    inputs = required_inputs(model.graph)
    symbols = [dim.dim_param for value in inputs for dim in leaf_type(value.type).tensor_type.shape.dim]
    require_known("dimension", dims, [symbol for symbol in dict.fromkeys(symbols) if symbol])
    attempts = [_sized(model, dims, size) for size in _SIZES]
    graph = next((graph for graph in map(_inferred, attempts) if graph), attempts[0].graph)
    random = np.random.default_rng(0)
    wanted = {value.name for value in inputs}
    return {value.name: _value(value.name, value.type, graph, random) for value in graph.input if value.name in wanted}


def _sized(model: ModelProto, dims: Mapping[str, int], size: int) -> ModelProto:
    """The model's skeleton, without its weights, and with a number for each of its inputs' dimensions."""
    graph = model.graph
    small = [tensor for tensor in graph.initializer if math.prod(tensor.dims) <= 64]
    skeleton = GraphProto(node=graph.node, input=required_inputs(graph), initializer=small)
    chosen = dict(dims)
    for value in skeleton.input:
        shape = leaf_type(value.type).tensor_type.shape.dim
        for axis, dim in enumerate(shape):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                default = _BATCH if axis == 0 and len(shape) > 1 else size
                dim.dim_value = chosen.setdefault(dim.dim_param, default) if dim.dim_param else default
    skeleton.input.extend(
        helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in graph.initializer if math.prod(t.dims) > 64
    )
    return ModelProto(ir_version=max(model.ir_version, 4), opset_import=model.opset_import, graph=skeleton)


def _inferred(skeleton: ModelProto) -> GraphProto | None:
    try:
        graph = onnx.shape_inference.infer_shapes(skeleton, strict_mode=True, data_prop=True).graph
    except Exception:  # onnx raises several types
        return None
    dims = (dim for value in graph.value_info for dim in value.type.tensor_type.shape.dim)
    return None if any(dim.HasField("dim_value") and dim.dim_value <= 0 for dim in dims) else graph


def _uses(name: str, graph: GraphProto) -> tuple[bool, int | None]:
    """Whether the value must be positive, and the size of the smallest table that it indexes."""
    shapes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in (*graph.input, *graph.value_info)}
    shapes |= {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    aliases, positive, bounds = {name}, False, []
    for node in all_nodes(graph.node):
        for index in (index for index, used in enumerate(node.input) if used in aliases):
            positive |= (node.op_type, index) in _NEEDS_POSITIVE
            if node.op_type in _PASSES_ON and index == 0:
                aliases.add(node.output[0])
            elif node.op_type in _LOOKUPS and index == 1:
                shape = shapes.get(node.input[0]) or [1]
                axis = attribute_of(node, "axis") or 0
                bounds.append(max(1, min(shape) if node.op_type.endswith("ND") else shape[axis % len(shape)]))
    return positive, min(bounds, default=None)


def _value(name: str, type_: TypeProto, graph: GraphProto, random: np.random.Generator) -> Value:
    if kind_of(type_) in ("sequence", "optional"):
        items = [_value(name, inner_type(type_), graph, random) for _ in range(2)]
        return items if kind_of(type_) == "sequence" else items[0]
    if kind_of(type_) != "tensor" or not type_.tensor_type.elem_type:
        raise UsageError(f"cannot make up the input {name!r} of type {type_text(type_)}; give a case folder")
    shape = (
        [dim.dim_value for dim in type_.tensor_type.shape.dim] if type_.tensor_type.HasField("shape") else [_SIZES[0]]
    )
    if math.prod(shape) > _ELEMENT_LIMIT:
        raise UsageError(f"the input {name!r} would have the shape {shape}, past {_ELEMENT_LIMIT:,} elements")
    positive, bound = _uses(name, graph)
    element = ELEMENT_NAMES[type_.tensor_type.elem_type]
    if element.endswith(("int32", "int64")) and all(node.op_type in _ARITHMETIC for node in downstream(graph, name)):
        return np.asarray(random.integers(2, 10, shape)).astype(dtype_of(element))  # no index, size or mask
    return made_up(element, shape, random, positive, bound)


def made_up(
    element: str, shape: list[int], random: np.random.Generator, positive: bool = False, bound: int | None = None
) -> Value:
    if element == "string":
        values = random.choice(["one", "two", "three"], shape)
    elif bound is not None:
        values = random.integers(0, min(bound, 100), shape)
    elif is_integer(element) or element == "bool":
        # 0 and 1 are valid as masks, and as indices into almost anything. The first of each row is on.
        values = np.array(random.integers(1, 4, shape) if positive else random.integers(0, 2, shape))
        if not positive:
            np.atleast_1d(values)[..., :1] = 1
    else:
        values = random.uniform(0.25 if positive else -1, 1, shape)
    return np.asarray(values).astype(dtype_of(element))
