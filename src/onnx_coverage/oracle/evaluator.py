"""onnx's reference evaluator, mended where it is wrong, and warning where that cannot be done."""

from collections.abc import Callable
from functools import cached_property, partial
from inspect import signature
from typing import Any

import numpy as np
import onnx.reference
from onnx import ModelProto, NodeProto
from onnx.defs import OpSchema
from onnx.reference.op_run import OpRun
from onnx.reference.ops import load_op

from ..graphs.explicit import explicit
from ..graphs.walk import schema_of
from ..values.types import ELEMENT_NAMES, Value, dtype_of, leaf_type
from . import contrib
from .contrib.operator import Contributed
from .kernels import KERNELS
from .kernels.node import Node
from .loops import Loop, Scan


class _Mended(OpRun):
    """Runs one of our kernels."""

    def __init__(
        self, schema: OpSchema, load_onnx: Callable[[], Any], node: NodeProto, run_params: dict[str, Any]
    ) -> None:
        super().__init__(node, run_params, schema)
        self._version, self._load_onnx = schema.since_version, load_onnx

    @cached_property
    def _onnx(self) -> Any:
        return self._load_onnx()(self.onnx_node, self.run_params)

    def _run(self, *inputs: Value, **attributes: Any) -> Any:
        def run_onnx(*given: Value, **overrides: Any) -> Any:
            known = {name: attributes.get(name, getattr(self._onnx, name)) for name in self._onnx.attributes_names_}
            return self._onnx._run(*given, **known | overrides)

        stated = {name: value for name, value in attributes.items() if value is not None}
        node = Node(self.op_type, self._version, stated, list(self.output), run_onnx)
        results = KERNELS[self.op_type](node, *inputs)
        return results if isinstance(results, tuple) else (results,)

    def _check_and_fix_outputs(self, res: tuple[Any, ...]) -> tuple[Any, ...]:
        """onnx's refuses an empty optional."""
        return tuple(np.asarray(value) if isinstance(value, np.generic) else value for value in res)


class ReferenceEvaluator(onnx.reference.ReferenceEvaluator):
    """onnx's evaluator, mended. It warns at a node on which it is known to be unreliable.

    It also takes tuples as sequences, and maps of Python numbers.
    """

    def __init__(self, proto: Any, *args: Any, **options: Any) -> None:
        if isinstance(proto, str | bytes):
            proto = onnx.load(proto) if isinstance(proto, str) else ModelProto.FromString(proto)
        super().__init__(explicit(proto) if isinstance(proto, ModelProto) else proto, *args, **options)
        for kernel in self.rt_nodes_:
            # Kernels such as LeakyRelu's override `run` without a way to receive a function's attributes.
            if kernel.has_linked_attribute and "linked_attributes" not in signature(kernel.run).parameters:
                kernel.run = partial(OpRun.run, kernel)

    def _load_impl(self, node: NodeProto, input_types: Any = None) -> Any:
        load_onnx = partial(super()._load_impl, node, input_types)
        schema = schema_of(node, self.opsets)
        if (node.domain, node.op_type) in self.new_ops_.keys() | self.functions_.keys():  # the caller's own come first
            return load_onnx()
        if operator := contrib.operator_of(node, self.opsets):
            return partial(Contributed, operator)
        if schema is None:
            return load_onnx()
        if node.op_type in KERNELS:
            return partial(_Mended, schema, load_onnx)
        if node.op_type == "Loop":
            return Loop
        if node.op_type == "Scan" and schema.since_version >= 9:
            return Scan
        if node.op_type == "DequantizeLinear" and schema.since_version < 19:  # onnx has none; the meaning is the same
            return load_op("", node.op_type, 19)
        return load_onnx()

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
