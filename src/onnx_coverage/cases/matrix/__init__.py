"""The matrix suite: a case for each operator, schema version, type parameter and element type."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import onnx
from onnx.defs import OpSchema

from ...graphs.walk import allowed_types
from ...report.model import DEFAULT_DOMAIN, Cell
from ..case import Case
from ..catalog import Group
from ..extra import read_cases
from .derive import Derivation
from .seed import Seed


@cache
def _schemas() -> dict[str, list[OpSchema]]:
    """The versions of each operator that is not deprecated, oldest first."""
    history = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        history[f"{schema.domain or DEFAULT_DOMAIN}.{schema.name}"].append(schema)
    return {name: versions for name, versions in sorted(history.items()) if not versions[-1].deprecated}


@cache
def _own_seeds() -> list[Case]:
    return list(read_cases(Path(__file__).with_name("seeds.toml")))


def _cells(versions: list[OpSchema]) -> Iterator[tuple[str, OpSchema, Cell]]:
    """The name, schema and place of each cell of an operator."""
    newest = onnx.defs.C.schema_version_map()[versions[0].domain][1]
    for schema, until in zip(versions, [*(later.since_version - 1 for later in versions[1:]), newest], strict=True):
        for parameter, elements in () if schema.deprecated else allowed_types(schema).items():
            for element in sorted(elements):
                name = f"{schema.name}_v{schema.since_version}_{parameter}_{element}"
                yield name, schema, Cell(schema.since_version, until, parameter, element)


def operators() -> list[tuple[str, list[str]]]:
    """Each operator with the names of its cells, the most first, so that the workers finish together."""
    named = [(operator, [name for name, _, _ in _cells(versions)]) for operator, versions in _schemas().items()]
    return sorted(named, key=lambda item: -len(item[1]))


def generate(group: Group, seeds: Sequence[Case]) -> Iterator[Case]:
    versions = _schemas()[group.name]
    own = [case for case in _own_seeds() if case.model.graph.node[0].op_type == versions[0].name]
    usable = [seed for seed in map(Seed.of, (*own, *seeds)) if seed]
    derivation = cache(lambda schema: Derivation(schema, usable))
    for name, schema, cell in _cells(versions):
        case = derivation(schema).case(name, cell.parameter, cell.type)
        case.subject, case.cell = (schema.domain, schema.name), cell
        yield case
