"""Finds a node, and the values that it receives, from its key.

A pass over the model has the key `<runtime>.<data set>`. A node's key is `<scope>-<index>`, where the scope is the
pass or a subgraph, `<node>_<index>`. A subgraph is visited with the values of its first turn.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, TypeProto

from ..graphs.walk import attribute_of, copy_of, reads, subgraphs, taken_branch
from ..oracle.randomness import RANDOM_OPS
from ..values.types import Value
from .step import Step, step_in
from .subject import Subject


@dataclass
class Scope:
    subject: Subject
    key: str
    graph: GraphProto
    given: Mapping[str, Value]  # its inputs, and what it captures
    captured_constants: frozenset[str] = frozenset()
    is_guessed: bool = False  # whether the model may never run it on these values

    @cached_property
    def _producers(self) -> dict[str, str]:
        return {name: key for key, node in zip(self.keys, self.graph.node, strict=True) for name in node.output}

    @cached_property
    def _initializers(self) -> dict[str, TensorProto]:
        return {tensor.name: tensor for tensor in self.graph.initializer}

    @cached_property
    def _declared(self) -> dict[str, TypeProto]:
        return {value.name: value.type for value in (*self.graph.input, *self.graph.output, *self.graph.value_info)}

    @cached_property
    def _constants(self) -> set[str]:
        """What a runtime can work out while it loads the model. Some insist on that for shapes and axes."""
        known = (self._initializers.keys() - self.given.keys()) | self.captured_constants
        for node in self.graph.node:
            if node.op_type in ("Shape", "Size") or (known.issuperset(reads(node)) and node.op_type not in RANDOM_OPS):
                known.update(node.output)
        return known

    @cached_property
    def _used(self) -> set[str]:
        return {name for node in self.graph.node for name in reads(node)} | {v.name for v in self.graph.output}

    @property
    def keys(self) -> list[str]:
        return [f"{self.key}-{index}" for index in range(len(self.graph.node))]

    def of_producer(self, name: str, what: str) -> Value:
        """What was kept of the node that produces a value."""
        return self.subject.recall(f"{self._producers[name]}-{what}") if name in self._producers else None

    def value(self, name: str) -> Value:
        """Raises `KeyError` for one that nothing has computed."""
        if name in self._producers:
            return (self.of_producer(name, "outputs") or {})[name]
        return self.given[name] if name in self.given else self.subject.array(self._initializers[name])

    def step(self, node: NodeProto) -> Step | None:
        try:
            inputs = {name: self.value(name) for name in reads(node)}
        except KeyError:
            return None
        if node.op_type == "Dropout" and self._used.isdisjoint(node.output[1:]):
            node = copy_of(node)
            del node.output[1:]  # old opsets leave the mask undefined outside training, and exporters name it anyway
        return replace(
            step_in(self.subject.model, node, inputs),
            constants=self._constants,
            declared=self._declared,
            is_guessed=self.is_guessed or any(self.of_producer(name, "guessed") for name in inputs),
        )


@lru_cache(maxsize=16)
def scope_at(subject: Subject, key: str) -> Scope:
    outer_key, _, number = key.rpartition("_")
    if not outer_key:
        return Scope(subject, key, subject.graph, subject.data(key).inputs)
    outer = step_at(subject, outer_key)
    assert outer is not None
    graph = subgraphs(outer.node)[int(number)]
    given = outer.inputs | dict(zip((value.name for value in graph.input), _first_turn(outer), strict=False))
    is_untaken = outer.node.op_type == "If" and graph != taken_branch(
        outer.node, bool(outer.inputs[outer.node.input[0]].any())
    )
    constants = frozenset(name for name in outer.inputs if name in outer.constants)
    return Scope(subject, key, graph, given, constants, outer.is_guessed or is_untaken)


def node_at(subject: Subject, key: str) -> NodeProto:
    scope, _, index = key.rpartition("-")
    node: NodeProto = scope_at(subject, scope).graph.node[int(index)]
    return node


def step_at(subject: Subject, key: str) -> Step | None:
    """None if the node's inputs could not be computed."""
    step = scope_at(subject, key.rpartition("-")[0]).step(node_at(subject, key))
    return step and replace(step, expected=subject.recall(f"{key}-expected"))


def _first_turn(step: Step) -> list[Value]:
    """The inputs of a node's body. There are none for an empty sequence, or an operator of unknown meaning."""
    node, values = step.node, [step.inputs.get(name) for name in step.node.input]
    try:
        if node.op_type == "Loop":
            return [np.array(0, np.int64), np.array(True), *values[2:]]
        if node.op_type == "SequenceMap":
            return [value[0] if isinstance(value, list) else value for value in values]
        if node.op_type == "Scan" and step.version != 8:
            scanned = attribute_of(node, "num_scan_inputs")
            axes = attribute_of(node, "scan_input_axes") or [0] * scanned
            slices = (
                np.asarray(np.asarray(value).take(0, axis)) for value, axis in zip(values[-scanned:], axes, strict=True)
            )
            return [*values[:-scanned], *slices]
    except IndexError:
        pass
    return []
