"""What the planner asks of workers."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import onnx
from msgspec.structs import replace

from .. import files
from ..cases.catalog import Entry, Group
from ..cases.folders import case_files
from ..graphs.stamp import stamped
from ..report.model import Result, Tolerance
from ..runtimes.opening import open_runtime
from ..scenarios import execution, shapes
from ..scripts.case import to_python
from ..settings import RuntimeSpec
from .store import store_at


def prepare(specs: Sequence[RuntimeSpec] = ()) -> None:
    for spec in specs:
        open_runtime(spec)


def identify(scenario: RuntimeSpec | str) -> tuple[str, dict[str, str]]:
    """A column's device and versions."""
    if isinstance(scenario, str):
        return "", {"onnx": onnx.__version__}
    runtime = open_runtime(scenario)
    return runtime.device, runtime.versions() | {"onnx": onnx.__version__}


def describe(cache: str, group: Group) -> list[Entry]:
    return store_at(cache).entries(group)


def measure(cache: str, group: Group, name: str, scenario: RuntimeSpec | str, tolerance: Tolerance) -> Result:
    case = store_at(cache).case(group, name)
    if case.problem:  # it was readable when it was listed
        return Result("invalid", reason=case.describe(group.suite).problem)
    if isinstance(scenario, str):
        return shapes.grade(case, dynamic=scenario == "dynamic_shapes")
    result = execution.execute(open_runtime(scenario), case, tolerance)
    # Thousands of the matrix's cells are refusals, whose reason says all that their message does.
    return replace(result, message="") if case.cell and result.status == "unsupported" else result


def works_at(cache: str, group: Group, name: str, spec: RuntimeSpec, opset: int) -> bool:
    """Whether a matrix case passes when stamped with a later opset that selects the same version."""
    case = store_at(cache).case(group, name)
    case = dataclasses.replace(case, model=stamped(case.model.graph, {"": opset}))
    return execution.execute(open_runtime(spec), case, case.tolerance).passed


def write_case(cache: str, group: Group, name: str, folder: Path) -> None:
    files.publish(folder, case_files(store_at(cache).case(group, name)))


def script(cache: str, group: Group, name: str) -> str:
    return to_python(store_at(cache).case(group, name))
