"""A one-node case, taken apart so that its types and version can change."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, numpy_helper
from onnx.defs import OpSchema

from ...graphs.stamp import stamped
from ...graphs.walk import allowed_types, element_in, formal, opsets_of, schema_of
from ...report.model import Tolerance
from ...values.types import ELEMENT_NAMES, Array, Value, arrays_in, element_name, is_float, kind_of, leaf_type, type_of
from ..case import Case

ORACLE = "the oracle"


@dataclass(frozen=True, eq=False)
class Seed:
    """`inputs` also holds the node's tensor attributes, as '@name'."""

    name: str
    node: NodeProto
    schema: OpSchema
    opset: int
    inputs: dict[str, Value]
    outputs: dict[str, Value]
    types: dict[str, TypeProto]  # of sequences, maps and optionals, whose values do not show them
    tolerance: Tolerance
    oracle: str
    constants: frozenset[str]  # the inputs that are initializers
    only_in: tuple[str, ...] | None = None  # the element types that it may stand for; None is any

    @classmethod
    def of(cls, case: Case, oracle: str) -> "Seed | None":
        graph, opsets = case.model.graph, opsets_of(case.model)
        if case.problem or len(graph.node) != 1:
            return None
        node, data = graph.node[0], case.data_sets[0]
        schema = schema_of(node, opsets)
        if schema is None or schema.deprecated:
            return None
        tensors = {f"@{a.name}": numpy_helper.to_array(a.t) for a in node.attribute if a.type == AttributeProto.TENSOR}
        types = {v.name: v.type for v in (*graph.input, *graph.output) if kind_of(v.type) != "tensor"}
        outputs = dict(zip(case.output_names, data.outputs, strict=True))
        constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        inputs, opset = constants | data.inputs | tensors, opsets[node.domain]
        fixed = frozenset(constants.keys() - data.inputs.keys())
        return cls(case.name, node, schema, opset, inputs, outputs, types, case.tolerance, oracle, fixed)

    @cached_property
    def elements(self) -> dict[str, str]:
        """The element type of each value."""
        return {
            name: ELEMENT_NAMES[leaf_type(self.types[name]).tensor_type.elem_type]
            if name in self.types
            else element_name(value.dtype)
            for name, value in (self.inputs | self.outputs).items()
        }

    @cached_property
    def parameters(self) -> dict[str, list[str]]:
        """The values that each of the schema's type parameters, or fixed types, applies to."""
        bound: dict[str, list[str]] = {}
        for names, formals in ((self.node.input, self.schema.inputs), (self.node.output, self.schema.outputs)):
            for index, name in enumerate(names):
                if name and formals:
                    bound.setdefault(formal(formals, index).type_str, []).append(name)
        # What a subgraph captures has the type of what it returns.
        captured = [name for name in self.inputs if name not in self.node.input and not name.startswith("@")]
        bound[self.schema.outputs[0].type_str] = bound.get(self.schema.outputs[0].type_str, []) + captured
        return bound

    @cached_property
    def allows(self) -> dict[str, list[str]]:
        """The element types that the schema allows each value as a tensor."""
        allowed = allowed_types(self.schema)
        fixed = {text: [element_in(text)] for text in self.parameters if text.startswith("tensor(")}
        return {name: (allowed | fixed)[text] for text, names in self.parameters.items() for name in names}

    def is_index(self, name: str) -> bool:
        """Whether a value is an axis, a size or a position, rather than data."""
        return bool(self.allows.get(name)) and set(self.allows[name]) <= {"int32", "int64"}

    @cached_property
    def is_constant(self) -> bool:
        """Whether a kernel that filled each output with one number would pass."""
        return all(_is_uniform(array) for array in arrays_in(self.outputs) if array.size)

    @cached_property
    def is_trivial(self) -> bool:
        """Whether a kernel that returned a constant, or one of its inputs, would pass."""
        result = self.outputs[self.node.output[0]] if self.node.output[0] else None
        copies = isinstance(result, np.ndarray) and any(
            isinstance(value, np.ndarray) and value.dtype == result.dtype and np.array_equal(value, result)
            for value in self.inputs.values()
        )
        return self.is_constant or copies

    @cached_property
    def is_edge_case(self) -> bool:
        """Empty or non-finite data tests a corner of the operator, not its support for a type."""
        arrays = arrays_in([self.inputs, self.outputs])
        return not all(array.size and is_finite(array) for array in arrays)

    @cached_property
    def has_negative_index(self) -> bool:
        numbers = [n for a in self.node.attribute for n in (a.i, *a.ints)]
        called = {name: formal(self.schema.inputs, index).name for index, name in enumerate(self.node.input)}
        indices = arrays_in([v for k, v in self.inputs.items() if self.is_index(k) or called.get(k) == "indices"])
        return min([0, *numbers, *(array.min(initial=0) for array in indices)]) < 0

    @cached_property
    def complexity(self) -> tuple[int, int, int]:
        arrays = arrays_in(self.inputs)
        uniform = sum(array.size > 1 and _is_uniform(array) for array in arrays)
        return uniform + len(self.node.attribute), len(arrays), abs(sum(array.size for array in arrays) - 12)

    def model(self, name: str = "seed") -> ModelProto:
        def declare(values: Mapping[str, Value]) -> list[ValueInfoProto]:
            return [
                ValueInfoProto(name=key, type=self.types.get(key) or type_of(value)) for key, value in values.items()
            ]

        graph = GraphProto(name=name, node=[self.node], input=declare(self.feeds), output=declare(self.outputs))
        graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in self.inputs.items() if k in self.constants)
        return stamped(graph, {self.node.domain: self.opset})

    @property
    def feeds(self) -> dict[str, Value]:
        return {k: value for k, value in self.inputs.items() if not k.startswith("@") and k not in self.constants}


def is_finite(array: Array) -> bool:
    return not is_float(element_name(array.dtype)) or bool(np.isfinite(array.astype(np.complex128)).all())


def _is_uniform(array: Array) -> bool:
    return bool((array == array.flat[0]).all())
