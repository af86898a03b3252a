"""onnx's reference evaluator, mended where it is wrong, and warning where that cannot be done."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import onnx.reference
import onnx.version_converter
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper
from onnx.reference.op_run import OpRun

from ..graphs.explicit import explicit
from ..graphs.stamp import stamped
from ..graphs.walk import schema_of
from ..values.types import ELEMENT_NAMES, Value, dtype_of, leaf_type, type_of
from .attributes import stated
from .faults import FAULTS
from .kernels import MENDED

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
        self._evaluators: dict[str, onnx.reference.ReferenceEvaluator] = {}

    def _run(self, *args: Value, **attributes: Any) -> Any:
        feeds = {name: value for name, value in zip(self.input, args, strict=True) if name}
        given = {a.name: attributes[a.name] for a in self.onnx_node.attribute}
        key = repr((given, [(value.dtype, value.shape) for value in feeds.values()]))
        if key not in self._evaluators:
            graph = GraphProto(
                node=[helper.make_node(self.op_type, self.input, self.output, **given)],
                input=[ValueInfoProto(name=name, type=type_of(value)) for name, value in feeds.items()],
                output=[ValueInfoProto(name=name) for name in self.output if name],
            )
            model = onnx.shape_inference.infer_shapes(stamped(graph, {"": self.run_params["opsets"][""]}))
            try:
                model = onnx.version_converter.convert_version(model, _NEWEST_MEANING_ONLY[self.op_type])
            except Exception:  # it raises several types
                _distrust(self.onnx_node)
            self._evaluators[key] = onnx.reference.ReferenceEvaluator(model)
        return tuple(self._evaluators[key].run(None, feeds))


class ReferenceEvaluator(onnx.reference.ReferenceEvaluator):
    """onnx's evaluator, mended. It warns at a node on which it is known to be unreliable.

    It also takes tuples as sequences, and maps of Python numbers.
    """

    def __init__(self, proto: Any, *args: Any, **options: Any) -> None:
        super().__init__(explicit(proto) if isinstance(proto, ModelProto) else proto, *args, **options)
        for kernel in self.rt_nodes_:
            if is_wrong := FAULTS.get(kernel.op_type):
                kernel._run = partial(_run_or_warn, kernel._run, kernel.onnx_node, is_wrong)
            # Kernels such as LeakyRelu's override `run` without a way to receive a function's attributes.
            if kernel.has_linked_attribute and "linked_attributes" not in signature(kernel.run).parameters:
                kernel.run = partial(OpRun.run, kernel)

    def _load_impl(self, node: NodeProto, input_types: Any = None) -> Any:
        schema = schema_of(node, self.opsets)
        if schema and (node.domain, node.op_type) not in self.new_ops_:  # the caller's own kernels come first
            if schema.since_version < _NEWEST_MEANING_ONLY.get(node.op_type, 0):
                return _Converted
            if node.op_type in MENDED:
                return MENDED[node.op_type]
        return super()._load_impl(node, input_types)

    def run(self, output_names: Any, feed_inputs: dict[str, Value], *args: Any, **options: Any) -> Any:
        """Run the model; `output_names=None` gives every output."""
        feeds = dict(feed_inputs)
        for name, type_ in zip(self.input_names, self.input_types or (), strict=False):
            value = feeds.get(name)
            if isinstance(value, tuple):
                feeds[name] = list(value)
            elif isinstance(value, dict):
                # A Python number has no width of its own, so it takes the declared one.
                dtype = dtype_of(ELEMENT_NAMES[leaf_type(type_).tensor_type.elem_type])
                feeds[name] = {
                    key: np.array(item, dtype) if type(item) in (int, float) else item for key, item in value.items()
                }
        return super().run(output_names, feeds, *args, **options)


def _run_or_warn(
    run: Callable[..., Any],
    node: NodeProto,
    is_wrong: Callable[[Sequence[Value], Mapping[str, Any]], object],
    /,
    *inputs: Value,
    **attributes: Any,
) -> Any:
    if is_wrong(inputs, stated(attributes)):
        _distrust(node)
    return run(*inputs, **attributes)
