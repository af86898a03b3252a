"""What measuring asks of workers. `cache` is the folder of the cache."""

import dataclasses
from collections.abc import Sequence

import onnx
from msgspec.structs import replace

from ..cases.suites import Entry, Group, Listing, load_source
from ..graphs.stamp import OLDEST_OPSET, stamped
from ..report.model import Column, Result, Tolerance
from ..scenarios.protocol import Scenario
from .store import store_at


def start(scenarios: Sequence[Scenario]) -> list[Column]:
    return [scenario.start() for scenario in scenarios]


def list_groups(suite: str, source: str) -> list[Listing]:
    return list(load_source(source).list_groups(suite))


def describe(cache: str, group: Group, names: list[str] | None) -> dict[str, Entry]:
    return store_at(cache).entries(group, names)


def grade(cache: str, group: Group, name: str, scenario: Scenario, tolerance: Tolerance, opset: int | None) -> Result:
    """With `opset`, a case of one domain is stamped with that opset in place of its own."""
    case = store_at(cache).case(group, name)
    if case.problem:  # it was readable when it was listed
        return Result("invalid", reason=case.describe(group.suite).problem)
    if opset:
        [imported] = case.model.opset_import
        case = dataclasses.replace(case, model=stamped(case.model.graph, {imported.domain: opset}))
        result = scenario.grade(case, tolerance)
        return Result(result.status, reason=result.reason)
    result = scenario.grade(case, tolerance)
    # Thousands of the matrix's cells are refusals, whose reason says all that their message does.
    return replace(result, message="") if case.cell and result.status == "unsupported" else result


def snippet(cache: str, group: Group, name: str) -> str:
    from ..scripts import snippet  # most workers never need it

    return snippet.snippet(store_at(cache).case(group, name))


def find_limits(scenario: Scenario) -> tuple[int | None, int | None]:
    """The first default opset that is too new for a runtime, if any is, and the newest IR version that it takes."""
    from ..cases.matrix.probes import probes  # the matrix is slow to load, and most runs have none

    def takes(opset: int, ir_version: int | None = None) -> bool:
        return any(scenario.grade(case, case.tolerance).passed for case in probes(opset, ir_version))

    newest = onnx.defs.onnx_opset_version()
    taken = next((opset for opset in range(newest, OLDEST_OPSET - 1, -1) if takes(opset)), None)
    if taken is None:
        return None, None
    ir_version = next((version for version in range(onnx.IR_VERSION, 2, -1) if takes(taken, version)), None)
    return (taken + 1 if taken < newest else None), ir_version
