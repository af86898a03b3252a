"""What `check` asks of each runtime's worker. It reads what the oracle's worker has put in files."""

import contextlib
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..cases.case import Case, DataSet
from ..graphs.walk import copy_of, subgraphs
from ..oracle.expected import NoOracleError
from ..report.model import Result
from ..runtimes.spec import RuntimeSpec, open_runtime
from ..scenarios.execution import FailedError, Loaded, outputs_of
from ..shape_inference import InferenceError, infer_shapes
from ..values.types import Value
from . import handover, remedies
from .evidence import Request
from .opinions import judge
from .step import Step, case_of
from .step_oracle import StepOracle
from .subject import load_case

_LARGEST_STORED = 16 * 2**20  # in a batch. Loading a model copies a weight several times, and feeding it once


def start(spec: RuntimeSpec) -> None:
    open_runtime(spec)


def _run(spec: RuntimeSpec, case: Case, data: DataSet | None = None, loaded: Loaded | None = None) -> object:
    """Raises `FailedError`."""
    [outputs] = map(deepcopy, outputs_of(open_runtime(spec), case, [data or case.data_sets[0]], loaded))
    return outputs


@lru_cache(maxsize=2)
def _kept(request: Request, spec: RuntimeSpec, identity: str) -> Loaded:
    return {}


def run_model(request: Request, spec: RuntimeSpec, outputs: Path, *, afresh: bool) -> Result:
    """Run the sample that was sent. `pass` says only that it ran. As users do, it loads a model once for all inputs."""
    case, identity, inputs = handover.take(request.file("model"))
    loaded = None if afresh or (case and not identity) else _kept(request, spec, identity)
    try:
        handover.put(outputs, _run(spec, case or load_case(request), DataSet(inputs, []), loaded))
    except FailedError as error:
        return error.result
    return Result("pass")


@lru_cache(maxsize=1)
def _steps(request: Request, batch: int) -> list[Step]:
    _steps.cache_clear()  # free the last batch before reading the next
    steps: list[Step] = handover.take(request.file("batch"))
    return steps


def screen(request: Request, spec: RuntimeSpec, batch: int) -> dict[int, tuple[float, ...]]:
    """Run a batch's nodes side by side in one model, which is many times faster than loading a model for each.

    Returns the errors of each node that is right, by its index. The others must be tried alone.
    """
    names: dict[tuple[int, bool], str] = {}  # each value gets a new name, so that no node reads another's output
    steps = {}
    for index, step in enumerate(_steps(request, batch)):
        if step.expected is not None and not subgraphs(step.node):
            stored = [name for name in step.stored_inputs() if step.inputs[name].nbytes <= _LARGEST_STORED]
            keys = {name: (id(value), name in stored) for name, value in step.inputs.items()}
            own = {name: names.setdefault(key, f"given_to_batch_{len(names)}") for name, key in keys.items()}
            steps[index] = step.renamed(own)
    if len(steps) < 2:
        return {}
    case = case_of(list(steps.values()), {name for (_, is_stored), name in names.items() if is_stored})
    try:
        for got in outputs_of(open_runtime(spec), case, case.data_sets):
            if isinstance(got, list | tuple) and len(got) == len(case.output_names):
                return _right_ones(steps, dict(zip(case.output_names, got, strict=True)))
    except FailedError:
        pass
    return {}


def _right_ones(steps: dict[int, Step], got: dict[str, Value]) -> dict[int, tuple[float, ...]]:
    trials = {index: judge(step, [got[name] for name in step.output_names]) for index, step in steps.items()}
    return {index: trial.errors for index, trial in trials.items() if trial.outcome == "right"}


def run_alone(
    request: Request, spec: RuntimeSpec, batch: int, index: int, outputs: Path, *, is_guessed: bool
) -> Result:
    """Run one node of a batch as a model of its own. `pass` says only that it ran."""
    step = _steps(request, batch)[index]
    try:
        handover.put(outputs, _run_step(spec, step))
    except FailedError as error:
        if is_guessed and error.result.status != "unsupported" and not _is_sound(step):
            return Result("skipped", reason="its inputs had to be guessed, and may not suit it")
        return error.result
    return Result("pass")


def _run_step(spec: RuntimeSpec, step: Step) -> object:
    """A node that has only constants is fed one of them, and if that fails, none: runtimes refuse either."""
    try:
        return _run(spec, step.case())
    except FailedError:
        if step.inputs and all(name in step.constants and isinstance(v, np.ndarray) for name, v in step.inputs.items()):
            with contextlib.suppress(FailedError):
                return _run(spec, step.case(stored=step.inputs))
        raise


def _is_sound(step: Step) -> bool:
    """Whether the oracle and strict inference both accept a node's inputs."""
    if step.expected is None:
        return False
    try:
        infer_shapes(copy_of(step.case().model))
    except InferenceError:
        return False
    return True


def list_remedies(request: Request, batch: int, index: int) -> list[str]:
    return [words for words, _, _ in remedies.rewrites(_steps(request, batch)[index])]


def try_remedy(request: Request, spec: RuntimeSpec, batch: int, index: int, number: int) -> bool:
    step = replace(_steps(request, batch)[index], tolerance=None)
    _, changes, opset = remedies.rewrites(step)[number]
    try:
        for change in changes:
            step = replace(change(step), expected=None)
            with contextlib.suppress(NoOracleError):
                step.expected = StepOracle().outputs(step)
        case = remedies.at_opset(step.case(), opset) if opset else step.case()
    except Exception:  # this rewrite does not apply to the node
        return False
    try:
        got = _run(spec, case)
    except FailedError:
        return False
    return step.expected is None or judge(step, got, StepOracle()).outcome == "right"
