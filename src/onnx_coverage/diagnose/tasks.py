"""What `check` asks of workers.

A pass visits the nodes in order. Each gets the reference's results for the nodes before it, and runs
alone on the runtime, so that an error cannot add up or hide. `scope` explains the keys.
"""

import contextlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import files
from ..cases.case import Case, DataSet
from ..cases.folders import case_files
from ..graphs.walk import copy_of, node_label, subgraphs
from ..oracle.expected import NoOracleError
from ..oracle.randomness import random_outputs
from ..report.model import Result, Tolerance
from ..runtimes.spec import RuntimeSpec, open_runtime
from ..scenarios.execution import FailedError, judge, mismatch, outputs_of
from ..scripts.case import to_python
from ..shape_inference import InferenceError, infer_shapes
from ..values.compare import Difference
from ..values.types import ELEMENT_NAMES, Value, arrays_in, element_name, map_arrays, value_text
from . import closeness, remedies, whole
from .findings import Diagnosis, Node, Request
from .inputs import made_up
from .scope import node_at, scope_at, step_at
from .step import Step
from .subject import Subject, load_subject

NO_INPUTS = "neither the reference nor the runtime could compute its inputs"


def prepare(request: Request, specs: tuple[RuntimeSpec, ...]) -> None:
    for spec in specs:
        open_runtime(spec)
    load_subject(request)


def describe(request: Request) -> Diagnosis:
    subject = load_subject(request)
    inputs = {name: value_text(value) for name, value in subject.case.data_sets[0].inputs.items()}
    against = "the expected outputs" if subject.has_expected else "the reference"
    return Diagnosis(
        Path(request.model).name,
        len(subject.graph.node),
        inputs,
        subject.source,
        against,
        subject.has_expected,
        subject.is_generated,
    )


def data_set_names(request: Request) -> list[str]:
    return [data.name for data in load_subject(request).case.data_sets]


def _run(spec: RuntimeSpec, case: Case, data: DataSet) -> object:
    [outputs] = map(deepcopy, outputs_of(open_runtime(spec), case, [data]))
    return outputs


def _result(difference: Difference) -> Result:
    return mismatch(difference) if difference.kind else Result("pass", difference.error, reason=difference.reason)


def run_whole(request: Request, spec: RuntimeSpec, run: str) -> Result:
    """Run the untouched model. Without expected outputs, `pass` says only that it ran; see `compare_whole`."""
    subject = load_subject(request)
    case, data = subject.case, subject.data(run)
    try:
        got = _run(spec, case, data)
    except FailedError as error:
        return error.result
    if subject.has_expected:
        return _result(judge(case, data, got, case.tolerance))
    subject.keep("whole", got)
    return Result("pass")


def keep_as_baseline(request: Request, run: str) -> None:
    subject = load_subject(request)
    subject.keep(f"{run}-baseline", subject.recall("whole"))


def compare_whole(request: Request, run: str, is_strict: bool) -> Result:
    """Compare the last whole run with a pass's final values."""
    subject = load_subject(request)
    got, baseline = subject.recall("whole"), subject.recall(f"{run}-baseline")
    try:
        difference = whole.compare(scope_at(subject, run), got, baseline, 1.0 if is_strict else whole.MARGIN)
    except KeyError:
        return Result("pass", reason="its outputs could not be checked")
    if difference.error is None and not difference.reason:
        return Result("pass", reason="its outputs are random")
    return _result(difference)


def _is_only_node(subject: Subject, key: str) -> bool:
    """Whether the node is all there is to a case, whose expected outputs and tolerances are then its own."""
    nodes = subject.graph.node
    return (
        subject.has_expected
        and len(nodes) == key.count("-") == 1
        and list(filter(None, nodes[0].output)) == subject.case.output_names
    )


def compute_expected(request: Request, key: str) -> str:
    """Work out what a node should give. Returns why that is not known, if it is not."""
    subject = load_subject(request)
    step = step_at(subject, key)
    if step is None:
        return NO_INPUTS
    why, is_guessed = "", step.is_guessed
    try:
        outputs = step.expected = subject.data(key).outputs if _is_only_node(subject, key) else step.compute_expected()
        subject.keep(f"{key}-expected", outputs)
    except NoOracleError as error:
        outputs, why, is_guessed = _stand_ins(step), str(error), True
    _keep_outputs(subject, key, step, outputs, is_guessed)
    subject.keep(f"{key}-node", _node(step))
    return why


def _keep_outputs(subject: Subject, key: str, step: Step, outputs: Sequence[Value], is_guessed: bool) -> None:
    subject.keep(f"{key}-outputs", dict(zip(step.output_names, outputs, strict=False)))
    subject.keep(f"{key}-guessed", is_guessed)


def _node(step: Step) -> Node:
    return Node(node_label(step.node), step.node.op_type, step.version, tuple(step.types))


