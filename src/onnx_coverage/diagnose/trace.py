"""Goes through a model node by node on the oracle. A value is dropped as soon as no later node needs it."""

import zlib
from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields
from onnx import GraphProto

from ..errors import UsageError
from ..graphs.walk import all_nodes, node_label, opsets_of, schema_of, taken_branch
from ..oracle.expected import NoOracleError
from ..oracle.randomness import RANDOM_OPS, random_outputs
from ..values.types import Value, arrays_in, element_name
from .evidence import Traced
from .findings import Node
from .layout import Layout, Placed, first_turn, names_upstream
from .noise import Noise
from .origins import as_output, is_idle, origin_after
from .sample import Origin, Output, Pin, Sample
from .step import Step
from .step_oracle import seeded, stand_ins

MAY_DRAW = RANDOM_OPS | {"Dropout"}


def inner_prefix(key: str, number: int) -> str:
    """What the keys of the nodes in one subgraph of a node start with. No name holds a null."""
    return f"{key}\0{number}\0"


class Held(NamedTuple):
    value: Value
    origin: Origin


class Visit(NamedTuple):
    """Where the oracle abstains, the trace goes on from the pin that the visitor sets, or else from stand-ins."""

    traced: Traced
    step: Step
    is_open: bool = False  # whether the specification leaves its result open


@dataclass
class _Scope:
    layout: Layout
    held: dict[str, Held]
    within: tuple[str, ...] = ()
    prefix: str = ""  # of its nodes' keys
    counts: bool = True
    is_covered: bool = False
    is_guessed: bool = False


Visits = Generator[Visit, None, list[Held]]


