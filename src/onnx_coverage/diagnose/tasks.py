"""What `check` asks of workers.

A pass visits the nodes in order. Each gets the reference's results for the nodes before it, and runs
alone on the runtime, so that an error cannot add up or hide. A step's key is `<pass>-<node>[-<inner node>]`.
"""

import contextlib
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
from onnx import NodeProto

from .. import files
from ..cases.case import Case, DataSet
from ..cases.folders import case_files
from ..graphs.randomness import random_outputs
from ..graphs.walk import all_nodes, node_label, reads, subgraphs, upstream
from ..report.model import Result, Tolerance
from ..runtimes.opening import open_runtime
from ..scenarios.execution import FailedError, judge, mismatch, outputs_of
from ..scripts.case import to_python
from ..settings import RuntimeSpec
from ..values.compare import Difference
from ..values.types import ELEMENT_NAMES, Value, arrays_in, element_name, map_arrays, value_text
from . import closeness, remedies
from .findings import Diagnosis, Node, Request
from .hooks import NodeCall, analyze
from .inputs import made_up
from .oracle import NoOracleError, reference_outputs
from .step import Step, step_in
from .subject import Subject, subject_of

NO_INPUTS = "neither the reference nor the runtime could compute its inputs"


def prepare(request: Request, specs: tuple[RuntimeSpec, ...]) -> None:
    for spec in specs:
        open_runtime(spec)
    subject_of(request)


def describe(request: Request) -> Diagnosis:
    subject = subject_of(request)
    inputs = {name: value_text(value) for name, value in subject.case.data_sets[0].inputs.items()}
    against = "the expected outputs" if subject.has_expected else "the reference"
    return Diagnosis(Path(request.model).name, len(subject.graph.node), inputs, subject.source, against)


def data_set_count(request: Request) -> int:
    return len(subject_of(request).case.data_sets)


def _run(spec: RuntimeSpec, case: Case, data: DataSet) -> object:
    [outputs] = map(deepcopy, outputs_of(open_runtime(spec), case, [data]))
    return outputs


def _result(difference: Difference) -> Result:
    return mismatch(difference) if difference.kind else Result("pass", difference.error, reason=difference.reason)


def run_whole(request: Request, spec: RuntimeSpec, data_set: int) -> Result:
    """Run the untouched model. Without expected outputs, `pass` says only that it ran; see `hold_whole`."""
    subject = subject_of(request)
    case, data = subject.case, subject.case.data_sets[data_set]
    try:
        got = _run(spec, case, data)
    except FailedError as error:
        return error.result
    if subject.has_expected:
        return _result(judge(case, data, got, case.tolerance))
    subject.keep("whole", tuple(got) if isinstance(got, tuple) else got)
    return Result("pass")


def _value(subject: Subject, name: str, run: str, data_set: int) -> Value:
    if name not in subject.producers:
        return subject.given(name, data_set)
    return (subject.recall(f"{run}-{subject.producers[name]}-outputs") or {})[name]


def hold_whole(request: Request, run: str, data_set: int, slack: float, floor: float) -> Result:
    """Hold the last whole run against a pass's final values, allowing `slack` times rounding, or `floor`."""
    subject = subject_of(request)
    case, names, allowed = subject.case, subject.case.output_names, []
    try:
        expected = [_value(subject, name, run, data_set) for name in names]
    except KeyError:
        return Result("pass", reason="its outputs could not be checked")
    for name, value in zip(names, expected, strict=True):
        nodes = upstream(subject.graph, [name])
        steps = (subject.recall(f"{run}-{subject.producers[node.output[-1]]}-node") for node in nodes)
        elements = {element for node in steps if node for element in node.types}
        elements |= {element_name(array.dtype) for array in arrays_in(value)}
        quantized = any(node.op_type in closeness.QUANTIZERS for node in all_nodes(nodes))
        level = closeness.noise(elements, quantized)
        allowed.append(max(floor, (level if level > 1e-3 else level * slack) * closeness.magnitude(value)))
    random = random_outputs(case.model, case.data_sets[data_set].inputs)
    has_quantizers = any(node.op_type in closeness.QUANTIZERS for node in subject.graph.node)
    difference = closeness.compare_within(
        names, expected, subject.recall("whole"), allowed, random, int(has_quantizers)
    )
    return _result(
        difference._replace(reason=difference.reason or "its outputs are random" * (difference.error is None))
    )


def _step(subject: Subject, key: str, data_set: int) -> Step | None:
    run, index, *inner = key.split("-")
    if inner:
        step: Step = subject.recall(f"{key}-step")
        return step
    node, graph = subject.graph.node[int(index)], subject.graph
    try:
        inputs = {name: _value(subject, name, run, data_set) for name in reads(node)}
    except KeyError:
        return None
    names = {*inputs, *node.output}
    declared = {v.name: v.type for v in (*graph.input, *graph.output, *graph.value_info) if v.name in names}
    step = replace(step_in(subject.case.model, node, inputs), constants=subject.constants, declared=declared)
    step.expected = subject.recall(f"{key}-expected")
    return step


