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


def operators() -> list[tuple[str, str]]:
    """(domain, operator), the ones with most cells first, so that the workers finish together."""

    def cells(versions: list[OpSchema]) -> int:
        return sum(len(types) for schema in versions for types in allowed_types(schema).values())

    ordered = sorted(_schemas().values(), key=cells, reverse=True)
    return [(versions[0].domain or DEFAULT_DOMAIN, versions[0].name) for versions in ordered]


def generate(group: Group, seeds: Sequence[Case]) -> Iterator[Case]:
    versions = _schemas()[group.name]
    domain, op = versions[0].domain, versions[0].name
    own = [case for case in _own_seeds() if case.model.graph.node[0].op_type == op]
    usable = [seed for seed in map(Seed.of, (*own, *seeds)) if seed]
    newest = onnx.defs.C.schema_version_map()[domain][1]
    for schema, until in zip(versions, [*(later.since_version - 1 for later in versions[1:]), newest], strict=True):
        if schema.deprecated:
            continue
        derivation = Derivation(schema, usable)
        for parameter, elements in allowed_types(schema).items():
            for element in sorted(elements):
                case = derivation.case(f"{op}_v{schema.since_version}_{parameter}_{element}", parameter, element)
                case.subject, case.cell = (domain, op), Cell(schema.since_version, until, parameter, element)
                yield case
