"""Runs a model on the reference evaluator, calling a user's methods around each node."""

import difflib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, NodeProto
from onnx.defs import OpSchema

from ..cases.reading import read_model
from ..errors import UsageError
from ..graphs.walk import formal, model_nodes, reads, required_inputs, schema_of, subgraphs
from ..oracle.attributes import attributes_of
from ..oracle.evaluator import ReferenceEvaluator
from ..oracle.randomness import RANDOM_OPS
from ..values.types import Value, map_arrays

_ACTIVATIONS = frozenset((
    "Celu", "Clip", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "PRelu", "Relu", "Selu",
    "Sigmoid", "Softplus", "Softsign", "Swish", "Tanh", "ThresholdedRelu",
))  # fmt: skip
_STAGES = ("start_analysis", "end_analysis", "start_run", "end_run")


@dataclass(frozen=True)
class NodeCall:
    """What a node hook receives. Arrays are read-only.

    `inputs` and `outputs` go by the schema's names: a variadic one is a list, and an omitted one is absent.
    Without a schema they go by the node's own names. `outputs` is empty in a pre hook.
    """

    node: NodeProto
    inputs: dict[str, Value]
    constants: frozenset[str]  # the keys of `inputs` that do not depend on the model's inputs
    attributes: dict[str, Any]
    activation: NodeProto | None  # the activation that is the node's only consumer
    values: dict[str, Value]  # the inputs, and then the outputs too, by their names in the graph
    outputs: dict[str, Value] = field(default_factory=dict)


def analyze(
    model: ModelProto | str | os.PathLike[str],
    analysis: object,
    inputs: Mapping[str, Value] | Iterable[Mapping[str, Value]],
) -> None:
    """Run the model on one dict of inputs or many, and call the methods that `analysis` defines.

    They are `start_analysis()`; for each record `start_run(inputs)`, `pre_<Op>(call)` or `pre_default(call)`
    and likewise `post_` for each node, and `end_run(outputs)`; then `end_analysis()`, even after an error.
    """
    if not isinstance(model, ModelProto):
        case = read_model(Path(model))
        if case.by_path:
            raise UsageError("the reference evaluator cannot load a model over 2 GB")
        model = case.model
    _refuse_misspelt(analysis, model)
    watcher = _Watcher(analysis, {(function.domain, function.name) for function in model.functions})
    evaluator = watcher.evaluator_class()(model)
    required, known = {v.name for v in required_inputs(model.graph)}, {v.name for v in model.graph.input}

    def notify(stage: str, *arguments: object) -> None:
        getattr(analysis, stage, lambda *_: None)(*arguments)

    try:
        notify("start_analysis")
        for record in [inputs] if isinstance(inputs, Mapping) else inputs:
            if not isinstance(record, Mapping) or not required <= record.keys() <= known:
                given = sorted(record) if isinstance(record, Mapping) else type(record).__name__
                raise UsageError(f"each record must be a dict with the inputs {sorted(required)}, not {given}")
            notify("start_run", _read_only(dict(record)))
            outputs = watcher.run(evaluator, dict(record))
            notify("end_run", _read_only(dict(zip(evaluator.output_names, outputs, strict=True))))
    finally:
        notify("end_analysis")


def _refuse_misspelt(analysis: object, model: ModelProto) -> None:
    if isinstance(analysis, type):
        raise UsageError(f"pass an instance of {analysis.__name__}, not the class")
    ops = {"default", *(s.name for s in onnx.defs.get_all_schemas()), *(node.op_type for node in model_nodes(model))}
    hooks = {*_STAGES, *(f"{when}_{op}" for when in ("pre", "post") for op in ops)}
    for name in dir(analysis):
        if name in hooks or name.startswith("_") or not callable(getattr(analysis, name, None)):
            continue
        close = difflib.get_close_matches(name, sorted(hooks), 1, cutoff=0.87)
        if close or name.startswith(("pre_", "post_")):
            raise UsageError(f"{name} is not a hook" + (f"; did you mean {close[0]}?" if close else ""))


def _read_only(value: Value) -> Value:
    def view(item: Value) -> Value:
        if isinstance(item, np.ndarray | np.generic):
            item = np.asarray(item).view()
            item.flags.writeable = False
        return item

    return map_arrays(view, value)


