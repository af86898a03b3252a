"""What measuring asks of workers. `cache` is the folder of the cache."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from ..cases.suites import Entry, Group, Listing, load_source
from ..graphs.stamp import stamped
from ..report.model import Column, Result, Tolerance
from ..scenarios.protocol import Scenario
from .store import store_at


def start(scenarios: Sequence[Scenario]) -> list[Column]:
    return [scenario.start() for scenario in scenarios]


def list_groups(suite: str, source: str) -> list[Listing]:
    return list(load_source(source).list_groups(suite))


def describe(cache: str, group: Group, names: list[str] | None) -> dict[str, Entry]:
    return store_at(cache).entries(group, names)


def grade(cache: str, group: Group, name: str, scenario: Scenario, tolerance: Tolerance) -> Result:
    case = store_at(cache).case(group, name)
    if case.problem:  # it was readable when it was listed
        return Result("invalid", reason=case.describe(group.suite).problem)
    result = scenario.grade(case, tolerance)
    # Thousands of the matrix's cells are refusals, whose reason says all that their message does.
    return replace(result, message="") if case.cell and result.status == "unsupported" else result


def passes_at(cache: str, group: Group, name: str, scenario: Scenario, opset: int) -> bool:
    """Whether a matrix case passes when stamped with a later opset that selects the same version."""
    case = store_at(cache).case(group, name)
    case = dataclasses.replace(case, model=stamped(case.model.graph, {"": opset}))
    return scenario.grade(case, case.tolerance).passed
