"""One node with the values it receives, which can be run as a model of its own."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, helper, numpy_helper

from ..cases.case import Case, DataSet
from ..graphs.walk import attribute_of, copy_of, formal, schema_of
from ..report.model import Tolerance
from ..values.types import ELEMENT_TYPES, Value, kind_of, leaf_type, type_of
from . import closeness
from .kinds import APPROXIMATED

# By MatMulNBits' accuracy_level, which lets a runtime round the activations to float16, bfloat16 or int8.
_ACCURACY_LEVELS = {2: 1e-2, 3: 5e-2, 4: 5e-2}
_APPROXIMATED_SIZE = 1e-2


@dataclass
class Step:
    node: NodeProto
    opsets: dict[str, int]
    ir_version: int
    inputs: dict[str, Value]
    constants: Collection[str] = ()  # the inputs that a runtime can work out while it loads the whole model
    declared: Mapping[str, TypeProto] = field(default_factory=dict)  # what the whole model says of its values
    functions: Sequence[FunctionProto] = ()  # those that could not be inlined
    expected: list[Value] | None = None
    form_only: Collection[str] = ()  # the outputs that are held to their type and shape alone
    tolerance: Tolerance | None = None  # set where the node is all there is to a case, which then decides

    @property
    def output_names(self) -> list[str]:
        return [name for name in self.node.output if name]

    @property
    def level(self) -> float:
        """The share of an output's size by which a healthy runtime may differ."""
        accuracy = attribute_of(self.node, "accuracy_level") if self.node.op_type == "MatMulNBits" else 0
        rounded = self.expected if self.node.op_type == "Cast" else [self.inputs, self.expected]
        return max(closeness.level_of(rounded), _ACCURACY_LEVELS.get(accuracy, 0.0))

    @property
    def least_size(self) -> float:
        """The size that its outputs count as having, however small they are."""
        return _APPROXIMATED_SIZE if self.node.op_type in APPROXIMATED else 0.0

    def renamed(self, names: Mapping[str, str]) -> "Step":
        """With other names for all its inputs. The node must have no subgraph, which would read the old ones."""
        node = copy_of(self.node)
        node.input[:] = [name and names[name] for name in node.input]
        return replace(
            self,
            node=node,
            inputs={names[name]: value for name, value in self.inputs.items()},
            constants={names[name] for name in self.constants},
            declared={names.get(name, name): type_ for name, type_ in self.declared.items()},
        )

    def stored_inputs(self) -> list[str]:
        """Constants become initializers, as in the whole model. One is fed, since some runtimes need an input."""
        stored = [k for k, value in self.inputs.items() if k in self.constants and isinstance(value, np.ndarray)]
        return stored[1:] if len(stored) == len(self.inputs) else stored

    def case(self, stored: Collection[str] | None = None) -> Case:
        """The node as a case, with the `stored` inputs as initializers."""
        case = case_of([self], self.stored_inputs() if stored is None else stored)
        if self.expected is None:
            with contextlib.suppress(Exception):  # the outputs then stay untyped
                case.model = onnx.shape_inference.infer_shapes(case.model, data_prop=True)
            for output in case.model.graph.output:
                if not kind_of(output.type):
                    output.type.CopyFrom(self._uninferred_type(output.name))
        return case

    def _uninferred_type(self, name: str) -> TypeProto:
        if kind_of(self.declared.get(name, TypeProto())):
            declared = copy_of(self.declared[name])
            for dim in leaf_type(declared).tensor_type.shape.dim:
                dim.ClearField("dim_param")
            return declared
        if schema := schema_of(self.node, self.opsets):
            fixed = formal(schema.outputs, list(self.node.output).index(name)).type_str
            if fixed.startswith("tensor("):  # the operator has no inference, but its schema says
                return helper.make_tensor_type_proto(ELEMENT_TYPES[fixed[7:-1]], None)
        return TypeProto()

    def type_of(self, name: str, value: Value) -> TypeProto:
        if name not in self.declared or kind_of(self.declared[name]) in ("", "tensor"):
            return type_of(value)
        declared = copy_of(self.declared[name])
        leaf_type(declared).tensor_type.ClearField("shape")  # it may hold for another turn only
        return declared


def case_of(steps: Sequence[Step], stored: Collection[str]) -> Case:
    """Nodes that do not read each other's outputs, as one case."""
    first = steps[0]
    model = ModelProto(
        ir_version=max(first.ir_version, 4),
        functions=first.functions,
        opset_import=[helper.make_opsetid(domain, version) for domain, version in first.opsets.items()],
        graph=GraphProto(name="one_node" if len(steps) == 1 else "nodes"),
    )
    graph, data, added = model.graph, DataSet({}, []), set()
    for step in steps:
        graph.node.append(step.node)
        for name, value in step.inputs.items():
            if name not in added and name in stored:
                graph.initializer.append(numpy_helper.from_array(value, name))
            elif name not in added:
                graph.input.append(ValueInfoProto(name=name, type=step.type_of(name, value)))
                data.inputs[name] = value
            added.add(name)
        for index, name in enumerate(step.output_names):
            output = graph.output.add(name=name)
            if step.expected is not None:
                output.type.CopyFrom(step.type_of(name, step.expected[index]))
                for dim in leaf_type(output.type).tensor_type.shape.dim:
                    dim.Clear()  # a declared size could steer the runtime
        data.outputs.extend(step.expected or [])
    return Case(first.node.op_type, model, [data])
