"""Cases as objects, for testing a runtime from Python."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto

from ..cases.case import Case, DataSet
from ..cases.folders import read_case
from ..errors import UsageError
from ..graphs.walk import copy_of, positional
from ..oracle.randomness import random_outputs
from ..report.model import Tolerance
from ..runner.selection import select
from ..runner.store import Store
from ..runner.workers import Workers
from ..scenarios.execution import judge
from ..scripts.case import to_python
from ..settings import Settings
from ..values.types import map_arrays, with_numpy_arrays


class OnnxBackendTest:
    """One case: a model with its data sets. It is read when first used.

    `folder` and `onnx_path` are None for a case that is generated in memory.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        path = Path(folder)
        if not path.is_dir():
            raise UsageError(f"{path} is not a folder")
        self.name = path.resolve().name
        self.folder: Path | None = path
        self._read: Callable[[], Case] = partial(read_case, path.absolute(), self.name)

    @classmethod
    def _of(cls, name: str, folder: Path | None, read: Callable[[], Case]) -> "OnnxBackendTest":
        test = cls.__new__(cls)
        test.name, test.folder, test._read = name, folder, read
        return test

    @property
    def __name__(self) -> str:  # pytest makes it the test's id
        return self.name

    @cached_property
    def _case(self) -> Case:
        case = self._read()
        if case.problem:
            raise UsageError(f"case {self.name} is invalid: {case.problem}")
        return case

    @property
    def onnx_path(self) -> Path | None:
        return self._case.model_file

    @property
    def onnx_model(self) -> ModelProto:
        return self._case.model

    @property
    def tests(self) -> list[DataSet]:
        """The data sets, each with `inputs` by name, `outputs` in order, and a `name`."""
        return self._case.data_sets

    def __len__(self) -> int:
        return len(self.tests)

    def __repr__(self) -> str:
        return f"OnnxBackendTest({str(self.folder)!r})" if self.folder else f"<OnnxBackendTest {self.name}>"

    def is_random(self) -> bool:
        """Whether an output depends on a random draw, so that only its type and shape are compared."""
        return any(random_outputs(self.onnx_model, data.inputs) for data in self.tests)

    def run(
        self,
        load_fct: Callable[[ModelProto], Any],
        run_fct: Callable[..., Any],
        index: int | None = None,
        decimal: int | None = None,
    ) -> None:
        """Call `load_fct(model)`, then `run_fct(loaded, *inputs)` on one data set or all.

        `run_fct` returns the list of outputs; a wrong one raises `AssertionError`. With `decimal`,
        floats may differ by `1.5 * 10**-decimal`, in place of the case's tolerances.
        """
        case = self._case
        tolerance = case.tolerance if decimal is None else Tolerance(0.0, 1.5 * 10.0**-decimal)
        loaded = {}
        for data in case.data_sets if index is None else [case.data_sets[index]]:
            fed = tuple(data.inputs)
            if fed not in loaded:
                loaded[fed] = load_fct(copy_of(positional(case.model, fed)))
            inputs = map_arrays(np.array, data.inputs)  # kept alive, since outputs may borrow their memory
            difference = judge(case, data, with_numpy_arrays(run_fct(loaded[fed], *inputs.values())), tolerance)
            if difference.kind:
                raise AssertionError(f"{self.name}, {data.name}, output {difference.reason}")

    def to_python(self) -> str:
        """A standalone script that rebuilds the case, runs it on onnxruntime and asserts."""
        return to_python(self._case)


def enumerate_onnx_tests(series: str, fct_filter: Callable[[str], object] | None = None) -> Iterator[OnnxBackendTest]:
    """Yield the cases of a suite whose name `fct_filter` accepts. An unknown suite raises at once."""
    return _enumerate(Settings.create(suites=[series]), fct_filter or bool)


def _enumerate(settings: Settings, accepts: Callable[[str], object]) -> Iterator[OnnxBackendTest]:
    with Workers(settings) as workers:
        selected = select(workers).cases
        workers.pool.close()
        store = Store(workers.cache)
        for group, case, problem in selected:
            if accepts(case.name) and not (problem and case.is_derived):
                folder = Path(group.path) if group.path else None
                yield OnnxBackendTest._of(case.name, folder, store.reader(group, case.name))
