"""What `check` asks of the one worker that holds the model's values. It loads no runtime, so no crash loses them.

Samples go by number: first one for each data set, then those that are cut from them.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from .. import files
from ..cases.case import Case, DataSet
from ..cases.folders import case_files
from ..graphs.walk import node_label
from ..scripts.case import to_python
from ..values.types import arrays_in, map_arrays, value_text
from . import closeness, handover, opinions, outputs, parts
from .evidence import Errors, Request, Traced, Trial, Whole
from .findings import Diagnosis, Node
from .layout import name_of
from .sample import Sample
from .subject import load_subject
from .trace import Trace, Visit

_BATCH_NODES = 200
_BATCH_BYTES = 16 * 2**20


@dataclass
class _State:
    diagnosis: Diagnosis
    samples: dict[int, Sample]
    numbers: Iterator[int]
    visits: Iterator[Visit] = field(default_factory=lambda: iter(()))
    batch: list[Visit] = field(default_factory=list)

    def add(self, sample: Sample) -> int:
        number = next(self.numbers)
        self.samples[number] = sample
        return number


@lru_cache(maxsize=1)
def _state(request: Request) -> _State:
    diagnosis, samples = load_subject(request)
    return _State(diagnosis, dict(enumerate(samples)), itertools.count(len(samples)))


def describe(request: Request) -> Diagnosis:
    """The diagnosis, without answers."""
    return _state(request).diagnosis


def describe_inputs(request: Request, number: int) -> str:
    state = _state(request)
    sample = state.samples[number]
    if state.diagnosis.inputs_generated and sample.name:
        return sample.name
    return ", ".join(f"{name} {value_text(value)}" for name, value in sample.inputs.items())


def forget(request: Request, number: int) -> None:
    del _state(request).samples[number]


def _settle(sample: Sample, trace: Trace) -> None:
    sample.outputs, sample.not_taken = trace.outputs, trace.not_taken
    sample.spreads.clear()  # they rest on the errors that the pass measures


def start_trace(request: Request, number: int, *, every_node: bool, untaken: bool) -> int:
    """Begin a pass that hands out every node, or only those without an oracle. Returns how many nodes there are."""
    state = _state(request)
    sample = state.samples[number]

    def visits() -> Iterator[Visit]:
        trace = Trace(sample, bodies=every_node, untaken=untaken)
        yield from trace.visits()
        _settle(sample, trace)

    state.visits = visits()
    return len(sample.layout.placed)


def next_batch(request: Request, *, every_node: bool) -> list[Traced]:
    """The next nodes, whose steps are put in the file "batch". One without an oracle ends a batch."""
    state, size = _state(request), 0
    state.batch = []
    for visit in state.visits:
        state.batch.append(visit)
        size += sum(array.nbytes for array in arrays_in([visit.step.inputs, visit.step.expected]))
        if visit.step.expected is None or len(state.batch) == _BATCH_NODES or size > _BATCH_BYTES:
            break
    steps = [visit.step if every_node or visit.step.expected is None else None for visit in state.batch]
    handover.put(request.file("batch"), steps)
    return [visit.traced for visit in state.batch]


def weigh(
    request: Request, number: int, index: int, ran: Mapping[str, tuple[str, Path]], everyone: list[str]
) -> dict[str, Trial]:
    """The trials of one node of the batch. `ran` gives the family of each runtime that ran it, and its outputs."""
    state = _state(request)
    given = {label: opinions.Opinion(family, handover.take(path)) for label, (family, path) in ran.items()}
    return opinions.weigh(state.samples[number], state.batch[index], given, everyone)


def count_not_taken(request: Request, number: int) -> int:
    return _state(request).samples[number].not_taken


def send_model(request: Request, number: int) -> bool:
    """Put a sample in the file "model". The user's own model is left out, since runtimes read it where it is.

    Returns False for a part that is too large for one message.
    """
    state = _state(request)
    sample = state.samples[number]
    is_users = number < len(state.diagnosis.data_sets)
    if not is_users and sample.case.by_path:
        return False
    handover.put(request.file("model"), (None if is_users else sample.case, sample.identity, sample.inputs))
    return True


def compare_with_case(request: Request, number: int, got: Path) -> Whole | None:
    return outputs.against_case(_state(request).samples[number], handover.take(got))


def compare_outputs(request: Request, number: int, got: Path, runtime: str, errors: Errors) -> Whole:
    sample = _state(request).samples[number]
    if not sample.outputs:
        _settle(sample, Trace(sample).finish())
    return outputs.Comparison(sample, runtime, errors).whole(handover.take(got))


def are_alike(request: Request, number: int, first: Path, second: Path) -> bool:
    """Whether two runtimes gave the same outputs for a traced sample."""
    level = max(output.origin.level for output in _state(request).samples[number].outputs.values())
    return closeness.gap(map_arrays(np.asarray, handover.take(first)), handover.take(second)).is_within(level)


def has_draws(request: Request, number: int) -> bool:
    return any(output.origin.is_random for output in _state(request).samples[number].outputs.values())


def fix_draw(request: Request, number: int) -> int | None:
    """A traced sample with its draws as inputs. None if only random nodes are left."""
    state = _state(request)
    fixed = parts.with_fixed_draw(state.samples[number])
    return state.add(fixed) if fixed else None


def fix_sizes(request: Request, number: int) -> int:
    state = _state(request)
    return state.add(parts.with_fixed_sizes(state.samples[number]))


def cut(request: Request, number: int, names: list[str]) -> int:
    state = _state(request)
    return state.add(parts.part_of(state.samples[number], set(names)))


def list_nodes(request: Request, number: int) -> dict[str, Node]:
    """The nodes of a sample's main graph, by the names that `cut` takes."""
    sample = _state(request).samples[number]
    described = {visit.traced.key: visit.traced.node for visit in Trace(sample).visits()}
    return {
        name_of(node): described.get(name_of(node)) or Node(node_label(node), node.op_type, None, ())
        for node in sample.model.graph.node
    }


def write_step(request: Request, index: int, folder: Path) -> bool:
    """Write a node of the batch as a case, unless nothing says what it should give."""
    step = _state(request).batch[index].step
    if step.expected is None:
        return False
    tolerance = step.tolerance or closeness.tolerance_for(step.expected, step.level)
    _write(replace(step.case(), tolerance=tolerance), folder)
    return True


def write_sample(request: Request, number: int, folder: Path) -> bool:
    """Write a sample as a case, with the expected outputs or else the trace's, unless those were guessed."""
    sample = _state(request).samples[number]
    traced = sample.outputs or Trace(sample).finish().outputs
    values = {name: output.value for name, output in traced.items() if not output.origin.is_guessed} | sample.expected
    if sample.case.by_path or values.keys() != traced.keys():
        return False
    expected = [map_arrays(np.asarray, values[name]) for name in sample.output_names]
    level = max(output.origin.level for output in traced.values())
    tolerance = sample.tolerance or closeness.tolerance_for(expected, level)
    _write(replace(sample.case, data_sets=[DataSet(sample.inputs, expected)], tolerance=tolerance), folder)
    return True


def _write(case: Case, folder: Path) -> None:
    case = replace(case, name=folder.name)
    files.publish(folder, case_files(case) | {"reproduce.py": to_python(case).encode()})
