"""onnx's own cases: folders that it ships or, from 1.23, node cases that it generates a module at a time."""

import runpy
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import onnx

from ..report.model import Tolerance, unexpanded
from ..values.types import Value, map_arrays
from . import folders
from .case import Case, DataSet, operator_under_test
from .suites import Group, Listing

_TESTS = Path(onnx.__file__).parent / "backend" / "test"


def list_groups(suite: str) -> list[Listing]:
    if shipped := shipped_folders(suite, folders.__name__):
        return shipped
    modules = sorted(_generators(), key=lambda name: "pool" not in name)  # pooling takes most of the time
    return [Listing(Group(suite, module, __name__), None) for module in modules]


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    return _generate(group.name)


def shipped_folders(suite: str, source: str) -> list[Listing]:
    paths = sorted((_TESTS / "data" / suite).glob("test_*"))
    return [Listing(Group(suite, path.name, source, str(path)), [path.name]) for path in paths]


def node_cases_of(domain: str, op: str) -> Iterator[Case]:
    """The node cases that test one operator, from the generators that name it."""
    for module, code in _generators().items():
        if f'"{op}"' in code:
            for case in _generate(module):
                if unexpanded(case.name) == case.name and operator_under_test(case.model.graph.node) == (domain, op):
                    yield case


@cache
def _generators() -> dict[str, str]:
    """The code of each module that generates node cases, by its name."""
    root = _TESTS / "case" / "node"
    paths = sorted(path for path in root.rglob("*.py") if not path.name.startswith("_"))
    return {".".join(path.relative_to(root).with_suffix("").parts): path.read_text(encoding="utf-8") for path in paths}


def _generate(generator: str) -> Iterator[Case]:
    from onnx.backend.test.case import base, node  # slow to load, and not needed once the cases are cached

    # Running a module appends to onnx's registries. Lend it empty ones, and leave no trace.
    made: list[node.TestCase] = []  # type: ignore[name-defined]
    with ExitStack() as restore, np.errstate(all="ignore"):
        restore.callback(np.random.set_state, np.random.get_state())
        for module, name, value in (
            (node, "_NodeTestCases", made),
            (node, "_existing_names", {}),
            (node, "_TargetOpType", None),
            (base, "process_snippet", lambda *_: ("", "")),  # reads source code for onnx's own docs
        ):
            restore.callback(setattr, module, name, getattr(module, name, None))
            setattr(module, name, value)
        runpy.run_module(f"{node.__name__}.{generator}")
    for test in made:
        assert test.model is not None and test.data_sets is not None
        names = [value.name for value in test.model.graph.input]
        data_sets = [
            DataSet(dict(zip(names, map(_as_value, inputs), strict=False)), list(map(_as_value, outputs)))
            for inputs, outputs in test.data_sets
        ]
        yield Case(test.name, test.model, data_sets, Tolerance(float(test.rtol), float(test.atol)))


def _as_value(generated: object) -> Value:
    """The generators also give scalars and `TensorProto`s."""
    if isinstance(generated, onnx.TensorProto):
        return onnx.numpy_helper.to_array(generated)
    return map_arrays(np.asarray, generated)
