"""Finds the family of an operator, and makes a use of it into a model with its expected outputs."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx import GraphProto, ModelProto
from onnx.defs import OpSchema

from ..graphs.schemas import Version, operators
from ..graphs.stamp import stamped
from ..oracle.expected import expected_outputs
from ..report.model import DEFAULT_DOMAIN
from ..values.types import Value, kind_of, leaf_type, type_of
from .family import Family
from .use import Use, build

OLDEST_DESCRIBED = 10


class Example(NamedTuple):
    model: ModelProto
    inputs: dict[str, Value]
    outputs: list[Value]


@cache
def _families() -> dict[str, type[Family]]:
    files = [import_module(f"{__package__}.{file.name}") for file in pkgutil.iter_modules([str(Path(__file__).parent)])]
    classes = (value for file in files for value in vars(file).values() if isinstance(value, type))
    return {op: family for family in classes if issubclass(family, Family) for op in vars(family).get("ops", ())}


def family_of(schema: OpSchema) -> Family | None:
    """None for an operator that a later onnx added."""
    family = _families().get(schema.name)
    return family(schema) if family else None


def described_versions(domain: str, op: str) -> list[Version]:
    """Those that a family can write: in the default domain, from the one in force at opset 10, or else the last."""
    versions = operators()[domain, op]
    return [v for v in versions if domain != DEFAULT_DOMAIN or v.last >= OLDEST_DESCRIBED] or versions[-1:]


def example(schema: OpSchema, opset: int, use: Use) -> Example:
    """Raises `NoOracleError`."""
    graph, inputs = build(schema, use)
    model = stamped(graph, {schema.domain: opset})
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True)
    outputs = expected_outputs(inferred, inputs)
    for declared, guessed, value in zip(model.graph.output, inferred.graph.output, outputs, strict=True):
        if kind_of(guessed.type) in ("", "tensor"):
            declared.type.CopyFrom(type_of(value))
        else:  # the value does not show all of its type
            declared.type.CopyFrom(guessed.type)
            leaf_type(declared.type).tensor_type.ClearField("shape")
    if use.get("symbols"):
        _hide_sizes(model.graph, use["symbols"])
    return Example(model, inputs, outputs)


def _hide_sizes(graph: GraphProto, symbols: str) -> None:
    """Equal sizes share a symbol. The batch is the first size of the first input, wherever it comes first."""
    shapes = [value.type.tensor_type.shape.dim for value in graph.input if value.type.tensor_type.shape.dim]
    batch = shapes[0][0].dim_value
    for shape in shapes:
        for axis, dim in enumerate(shape):
            if symbols == "all":
                dim.dim_param = f"n{dim.dim_value}"
            elif axis == 0 and dim.dim_value == batch:
                dim.Clear()
                if symbols == "batch":
                    dim.dim_param = "batch"
    for output in graph.output:
        for dim in output.type.tensor_type.shape.dim:
            dim.Clear()
