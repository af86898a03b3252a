"""Our own cases, kept in TOML: a graph in ONNX text, and values that take their types from it."""

import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, TypeProto

from ..graphs.stamp import stamped
from ..values.types import ELEMENT_NAMES, Value, dtype_of, inner_type, kind_of
from .case import Case, DataSet
from .suites import Group, Listing

CASES = Path(__file__).with_name("extra.toml")


def list_groups(suite: str) -> list[Listing]:
    return [Listing(Group(suite, suite, __name__), None)]


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    return read_cases(CASES)


def read_cases(path: Path) -> Iterator[Case]:
    for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
        graph = onnx.parser.parse_graph(f"{name} {table['graph']}")
        opsets: dict[str, int] = {}
        for node in graph.node:  # by default, the opset that brought the operator's newest version
            newest = onnx.defs.get_schema(node.op_type, domain=node.domain).since_version
            opsets[node.domain] = table.get("opset", max(newest, opsets.get(node.domain, 0)))
        inputs = {v.name: _value(data, v.type) for v, data in zip(graph.input, table["inputs"], strict=True)}
        outputs = [_value(data, v.type) for v, data in zip(graph.output, table["outputs"], strict=True)]
        yield Case(name, stamped(graph, opsets), [DataSet(inputs, outputs)])


def _value(data: Any, type_: TypeProto) -> Value:
    match kind_of(type_):
        case "sequence":
            return [_value(item, inner_type(type_)) for item in data]
        case "map":
            key = str if type_.map_type.key_type == TensorProto.STRING else int
            return {key(name): _value(item, inner_type(type_)) for name, item in data.items()}
        case "optional":
            return None if data == {} else _value(data, inner_type(type_))
        case _:
            return np.array(data, dtype_of(ELEMENT_NAMES[type_.tensor_type.elem_type]))