def _by_schema_name(
    names: Sequence[str], values: Sequence[Value], formals: Sequence[OpSchema.FormalParameter]
) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for index, (name, value) in enumerate(zip(names, values, strict=False)):
        parameter = formal(formals, index) if formals else None
        if name and parameter and parameter.option == OpSchema.FormalParameterOption.Variadic:
            named.setdefault(parameter.name, []).append(value)
        elif name:
            named[parameter.name if parameter else name] = value
    return named


class _Watcher:
    """The evaluator builds those of subgraphs and functions from its own class, so a subclass sees every node."""

    def __init__(self, analysis: object, functions: set[tuple[str, str]]) -> None:
        self._analysis, self._functions = analysis, functions
        self._scopes: list[set[str]] = []  # the constant values of each graph that is running
        self._callers: list[NodeProto] = []  # the nodes that are running, outermost first
        self._raised: BaseException | None = None

    def run(self, evaluator: ReferenceEvaluator, feeds: dict[str, Value]) -> Any:
        try:
            return evaluator.run(None, feeds)
        except TypeError:
            if self._raised:  # the evaluator rewraps what a hook raises inside a subgraph
                raise self._raised from None
            raise

    def evaluator_class(self) -> type[ReferenceEvaluator]:
        watcher = self

        class Watched(ReferenceEvaluator):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options)
                consumers = defaultdict(list)
                for node in self.nodes_:
                    for name in reads(node):
                        consumers[name].append(node)
                for kernel in self.rt_nodes_:
                    node = kernel.onnx_node
                    users = [user for name in node.output for user in consumers[name]]
                    fused = len(users) == 1 and users[0].op_type in _ACTIVATIONS and users[0].input[0] in node.output
                    activation = users[0] if fused and set(node.output).isdisjoint(self.output_names) else None
                    kernel.run = partial(watcher.around, kernel.run, node, schema_of(node, self.opsets), activation)

            def run(self, output_names: Any, feed_inputs: dict[str, Value], *args: Any, **options: Any) -> Any:
                with watcher.scope(self, feed_inputs):
                    return super().run(output_names, feed_inputs, *args, **options)

        return Watched

    @contextmanager
    def scope(self, evaluator: ReferenceEvaluator, feeds: Mapping[str, Value]) -> Iterator[None]:
        constants = set(evaluator.rt_inits_)
        if not self._callers:
            constants -= feeds.keys()
        elif subgraphs(caller := self._callers[-1]):
            constants = (constants | self._scopes[-1]) - set(evaluator.input_names)
        else:
            passed = zip(evaluator.input_names, caller.input, strict=False)
            constants |= {inner for inner, outer in passed if outer in self._scopes[-1]}
        self._scopes.append(constants)
        try:
            yield
        finally:
            self._scopes.pop()

    def _hook(self, when: str, node: NodeProto) -> Callable[[NodeCall], object] | None:
        # The evaluator runs some operators through their schema's function body; those nodes are not the model's.
        if not all(subgraphs(c) or (c.domain, c.op_type) in self._functions for c in self._callers):
            return None
        return getattr(self._analysis, f"{when}_{node.op_type}", None) or getattr(
            self._analysis, f"{when}_default", None
        )

    def _notify(self, hook: Callable[[NodeCall], object], call: NodeCall) -> None:
        try:
            hook(call)
        except (TypeError, AttributeError) as error:
            self._raised = error
            raise

    def around(
        self,
        run: Any,
        node: NodeProto,
        schema: OpSchema | None,
        activation: NodeProto | None,
        /,
        *args: Value,
        **options: Any,
    ) -> Any:
        pre, post, constants = self._hook("pre", node), self._hook("post", node), self._scopes[-1]
        if pre or post:
            formals, views = schema.inputs if schema else [], _read_only(args)
            inputs = _by_schema_name(node.input, views, formals)
            fixed = _by_schema_name(node.input, [name in constants for name in node.input], formals)
            call = NodeCall(
                node,
                inputs,
                frozenset(name for name, flags in fixed.items() if np.all(flags)),
                attributes_of(node, schema, inputs, options.get("linked_attributes", {})),
                activation,
                _by_schema_name(node.input, views, []),
            )
        if pre:
            self._notify(pre, call)
        self._callers.append(node)
        try:
            results = run(*args, **options)
        finally:
            self._callers.pop()
        if constants.issuperset(reads(node)) and node.op_type not in RANDOM_OPS:
            constants.update(node.output)
        if post:
            views = _read_only(results)
            outputs = _by_schema_name(node.output, views, schema.outputs if schema else [])
            self._notify(
                post, replace(call, outputs=outputs, values=call.values | _by_schema_name(node.output, views, []))
            )
        return results