def consult(request: Request, key: str, data_set: int) -> str:
    """Work out what a node should give. Returns why that is not known, if it is not."""
    subject = subject_of(request)
    step = _step(subject, key, data_set)
    if step is None:
        return NO_INPUTS
    data, why = subject.case.data_sets[data_set], ""
    try:
        if subject.has_expected and len(subject.graph.node) == 1 and step.output_names == subject.case.output_names:
            outputs = step.expected = data.outputs
        else:
            outputs = step.expected = reference_outputs(step)
        subject.keep(f"{key}-expected", outputs)
    except NoOracleError as error:
        outputs, why = _stand_ins(step), str(error)
    subject.keep(f"{key}-outputs", dict(zip(step.output_names, outputs, strict=False)))
    subject.keep(f"{key}-node", _node(step))
    return why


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


def node_at(request: Request, key: str) -> Node:
    subject = subject_of(request)
    node: NodeProto = subject.graph.node[int(key.split("-")[1])]
    return subject.recall(f"{key}-node") or Node(node_label(node), node.op_type, None, ())


def _attempt(subject: Subject, spec: RuntimeSpec, step: Step, case: Case, key: str = "") -> Result:
    data = case.data_sets[0]
    try:
        got = _run(spec, case, data)
    except FailedError as error:
        return error.result
    if step.expected is None:
        if key and isinstance(got, list | tuple):  # later nodes go on from the runtime's result
            subject.keep(f"{key}-outputs", dict(zip(step.output_names, map_arrays(np.asarray, got), strict=False)))
        return Result("pass")
    op, random = step.node.op_type, random_outputs(case.model, data.inputs)
    if key and len(subject.graph.node) == 1 and subject.has_expected and key.count("-") == 1:
        return _result(judge(case, data, got, subject.case.tolerance))
    allowed = [closeness.allowance(op, step.inputs, value) for value in step.expected]
    steps = int(op in closeness.QUANTIZERS)
    return _result(closeness.compare_within(step.output_names, step.expected, got, allowed, random, steps))


def attempt(request: Request, spec: RuntimeSpec, key: str, data_set: int) -> Result:
    """Run one node alone on the runtime."""
    subject = subject_of(request)
    step = _step(subject, key, data_set)
    if step is None or step.node.op_type == "Constant":
        return Result("pass")
    return _attempt(subject, spec, step, step.case(), key)


def descend(request: Request, key: str, data_set: int) -> list[str]:
    """Make a step of each node inside an If, Loop or Scan, with the values of its first turn."""
    subject = subject_of(request)
    outer = _step(subject, key, data_set)
    if outer is None or not subgraphs(outer.node):
        return []
    steps: dict[bytes, Step] = {}

    around = replace(outer, declared={}, expected=None)

    class Recorder:
        def pre_default(self, call: NodeCall) -> None:
            if not subgraphs(call.node):
                # Shapes and axes must stay constants, or some runtimes would refuse the node for that alone.
                constants = {k for k, v in call.values.items() if isinstance(v, np.ndarray) and v.dtype == np.int64}
                step = replace(around, node=call.node, inputs=dict(call.values), constants=constants)
                steps.setdefault(call.node.SerializeToString(), step)

    turns = [outer]
    if outer.node.op_type == "If":  # the other branch must load too
        condition = outer.node.input[0]
        turns.append(replace(outer, inputs=outer.inputs | {condition: np.asarray(~outer.inputs[condition])}))
    for turn in turns:
        case = turn.case()
        with contextlib.suppress(Exception):  # the nodes seen until then are still worth trying
            analyze(case.model, Recorder(), case.data_sets[0].inputs)
    for number, step in enumerate(steps.values()):
        with contextlib.suppress(NoOracleError):
            step.expected = reference_outputs(step)
        subject.keep(f"{key}-{number}-step", step)
        subject.keep(f"{key}-{number}-node", _node(step))
    return [f"{key}-{number}" for number in range(len(steps))]


def remedy_names(request: Request, key: str, data_set: int) -> list[str]:
    step = _step(subject_of(request), key, data_set)
    return [words for words, _, _ in remedies.rewrites(step)] if step else []


def try_remedy(request: Request, spec: RuntimeSpec, key: str, data_set: int, number: int) -> bool:
    subject = subject_of(request)
    step = _step(subject, key, data_set)
    assert step is not None
    _, changes, opset = remedies.rewrites(step)[number]
    try:
        for change in changes:
            step = replace(change(step), expected=None)
            with contextlib.suppress(NoOracleError):
                step.expected = reference_outputs(step)
        case = remedies.at_opset(step.case(), opset) if opset else step.case()
    except Exception:  # this rewrite does not apply to the node
        return False
    return _attempt(subject, spec, step, case).passed


def write_step(request: Request, key: str, data_set: int, folder: Path) -> bool:
    """Write a node as a case, unless nothing says what it should give."""
    subject = subject_of(request)
    step = _step(subject, key, data_set)
    if step is None or step.expected is None:
        return False
    atol = max(closeness.allowance(step.node.op_type, step.inputs, value) for value in step.expected)
    is_whole = subject.has_expected and len(subject.graph.node) == 1
    _write(replace(step.case(), tolerance=subject.case.tolerance if is_whole else Tolerance(0.0, atol)), folder)
    return True


def write_whole(request: Request, spec: RuntimeSpec, data_set: int, folder: Path) -> bool:
    """Write the whole model as a case. Where it has no expected outputs, `spec` supplies them."""
    subject = subject_of(request)
    case, data = subject.case, subject.case.data_sets[data_set]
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