class Trace:
    """One pass.

    It enters the branch that an If takes. With `bodies` it also visits the first turn of each loop, and with `untaken`
    the other branches. `keep` names values of the main graph to collect in `kept`.
    """

    def __init__(
        self,
        sample: Sample,
        *,
        bodies: bool = False,
        untaken: bool = False,
        noise: Noise | None = None,
        keep: Collection[str] = (),
    ) -> None:
        self._sample, self._bodies, self._untaken, self._noise, self._keep = sample, bodies, untaken, noise, keep
        self._opsets, self._functions = opsets_of(sample.model), list(sample.model.functions)
        for function in self._functions:
            self._opsets = opsets_of(function) | self._opsets
        self._covered = names_upstream(sample.model.graph, sample.expected)
        self.outputs: dict[str, Output] = {}
        self.kept: dict[str, Value] = {}
        self.not_taken = 0

    def finish(self) -> "Trace":
        for _ in self.visits():
            pass
        return self

    def visits(self) -> Iterator[Visit]:
        inputs = self._sample.inputs
        scope = _Scope(self._sample.layout, {name: Held(value, Origin()) for name, value in inputs.items()})
        self.kept = {name: value for name, value in inputs.items() if name in self._keep}
        results = yield from self._graph(scope)
        for name, (value, origin) in zip(scope.layout.outputs, results, strict=True):
            self.outputs.setdefault(name, Output(value, origin))  # an input or a constant

    def _read(self, scope: _Scope, name: str) -> Held:
        if name in scope.held:
            return scope.held[name]
        if name not in scope.layout.stored:
            raise UsageError(f"the model is not valid: {name!r} is read before any node gives it")
        return Held(self._sample.array(scope.layout.stored[name]), Origin())

    def _graph(self, scope: _Scope) -> Visits:
        outputs = set(scope.layout.outputs)
        for placed in scope.layout.placed:
            inputs = {name: self._read(scope, name) for name in placed.reads}
            step = self._step(scope, placed, inputs)
            results = yield from self._node(scope, placed, step, inputs)
            for name, held in zip(step.output_names, results, strict=True):
                scope.held[name] = held
                if name in self._keep and not scope.within:
                    self.kept[name] = held.value
                if name in outputs and not scope.within:
                    self.outputs[name] = as_output(step, *held)
            for name in placed.last_reads:
                scope.held.pop(name, None)
        return [self._read(scope, name) for name in scope.layout.outputs]

    def _step(self, scope: _Scope, placed: Placed, inputs: dict[str, Held]) -> Step:
        layout = scope.layout
        return Step(
            placed.node,
            self._opsets,
            self._sample.model.ir_version,
            {name: held.value for name, held in inputs.items()},
            layout.constants.intersection(inputs),
            {name: layout.declared[name] for name in (*inputs, *placed.node.output) if name in layout.declared},
            self._functions,
        )

    def _node(self, scope: _Scope, placed: Placed, step: Step, inputs: dict[str, Held]) -> Visits:
        origin = reduce(Origin.joined, (held.origin for held in inputs.values()), Origin())
        traced = Traced(
            scope.prefix + placed.name,
            self._describe(step, inputs),
            scope.within,
            counts=scope.counts and placed.is_live,
            is_covered=(scope.is_covered or placed.name in self._covered) and not origin.is_random,
            is_guessed=scope.is_guessed or origin.is_guessed,
        )
        if placed.node.op_type == "If" and placed.graphs:
            results = yield from self._branches(scope, placed, traced, step, inputs)
            yield Visit(traced, replace(step, expected=[held.value for held in results], form_only=step.output_names))
            condition = inputs[placed.node.input[0]].origin
            condition = condition._replace(is_size_random=condition.is_random)
            return [Held(held.value, held.origin.joined(condition)) for held in results]
        if self._bodies and placed.graphs:
            yield from self._first_turns(scope, placed, traced, step, inputs)
        try:
            outputs = self._expected(traced.key, placed, step)
        except NoOracleError as error:
            is_rejected = error.kind == "rejected" and not traced.is_guessed and not self._sample.expected
            traced = replace_fields(traced, abstention=str(error), is_rejected=is_rejected)
            yield Visit(traced, step, error.kind == "open")
            return self._borrowed(traced.key, step, origin)
        origin = origin_after(step, {name: held.origin for name, held in inputs.items()}, origin)
        is_covered = traced.is_covered and not origin.is_random
        yield Visit(replace_fields(traced, is_covered=is_covered, is_idle=is_idle(step)), step)
        return [Held(value, origin) for value in outputs]

    def _describe(self, step: Step, inputs: dict[str, Held]) -> Node:
        known = [held.value for held in inputs.values() if not held.origin.is_type_guessed]
        types = tuple(dict.fromkeys(element_name(array.dtype) for array in arrays_in(known)))
        schema = schema_of(step.node, self._opsets)
        return Node(node_label(step.node), step.node.op_type, schema.since_version if schema else None, types)

    def _expected(self, key: str, placed: Placed, step: Step) -> list[Value]:
        """Fill in what the step should give, and return the outputs to go on from. Raises `NoOracleError`."""
        sample, noise = self._sample, self._noise
        if placed.graphs or self._functions or placed.node.op_type in MAY_DRAW:
            step.form_only = random_outputs(step.case(stored=()).model, step.inputs)
        if sample.is_one_node_case and key == placed.name:
            step.expected, step.tolerance = list(sample.expected.values()), sample.tolerance
        elif step.form_only and key in sample.pins:
            step.expected = sample.pins[key].outputs
        elif step.form_only:
            step.expected = sample.oracle.outputs(seeded(step, zlib.crc32(f"{sample.draw} {key}".encode())))
        else:
            step.expected = sample.oracle.outputs(noise.before(step) if noise else step)
        if step.form_only:
            return sample.pins.setdefault(key, Pin(step.expected, Origin(is_random=True), [])).outputs
        return noise.after(key, step, step.expected) if noise else step.expected

    def _borrowed(self, key: str, step: Step, origin: Origin) -> list[Held]:
        pin = self._sample.pins.get(key)
        if pin is None:
            return [
                Held(value, origin.joined(Origin(is_guessed=True, is_type_guessed=not is_typed)))
                for value, is_typed in stand_ins(step)
            ]
        outputs = self._noise.after(key, step, pin.outputs, pin.glimpse) if self._noise else pin.outputs
        origin = origin.joined(pin.origin)._replace(is_size_random=origin.is_random)
        return [Held(value, origin) for value in outputs]

    def _inner(
        self, scope: _Scope, traced: Traced, step: Step, number: int, graph: GraphProto, held: dict[str, Held]
    ) -> _Scope:
        layout = Layout(graph, held, step.constants)
        within, prefix = (*scope.within, traced.key), inner_prefix(traced.key, number)
        return _Scope(layout, dict(held), within, prefix, traced.counts, traced.is_covered, traced.is_guessed)

    def _branches(self, scope: _Scope, placed: Placed, traced: Traced, step: Step, inputs: dict[str, Held]) -> Visits:
        taken = taken_branch(placed.node, bool(np.any(step.inputs[placed.node.input[0]])))
        results: list[Held] = []
        for number, graph in enumerate(placed.graphs):
            if graph is taken:
                results = yield from self._graph(self._inner(scope, traced, step, number, graph, inputs))
                continue
            self.not_taken += sum(node.op_type != "Constant" for node in all_nodes(graph.node)) if traced.counts else 0
            if self._untaken:
                inner = self._inner(scope, traced, step, number, graph, inputs)
                yield from self._graph(replace(inner, counts=False, is_guessed=True))
        return results

    def _first_turns(
        self, scope: _Scope, placed: Placed, traced: Traced, step: Step, inputs: dict[str, Held]
    ) -> Iterator[Visit]:
        values = first_turn(step)
        for number, graph in enumerate(placed.graphs):
            if len(values) == len(graph.input):
                own = {v.name: Held(value, Origin()) for v, value in zip(graph.input, values, strict=True)}
                inner = self._inner(scope, traced, step, number, graph, inputs | own)
                yield from self._graph(replace(inner, counts=False, is_guessed=True))  # there may be no first turn
