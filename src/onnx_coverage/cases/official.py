"""The node cases that onnx generates in memory, one module at a time."""

import runpy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np
from onnx.backend.test.case import base, node

from ..report.model import Tolerance
from .case import Case, DataSet
from .catalog import Group


def generate(group: Group, seeds: Sequence[Case]) -> Iterator[Case]:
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
        runpy.run_module(f"{node.__name__}.{group.name}")
    for test in made:
        assert test.model is not None and test.data_sets is not None
        names = [value.name for value in test.model.graph.input]
        data_sets = [DataSet(dict(zip(names, given, strict=False)), list(out)) for given, out in test.data_sets]
        yield Case(test.name, test.model, data_sets, Tolerance(float(test.rtol), float(test.atol)))
