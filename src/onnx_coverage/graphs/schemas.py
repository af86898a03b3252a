"""The operators that onnx defines: their versions, and which of their values are data."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import onnx
from onnx import ModelProto
from onnx.defs import OpSchema

from ..report.model import DEFAULT_DOMAIN
from ..values.types import ELEMENT_NAMES, leaf_type
from .stamp import OLDEST_OPSET
from .walk import opsets_of, schema_of

# An operator's data is its first input, or else its first output. These have it elsewhere: in the values named.
_DATA = {
    **dict.fromkeys(("Adagrad", "Adam", "Momentum"), ("inputs",)),
    **dict.fromkeys(
        ("BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow", "MelWeightMatrix"), ("output",)
    ),
    **dict.fromkeys(("DequantizeLinear", "DequantizePacked", "DynamicQuantizeLinear", "QuantizeLinear"), ("x", "y")),
    "If": ("outputs",),
    "Loop": ("v_initial",),
    "OneHot": ("values",),
    "Scan": ("initial_state_and_scan_inputs",),
    "Where": ("X",),
}


class Version(NamedTuple):
    """A schema with the opsets that select it. Those that runtimes refuse as too old are left out if others remain."""

    schema: OpSchema
    first: int
    last: int


@cache
def operators() -> dict[tuple[str, str], list[Version]]:
    """The versions that are not deprecated, oldest first, by domain and operator."""
    history = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        history[schema.domain or DEFAULT_DOMAIN, schema.name].append(schema)
    newest = onnx.defs.C.schema_version_map()
    found = defaultdict(list)
    for operator, schemas in sorted(history.items()):
        lasts = [*(later.since_version - 1 for later in schemas[1:]), newest[schemas[0].domain][1]]
        for schema, last in zip(schemas, lasts, strict=True):
            reaches_usable = operator[0] == DEFAULT_DOMAIN and schema.since_version < OLDEST_OPSET <= last
            if not schema.deprecated:
                found[operator].append(Version(schema, OLDEST_OPSET if reaches_usable else schema.since_version, last))
    return dict(found)


def data_values(schema: OpSchema) -> list[OpSchema.FormalParameter]:
    """The inputs and outputs whose type is "the type of the operator": no condition, index, shape or boolean result."""
    values = [*schema.inputs, *schema.outputs]
    if schema.name not in _DATA:
        return values[:1]
    return [value for value in values if value.name in _DATA[schema.name]]


def data_type(model: ModelProto, op: str) -> str:
    """The element type of the data of a model's one node, which is an `op`. Empty for any other model."""
    graph = model.graph
    if len(graph.node) != 1 or graph.node[0].op_type != op:
        return ""
    node, schema = graph.node[0], schema_of(graph.node[0], opsets_of(model))
    if schema is None or schema.deprecated:
        return ""
    names = {p.name: name for p, name in zip(schema.outputs, node.output, strict=False)}
    names |= {p.name: name for p, name in zip(schema.inputs, node.input, strict=False)}
    types = {value.name: leaf_type(value.type).tensor_type.elem_type for value in (*graph.input, *graph.output)}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    element = types.get(names.get(data_values(schema)[0].name, ""))
    return ELEMENT_NAMES.get(element, "") if element else ""
