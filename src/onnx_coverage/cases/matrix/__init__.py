"""The matrix suite: a case for each operator, schema version, type parameter and element type."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

import onnx
from onnx.defs import OpSchema

from ...graphs.walk import allowed_types
from ...report.model import DEFAULT_DOMAIN, Cell
from .. import extra
from ..case import Case, operator_under_test
from ..official import node_cases_of
from ..suites import Group, Listing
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
def _own_cases() -> list[Case]:
    return [*extra.read_cases(Path(__file__).with_name("seeds.toml")), *extra.read_cases(extra.CASES)]


def _cells(versions: list[OpSchema]) -> Iterator[tuple[str, OpSchema, Cell]]:
    """The name, schema and place of each cell of an operator."""
    newest = onnx.defs.C.schema_version_map()[versions[0].domain][1]
    for schema, until in zip(versions, [*(later.since_version - 1 for later in versions[1:]), newest], strict=True):
        if schema.deprecated:
            continue
        for parameter, elements in allowed_types(schema).items():
            for element in sorted(elements):
                name = f"{schema.name}_v{schema.since_version}_{parameter}_{element}"
                yield name, schema, Cell(schema.since_version, until, parameter, element)


def list_groups(suite: str) -> list[Listing]:
    listings = [
        Listing(Group(suite, operator, __name__), [name for name, _, _ in _cells(versions)])
        for operator, versions in _schemas().items()
    ]
    return sorted(listings, key=lambda listing: -len(listing.names or ()))


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    versions = _schemas()[group.name]
    operator = versions[0].domain or DEFAULT_DOMAIN, versions[0].name
    own = [case for case in _own_cases() if operator_under_test(case.model.graph.node) == operator]
    seeds = [seed for seed in map(Seed.of, [*own, *node_cases_of(*operator)]) if seed]
    derivation = cache(lambda schema: Derivation(schema, seeds))
    for name, schema, cell in _cells(versions):
        if names is None or name in names:
            case = derivation(schema).case(name, cell.parameter, cell.type)
            case.operator, case.cell = operator, cell
            yield case
