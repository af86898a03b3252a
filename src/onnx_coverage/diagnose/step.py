"""One node with the values it receives, which can be run as a model of its own."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, helper, numpy_helper

from ..cases.case import Case, DataSet
from ..graphs.walk import copy_of, formal, opsets_of, schema_of
from ..oracle.expected import expected_outputs
from ..values.types import ELEMENT_TYPES, Value, arrays_in, element_name, kind_of, leaf_type, type_of

_SMALL = 64  # elements up to which a constant can be a shape or an axis, which inference wants to see


@dataclass
class Step:
    node: NodeProto
    opsets: dict[str, int]
    ir_version: int
    inputs: dict[str, Value]
    constants: Collection[str] = ()
    declared: Mapping[str, TypeProto] = field(default_factory=dict)  # what the whole model says of its values
    expected: list[Value] | None = None
    functions: Sequence[FunctionProto] = ()  # those that could not be inlined
    is_guessed: bool = False  # whether the model may never give it such inputs

    @property
    def output_names(self) -> list[str]:
        return [name for name in self.node.output if name]

    @property
    def version(self) -> int | None:
        schema = schema_of(self.node, self.opsets)
        return schema.since_version if schema else None

    @property
    def types(self) -> list[str]:
        """The element types that the node takes or, if it takes none, gives."""
        arrays = arrays_in(self.inputs) or arrays_in(self.expected)
        return list(dict.fromkeys(element_name(array.dtype) for array in arrays))

    def case(self, *, weights_inside: bool = True) -> Case:
        """The node as a case. Constants become initializers, as in the whole model."""
        inside = [
            name
            for name, value in self.inputs.items()
            if name in self.constants and isinstance(value, np.ndarray) and (weights_inside or value.size <= _SMALL)
        ]
        if len(inside) == len(self.inputs):
            inside = inside[1:]  # some runtimes cannot load a model without inputs
        feeds = {name: value for name, value in self.inputs.items() if name not in inside}
        model = ModelProto(
            ir_version=max(self.ir_version, 4),
            functions=self.functions,
            opset_import=[helper.make_opsetid(domain, version) for domain, version in self.opsets.items()],
            graph=GraphProto(
                name="one_node",
                node=[self.node],
                input=[ValueInfoProto(name=name, type=self._type(name, value)) for name, value in feeds.items()],
                output=[ValueInfoProto(name=name) for name in self.output_names],
                initializer=[numpy_helper.from_array(self.inputs[name], name) for name in inside],
            ),
        )
        if self.expected is None:
            with contextlib.suppress(Exception):  # the outputs then stay untyped
                model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        for index, output in enumerate(model.graph.output):
            if self.expected is not None:
                output.type.CopyFrom(self._type(output.name, self.expected[index]))
                for dim in leaf_type(output.type).tensor_type.shape.dim:
                    dim.Clear()  # a declared size could steer the runtime
            elif not kind_of(output.type) and output.name in self.declared:
                output.type.CopyFrom(self.declared[output.name])
            elif not kind_of(output.type) and (schema := schema_of(self.node, self.opsets)):
                fixed = formal(schema.outputs, list(self.node.output).index(output.name)).type_str
                if fixed.startswith("tensor("):  # the operator has no inference, but its schema says
                    output.type.tensor_type.elem_type = ELEMENT_TYPES[fixed[7:-1]]
        return Case(self.node.op_type, model, [DataSet(feeds, self.expected or [])])

    def compute_expected(self) -> list[Value]:
        """What the oracle says that the node gives. Raises `NoOracleError`."""
        case = self.case(weights_inside=False)
        return expected_outputs(case.model, case.data_sets[0].inputs)

    def _type(self, name: str, value: Value) -> TypeProto:
        declared = copy_of(self.declared.get(name, TypeProto()))
        if kind_of(declared) in ("", "tensor"):
            return type_of(value)
        leaf_type(declared).tensor_type.ClearField("shape")  # it may hold for another turn only
        return declared


def step_in(model: ModelProto, node: NodeProto, inputs: dict[str, Value]) -> Step:
    opsets = opsets_of(model)
    for function in model.functions:
        opsets = opsets_of(function) | opsets
    return Step(node, opsets, model.ir_version, inputs, functions=list(model.functions))
