"""What stands in for the schema of an operator that onnx does not know."""

from inspect import signature
from typing import Any, NamedTuple

from onnx import NodeProto
from onnx.reference.op_run import OpRun

from ...values.types import Value
from ..attributes import attributes_of
from ..kernels.node import Kernel, Node


class Operator(NamedTuple):
    """A kernel with the attributes that it knows. None is the default of one that has none."""

    kernel: Kernel
    defaults: dict[str, Any]
    inputs: int = 0  # how many it knows, if the kernel does not name each


def require(condition: object, what: str) -> None:
    """Abstain from a form of an operator that its kernel does not cover."""
    if not condition:
        raise NotImplementedError(f"it does not know {what}")


class Contributed(OpRun):
    """Runs an `Operator`. These gain inputs and attributes with no new version, so any that is unknown stops it."""

    def __init__(self, operator: Operator, node: NodeProto, run_params: dict[str, Any]) -> None:
        self._operator = operator
        super().__init__(node, run_params)

    def _load_attributes(self) -> None:
        self._schema = None  # onnx finds a namesake's, such as Attention's
        super()._load_attributes()

    def _run(self, *inputs: Value, **given: Any) -> Any:
        kernel, defaults, known = self._operator
        stated = attributes_of(self.onnx_node, None, {}, given)
        for name in stated:
            require(name in defaults, f"the attribute {name} of {self.op_type}")
        known = known or len(signature(kernel).parameters) - 1
        require(all(value is None for value in inputs[known:]), f"{self.op_type} with more than {known} inputs")
        attributes = {name: value for name, value in (defaults | stated).items() if value is not None}
        results = kernel(Node(self.op_type, 1, attributes, list(self.output), _no_onnx_kernel), *inputs[:known])
        results = results if isinstance(results, tuple) else (results,)
        require(not any(self.output[len(results) :]), f"every output of {self.op_type}")
        return results[: len(self.output)]


def _no_onnx_kernel(*inputs: Value) -> tuple[Value, ...]:
    raise NotImplementedError
