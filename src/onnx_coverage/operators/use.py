"""One use of an operator, written by the schema's names, and the model that it makes at each version.

A use is a dict. A key names an input or an attribute, whichever the version has, so `axes=[1]` serves both before and
after it became an input. `x` and `x2` stand for the first two inputs. The value of an input says how it is given:

| an array, `Sequence`, `Maybe` or dict | fed |
| a `Constant`, a list or a number | an initializer |
| a tuple of those | a variadic input |
| None | omitted |

Some keys are not the schema's: see `SETTINGS`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import AttributeProto, GraphProto, NodeProto, TypeProto, ValueInfoProto, helper, numpy_helper
from onnx.defs import OpSchema

from ..graphs.walk import formal
from ..values.types import Array, Value, element_name, type_of

Use = dict[str, Any]

SETTINGS = {
    "outputs": "how many outputs there are, or a list of flags for those that are named; by default the required ones",
    "nodes": "ONNX text that replaces the one node. Values whose names start with y are the outputs",
    "captured": "values that subgraphs or `nodes` read, by name",
    "symbols": "which sizes of the fed inputs are left open: 'all', the 'batch', or the batch and 'unnamed'",
    "rtol": "a looser tolerance, where the specification allows an approximation",
    "only_in": "the element types in which this is the everyday use",
}


class Constant:
    def __init__(self, values: Any, dtype: Any = None) -> None:
        array = np.asarray(values, dtype)
        is_python_float = dtype is None and array.dtype == np.float64 and not isinstance(values, np.ndarray)
        self.array = array.astype(np.float32) if is_python_float else array


class Sequence:
    """An empty one holds floats."""

    def __init__(self, *items: Array) -> None:
        self.items = list(items)


class Maybe:
    """An optional value. `like` gives the type of an empty one."""

    def __init__(self, like: Array | Sequence, *, is_empty: bool = False) -> None:
        self.like, self.is_empty = like, is_empty


class Built(NamedTuple):
    """A graph whose outputs have no types yet."""

    graph: GraphProto
    inputs: dict[str, Value]


def input_keys(schema: OpSchema) -> list[tuple[str, ...]]:
    """The keys that can give each input."""
    keys: list[tuple[str, ...]] = [(parameter.name,) for parameter in schema.inputs]
    return [(short, *names) for short, names in zip(("x", "x2"), keys, strict=False)] + keys[2:]


def given_inputs(schema: OpSchema, use: Use) -> dict[str, tuple[OpSchema.FormalParameter, Any]]:
    """The inputs that a use gives, by its own keys."""
    return {
        key: (parameter, use[key])
        for parameter, keys in zip(schema.inputs, input_keys(schema), strict=True)
        for key in keys
        if use.get(key) is not None
    }


def is_constant(value: Any) -> bool:
    return isinstance(value, Constant | list | int | float)


def array_of(value: Any) -> Array:
    if isinstance(value, Constant | np.ndarray):
        return value.array if isinstance(value, Constant) else value
    return Constant(value).array


def is_possible(schema: OpSchema, use: Use) -> bool:
    """Whether a version has all that a use names, and allows the types of its tensors."""
    if "nodes" in use:
        return True
    known = {*SETTINGS, *schema.attributes, *(key for keys in input_keys(schema) for key in keys)}
    if any(key not in known for key, value in use.items() if value is not None):
        return False
    allowed = {constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints}
    for parameter, value in given_inputs(schema, use).values():
        first = value[0] if isinstance(value, tuple) else value
        if is_constant(first) or isinstance(first, np.ndarray):
            type_ = f"tensor({element_name(array_of(first).dtype)})"
            if type_ not in allowed.get(parameter.type_str, [parameter.type_str]):
                return False
    return True


def build(schema: OpSchema, use: Use) -> Built:
    values = dict(use.get("captured", {}))
    if "nodes" in use:
        nodes = list(onnx.parser.parse_graph(f"g () => () {{ {use['nodes']} }}").node)
        outputs = [name for node in nodes for name in node.output if name.startswith("y")]
        read = {name for node in nodes for name in node.input}
        values = {name: value for name, value in values.items() if name in read}
    else:
        node, given = _node(schema, use)
        nodes, outputs, values = [node], [name for name in node.output if name], given | values
    built = Built(GraphProto(name="g", node=nodes, output=[ValueInfoProto(name=name) for name in outputs]), {})
    for name, value in values.items():
        if is_constant(value):
            built.graph.initializer.append(numpy_helper.from_array(array_of(value), name))
        else:
            built.graph.input.append(ValueInfoProto(name=name, type=_type(value)))
            built.inputs[name] = _fed(value)
    return built


def _node(schema: OpSchema, use: Use) -> tuple[NodeProto, dict[str, Any]]:
    """The node, with the values of its inputs."""
    node = NodeProto(op_type=schema.name, domain=schema.domain)
    values: dict[str, Any] = {}
    given = {parameter.name: value for parameter, value in given_inputs(schema, use).values()}
    for parameter in schema.inputs:
        value = given.get(parameter.name)
        if isinstance(value, tuple):
            named = {f"input{index}": item for index, item in enumerate(value)}
        else:
            named = {} if value is None else {parameter.name: value}
        node.input.extend(named or [""])
        values |= named
    while node.input and not node.input[-1]:
        node.input.pop()
    node.output.extend(_output_names(schema, use, values))
    for name, declared in sorted(schema.attributes.items()):
        if use.get(name) is not None:
            node.attribute.append(_attribute(name, use[name], int(declared.type)))  # type: ignore[call-overload]
    return node, values


def _output_names(schema: OpSchema, use: Use, taken: Mapping[str, Any]) -> list[str]:
    wanted = use.get("outputs") or max(1, schema.min_output)
    names = []
    for index, is_named in enumerate([True] * wanted if isinstance(wanted, int) else wanted):
        parameter = formal(schema.outputs, index)
        is_plain = parameter.option != OpSchema.FormalParameterOption.Variadic and parameter.name not in taken
        name = parameter.name if is_plain else f"output{index}"
        names.append(name if is_named else "")
    return names


def _attribute(name: str, value: Any, kind: int) -> AttributeProto:
    if kind == AttributeProto.GRAPH:
        value = onnx.parser.parse_graph(f"{name} {value}")
    elif kind == AttributeProto.TENSOR:
        value = numpy_helper.from_array(array_of(value))
    elif kind == AttributeProto.FLOAT:
        value = float(value)
    elif kind == AttributeProto.FLOATS:
        value = [float(item) for item in np.ravel(value)]
    elif kind == AttributeProto.INTS:
        value = [int(item) for item in np.ravel(array_of(value))]
    return helper.make_attribute(name, value, attr_type=kind)  # type: ignore[arg-type]


def _fed(value: Any) -> Value:
    if isinstance(value, Maybe):
        return None if value.is_empty else _fed(value.like)
    return value.items if isinstance(value, Sequence) else value


def _type(value: Any) -> TypeProto:
    return helper.make_optional_type_proto(_type(value.like)) if isinstance(value, Maybe) else type_of(_fed(value))
