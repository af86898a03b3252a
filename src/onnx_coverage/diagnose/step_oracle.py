"""The oracle's result for one step. A model has many nodes alike, so what was prepared for one serves them all."""

from dataclasses import replace

import numpy as np
from onnx import helper

from ..graphs.walk import all_nodes, copy_of, subgraphs
from ..oracle.expected import Oracle
from ..oracle.randomness import RANDOM_OPS
from ..values.types import ELEMENT_NAMES, Value, arrays_in, element_name, is_float
from .inputs import made_up
from .step import Step

_SHAPE_SIZE = 16  # integers up to this many can be a shape or axes, which inference wants to see


def _may_be_shape(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.int64 and value.ndim <= 1 and value.size <= _SHAPE_SIZE


def _prepare(step: Step) -> Oracle:
    stored = [name for name, value in step.inputs.items() if _may_be_shape(value)]
    return Oracle(replace(step, expected=None).case(stored).model)


class StepOracle:
    """For the steps of one model."""

    def __init__(self) -> None:
        self._prepared: dict[tuple[object, ...], tuple[Oracle, list[str]]] = {}

    def outputs(self, step: Step) -> list[Value]:
        """Raises `NoOracleError`."""
        node, values = step.node, step.inputs.values()
        if subgraphs(node) or not all(isinstance(value, np.ndarray) for value in values):
            return _prepare(step).outputs(step.inputs)
        names = list(step.inputs)
        likeness = (
            (node.domain, node.op_type, node.overload),
            tuple(attribute.SerializeToString() for attribute in node.attribute),
            tuple(names.index(name) if name else None for name in node.input),
            tuple(map(bool, node.output)),
            tuple((value.dtype, value.shape, _may_be_shape(value) and value.tobytes()) for value in values),
        )
        if likeness not in self._prepared:
            self._prepared[likeness] = _prepare(replace(step, declared={})), names
        oracle, its_names = self._prepared[likeness]
        return oracle.outputs(dict(zip(its_names, values, strict=True)))


def seeded(step: Step, seed: int) -> Step:
    """The step with seeds of our own on its random nodes, so that `check` answers the same each time."""
    node = copy_of(step.node)
    for number, inner in enumerate(all_nodes([node])):
        if inner.op_type in RANDOM_OPS or (inner.op_type == "Dropout" and step.opsets.get("", 0) >= 12):
            attributes = [attribute for attribute in inner.attribute if attribute.name != "seed"]
            value = (seed + number) % 2**24  # all that a float holds
            attributes.append(helper.make_attribute("seed", value if inner.op_type == "Dropout" else float(value)))
            del inner.attribute[:]
            inner.attribute.extend(attributes)
    return replace(step, node=node)


def stand_ins(step: Step) -> list[tuple[Value, bool]]:
    """Outputs to go on from when nothing can run a node, each with whether its element type is known."""
    arrays = arrays_in(step.inputs) or [np.zeros(1, np.float32)]
    usual = next((array for array in arrays if is_float(element_name(array.dtype))), arrays[0])
    values = []
    for output in step.case().model.graph.output:
        tensor = output.type.tensor_type
        is_sized = tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
        shape = [dim.dim_value for dim in tensor.shape.dim] if is_sized else list(arrays[0].shape)
        element = ELEMENT_NAMES[tensor.elem_type] if tensor.elem_type else element_name(usual.dtype)
        values.append((made_up(element, shape, np.random.default_rng(0)), bool(tensor.elem_type)))
    return values
