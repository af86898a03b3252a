"""The matrix suite: a case for each operator, schema version, type parameter and element type."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from onnx.defs import OpSchema

from ...graphs.schemas import Version, data_values, operators
from ...graphs.walk import allowed_types, element_in
from ...report.model import Cell
from ..case import Case
from ..suites import Group, Listing
from .derive import Derivation
from .seeds import Seeds


class _Place(NamedTuple):
    name: str
    cell: Cell
    bound_to: str  # how the schema spells the type of the values in question: the parameter, or a fixed type


def _places(version: Version) -> Iterator[_Place]:
    """A version's cells. Data of a fixed type has no parameter, so its cell goes by the value's name."""
    schema = version.schema
    allowed = allowed_types(schema)
    names = {
        c.type_param_str: c.type_param_str for c in schema.type_constraints if _allows_tensors(c.allowed_type_strs)
    }
    holds: dict[str, str] = {}  # for each element type, the first data that can have it
    for value in data_values(schema):
        names[value.type_str] = value.type_str if value.type_str in allowed else value.name
        for element in allowed.setdefault(value.type_str, [element_in(value.type_str)]):
            holds.setdefault(element, value.type_str)
    for bound_to, parameter in names.items():
        typed = {
            f"{role} {index}": value.name
            for role, values in (("input", schema.inputs), ("output", schema.outputs))
            for index, value in enumerate(values)
            if value.type_str == bound_to
        }
        role = next(iter(typed), ""), ", ".join(dict.fromkeys(typed.values()))
        for element in sorted(allowed[bound_to]):
            cell = Cell(schema.since_version, version.last, parameter, element, holds.get(element) == bound_to, *role)
            yield _Place(f"{schema.name}_v{schema.since_version}_{parameter}_{element}", cell, bound_to)


def _allows_tensors(types: Collection[str]) -> bool:
    return any(text.startswith("tensor(") for text in types)


def list_groups(suite: str) -> list[Listing]:
    listings = []
    for (domain, op), versions in operators().items():
        names = [place.name for version in versions for place in _places(version)]
        listings.append(Listing(Group(suite, f"{domain}.{op}", __name__), names))
    return sorted(listings, key=lambda listing: -len(listing.names or ()))


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    domain, _, op = group.name.rpartition(".")
    seeds = Seeds(domain, op)
    for version in operators()[domain, op]:
        derivation = Derivation(version, seeds)
        for name, cell, bound_to in _places(version):
            if names is None or name in names:
                case = derivation.case(name, bound_to, cell.type)
                case.operator, case.cell = (domain, op), cell
                yield case


def everyday_case(domain: str, schema: OpSchema, element: str) -> Case:
    """The case that answers for a version with data of one type."""
    [version] = [v for v in operators()[domain, schema.name] if v.schema.since_version == schema.since_version]
    for name, cell, bound_to in _places(version):
        if cell.is_data and cell.type == element:
            return Derivation(version, Seeds(domain, schema.name)).case(name, bound_to, element)
    return Case("", problem=f"{schema.name} does not allow {element}")
