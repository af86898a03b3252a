"""The evaluator behind hooks and `check`: onnx's, mended where it is wrong, and warning where that cannot be done."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx.version_converter
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_conv_transpose, op_loop, op_max_pool

from ..graphs.evaluator import ReferenceEvaluator
from ..graphs.explicit import explicit
from ..graphs.stamp import stamped
from ..graphs.walk import schema_of
from ..values.types import Value, type_of
from .attributes import window
from .faults import FAULTS

# The evaluator gives these their newest meaning at every opset. An older node is converted to this version.
_NEWEST_MEANING_ONLY = {
    "BatchNormalization": 14,
    "DequantizeLinear": 19,
    "Hardmax": 13,
    "LogSoftmax": 13,
    "Resize": 11,
    "RNN": 14,  # in onnx 1.22
    "RoiAlign": 16,
    "Softmax": 13,
}


class UntrustedWarning(UserWarning):
    """The evaluator goes on, but its values may not be the specification's."""


def _distrust(node: NodeProto) -> None:
    warnings.warn(f"the reference is known to be unreliable on this {node.op_type}", UntrustedWarning, stacklevel=2)


class _Converted(OpRun):
    """Runs an old version of an operator as what onnx's converter makes of it."""

    def __init__(self, node: NodeProto, run_params: dict[str, Any]) -> None:
        super().__init__(node, run_params, schema_of(node, run_params["opsets"]))
        self._evaluators: dict[str, ReferenceEvaluator] = {}

    def _run(self, *args: Value, **attributes: Any) -> Any:
        feeds = {name: value for name, value in zip(self.input, args, strict=True) if name}
        stated = {a.name: attributes[a.name] for a in self.onnx_node.attribute}
        key = repr((stated, [(value.dtype, value.shape) for value in feeds.values()]))
        if key not in self._evaluators:
            graph = GraphProto(
                node=[helper.make_node(self.op_type, self.input, self.output, **stated)],
                input=[ValueInfoProto(name=name, type=type_of(value)) for name, value in feeds.items()],
                output=[ValueInfoProto(name=name) for name in self.output if name],
            )
            model = onnx.shape_inference.infer_shapes(stamped(graph, {"": self.run_params["opsets"][""]}))
            try:
                model = onnx.version_converter.convert_version(model, _NEWEST_MEANING_ONLY[self.op_type])
            except Exception:  # it raises several types
                _distrust(self.onnx_node)
            self._evaluators[key] = ReferenceEvaluator(model)
        return tuple(self._evaluators[key].run(None, feeds))


class ConvTranspose(op_conv_transpose.ConvTranspose):
    """onnx's version gives every group the first one's bias, and slices the weights by output channel."""

    def _run(self, x: Value, w: Value, b: Value = None, *, group: int = 1, **given: Any) -> Any:  # type: ignore[override]
        given |= window(self.onnx_node, _stated(given), x.shape[2:], {"W": w}) | {"auto_pad": "NOTSET"}
        if given.get("output_shape") is not None:
            given["output_shape"] = given["output_shape"][2 - x.ndim :]
        biases = [None] * group if b is None else np.split(b, group)
        run: Any = partial(super()._run, group=1, **given)
        parts = zip(np.split(x, group, axis=1), np.split(w, group), biases, strict=True)
        return (np.concatenate([run(*part)[0] for part in parts], axis=1),)


class MaxPool(op_max_pool.MaxPool):
    """onnx's version misplaces padding on its path for unit strides, and where it is automatic."""

    def _run(self, x: Value, **given: Any) -> Any:  # type: ignore[override]
        implied = window(self.onnx_node, _stated(given), x.shape[2:], {})
        if given["auto_pad"] != "NOTSET":  # the specification then gives the same size in either mode
            given |= {"auto_pad": "NOTSET", "ceil_mode": 0}
        return self._max_pool(x, **given | {name: implied[name] for name in ("pads", "strides", "dilations")})


class Loop(op_loop.Loop):
    """onnx's version takes an omitted condition for false, and joins scan outputs without a new axis."""

    def _run(self, limit: Value = None, condition: Value = None, *carried: Value, **options: Any) -> Any:  # type: ignore[override]
        run_body = self._run_body  # type: ignore[has-type]

        def turn(*args: Any, **keywords: Any) -> Any:
            outputs = run_body(*args, **keywords)
            scanned = (np.asarray(value)[None, None] for value in outputs[1 + self.N :])
            return [np.array(True) if condition is None else outputs[0], *outputs[1 : 1 + self.N], *scanned]

        self._run_body = turn
        try:
            results = super()._run(limit, np.array(True) if condition is None else condition, *carried, **options)
        finally:
            self._run_body = run_body
        return (*results[: self.N], *(value[:, 0] for value in results[self.N :]))


class SequenceInsert(OpRun):
    """onnx's version takes the position after the last for the first."""

    def _run(self, sequence: Value, tensor: Value, position: Value = None) -> Any:  # type: ignore[override]
        index = len(sequence) if position is None else position.item()
        return ([*sequence[:index], tensor, *sequence[index:]],)


def _stated(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


MENDED = {kernel.__name__: kernel for kernel in (ConvTranspose, Loop, MaxPool, SequenceInsert)}


class Reference(ReferenceEvaluator):
    def __init__(self, proto: Any, *args: Any, **options: Any) -> None:
        super().__init__(explicit(proto) if isinstance(proto, ModelProto) else proto, *args, **options)
        for kernel in self.rt_nodes_:
            if is_wrong := FAULTS.get(kernel.op_type):
                kernel._run = partial(_watchfully, kernel._run, kernel.onnx_node, is_wrong)

    def _load_impl(self, node: NodeProto, input_types: Any = None) -> Any:
        schema = None if node.domain else schema_of(node, self.opsets)
        if schema and schema.since_version < _NEWEST_MEANING_ONLY.get(node.op_type, 0):
            return _Converted
        return (schema and MENDED.get(node.op_type)) or super()._load_impl(node, input_types)


def _watchfully(
    run: Callable[..., Any],
    node: NodeProto,
    is_wrong: Callable[[Sequence[Value], Mapping[str, Any]], object],
    /,
    *inputs: Value,
    **attributes: Any,
) -> Any:
    if is_wrong(inputs, _stated(attributes)):
        _distrust(node)
    return run(*inputs, **attributes)
