"""Small, seeded inputs for a model that came without any."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from onnx import GraphProto, ModelProto, TypeProto

from ..cases.case import DataSet
from ..errors import UsageError
from ..graphs.walk import all_nodes, attribute_of, reads, required_inputs
from ..values.types import ELEMENT_NAMES, Value, dtype_of, inner_type, is_integer, kind_of, type_text
from .sizes import choose_sizes, has_past

_ELEMENT_LIMIT = 2**30
_LOOKUPS = ("Gather", "GatherElements", "ScatterElements", "GatherND", "ScatterND")
_NEEDS_POSITIVE = {("Log", 0), ("Sqrt", 0), ("Pow", 0), ("Reciprocal", 0), ("Div", 1), ("Mod", 1)}
_ARITHMETIC = ("Abs", "Add", "Div", "MatMul", "Max", "Min", "Mod", "Mul", "Neg", "Sub")
_PASSES_ON = ("Cast", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Expand")


def generate_inputs(model: ModelProto, dims: Mapping[str, int]) -> list[DataSet]:
    """A data set for each choice of sizes, named by them."""
    wanted, data_sets = {value.name for value in required_inputs(model.graph)}, []
    masks = {name for name in wanted if "mask" in name} if has_past(model.graph) else set()
    for graph, words in choose_sizes(model, dims):
        random, uses = np.random.default_rng(0), _uses(graph, wanted)
        inputs = {v.name: _value(v.name, v.type, uses[v.name], random) for v in graph.input if v.name in wanted}
        inputs |= {name: np.ones_like(inputs[name]) for name in masks}  # the lengths of a cache are read off them
        data_sets.append(DataSet(inputs, [], words))
    return data_sets


@dataclass
class _Use:
    """What the graph does with an input."""

    must_be_positive: bool = False
    bound: int | None = None  # the size of the smallest table that it indexes
    is_number: bool = True  # as opposed to an index, a size or a mask


def _uses(graph: GraphProto, names: set[str]) -> dict[str, _Use]:
    shapes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in (*graph.input, *graph.value_info)}
    shapes |= {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    uses = {name: _Use() for name in names}  # and of the values that only pass an input on
    for node in all_nodes(graph.node):
        for index, use in [(index, uses[name]) for index, name in enumerate(node.input) if name in uses]:
            use.must_be_positive |= (node.op_type, index) in _NEEDS_POSITIVE
            if node.op_type in _PASSES_ON and index == 0:
                uses[node.output[0]] = use
            elif node.op_type in _LOOKUPS and index == 1:
                shape = shapes.get(node.input[0]) or [1]
                axis = attribute_of(node, "axis") or 0
                size = max(1, min(shape) if node.op_type.endswith("ND") else shape[axis % len(shape)])
                use.bound = min(size, use.bound or size)
    steering: set[str] = set()  # the values that reach other operators than arithmetic
    for node in reversed(graph.node):
        if node.op_type not in _ARITHMETIC or not steering.isdisjoint(node.output):
            steering.update(reads(node))
    for name in names:
        uses[name].is_number = name not in steering
    return uses


def _value(name: str, type_: TypeProto, use: _Use, random: np.random.Generator) -> Value:
    if kind_of(type_) in ("sequence", "optional"):
        items = [_value(name, inner_type(type_), use, random) for _ in range(2)]
        return items if kind_of(type_) == "sequence" else items[0]
    if kind_of(type_) != "tensor" or not type_.tensor_type.elem_type:
        raise UsageError(f"cannot make up the input {name!r} of type {type_text(type_)}; give a case folder")
    shape = [dim.dim_value for dim in type_.tensor_type.shape.dim]
    if math.prod(shape) > _ELEMENT_LIMIT:
        raise UsageError(f"the input {name!r} would have the shape {shape}, past {_ELEMENT_LIMIT:,} elements")
    element = ELEMENT_NAMES[type_.tensor_type.elem_type]
    if element.endswith(("int32", "int64")) and use.is_number:
        return np.asarray(random.integers(2, 10, shape)).astype(dtype_of(element))
    return made_up(element, shape, random, use.must_be_positive, use.bound)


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