def _stand_ins(step: Step) -> list[Value]:
    """Values of the right type and shape, so that later nodes can be tried even if no one can run this one."""
    values = []
    for output in step.case(weights_inside=False).model.graph.output:
        tensor, like = output.type.tensor_type, next(iter(arrays_in(step.inputs)), np.zeros(1, np.float32))
        is_sized = tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
        shape = [dim.dim_value for dim in tensor.shape.dim] if is_sized else list(like.shape)
        element = ELEMENT_NAMES[tensor.elem_type] if tensor.elem_type else element_name(like.dtype)
        values.append(made_up(element, shape, np.random.default_rng(0)))
    return values


def describe_node(request: Request, key: str) -> Node:
    subject = load_subject(request)
    node = node_at(subject, key)
    return subject.recall(f"{key}-node") or Node(node_label(node), node.op_type, None, ())


def _is_sound(step: Step, case: Case) -> bool:
    """Whether the reference and strict inference both accept a node's inputs."""
    if step.expected is None:
        return False
    try:
        infer_shapes(copy_of(case.model))
    except InferenceError:
        return False
    return True


def _run_and_compare(subject: Subject, spec: RuntimeSpec, step: Step, case: Case, key: str = "") -> Result:
    data = case.data_sets[0]
    try:
        got = _run(spec, case, data)
    except FailedError as error:
        if step.is_guessed and error.result.status != "unsupported" and not _is_sound(step, case):
            return Result("skipped", reason="its inputs had to be guessed, and may not suit it")
        return error.result
    if step.expected is None:
        if key and isinstance(got, list | tuple):  # later nodes go on from the runtime's result
            _keep_outputs(subject, key, step, map_arrays(np.asarray, got), step.is_guessed)
        return Result("pass")
    op, random = step.node.op_type, random_outputs(case.model, data.inputs)
    if _is_only_node(subject, key):
        return _result(judge(case, data, got, subject.case.tolerance))
    allowed = [closeness.allowance(op, step.inputs, value) for value in step.expected]
    steps = int(op in closeness.QUANTIZERS)
    return _result(closeness.compare_within(step.output_names, step.expected, got, allowed, random, steps))


def run_alone(request: Request, spec: RuntimeSpec, key: str) -> Result:
    """Run one node alone on the runtime."""
    subject = load_subject(request)
    step = step_at(subject, key)
    if step is None or step.node.op_type == "Constant":  # some runtimes cannot load a model without inputs
        return Result("pass")
    return _run_and_compare(subject, spec, step, step.case(), key)


def inner_keys(request: Request, key: str) -> list[str]:
    """The nodes of a node's subgraphs."""
    subject = load_subject(request)
    count = len(subgraphs(node_at(subject, key)))
    if not count or step_at(subject, key) is None:
        return []
    return [inner for number in range(count) for inner in scope_at(subject, f"{key}_{number}").keys]


def remedy_names(request: Request, key: str) -> list[str]:
    step = step_at(load_subject(request), key)
    return [words for words, _, _ in remedies.rewrites(step)] if step else []


def try_remedy(request: Request, spec: RuntimeSpec, key: str, number: int) -> bool:
    subject = load_subject(request)
    step = step_at(subject, key)
    assert step is not None
    _, changes, opset = remedies.rewrites(step)[number]
    try:
        for change in changes:
            step = replace(change(step), expected=None)
            with contextlib.suppress(NoOracleError):
                step.expected = step.compute_expected()
        case = remedies.at_opset(step.case(), opset) if opset else step.case()
    except Exception:  # this rewrite does not apply to the node
        return False
    return _run_and_compare(subject, spec, step, case).passed


def write_step(request: Request, key: str, folder: Path) -> bool:
    """Write a node as a case, unless nothing says what it should give."""
    subject = load_subject(request)
    step = step_at(subject, key)
    if step is None or step.expected is None:
        return False
    atol = max(closeness.allowance(step.node.op_type, step.inputs, value) for value in step.expected)
    is_whole = _is_only_node(subject, key)
    _write(replace(step.case(), tolerance=subject.case.tolerance if is_whole else Tolerance(0.0, atol)), folder)
    return True


def write_whole(request: Request, spec: RuntimeSpec, run: str, folder: Path) -> bool:
    """Write the whole model as a case. Where it has no expected outputs, `spec` supplies them."""
    subject = load_subject(request)
    case, data = subject.case, subject.data(run)
    if case.by_path:
        return False
    if not subject.has_expected:
        data = data._replace(outputs=map_arrays(np.asarray, _run(spec, case, data)))
        elements = [element_name(array.dtype) for array in arrays_in(data.outputs)]
        case = replace(case, tolerance=Tolerance(0.0, closeness.noise(elements) * closeness.magnitude(data.outputs)))
    _write(replace(case, data_sets=[data]), folder)
    return True


def _write(case: Case, folder: Path) -> None:
    case = replace(case, name=folder.name)
    files.publish(folder, case_files(case) | {"reproduce.py": to_python(case).encode()})
