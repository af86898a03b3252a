"""The Reduce operators: exact on integers, and in double on floats."""

import math
from typing import Any

import numpy as np

from ...values.types import REALS, Array, element_name
from .node import Kernel, Node, double


def reduce(node: Node, x: Array, axes: Array | None = None) -> Array:
    listed = tuple(node.get("axes", ()) if axes is None else axes.reshape(-1).tolist())
    if not listed and not node.get("noop_with_empty_axes"):
        listed = tuple(range(x.ndim))
    over: dict[str, Any] = {"axis": listed, "keepdims": bool(node["keepdims"])}
    values = double(x) if element_name(x.dtype) in REALS else x
    match node.op.removeprefix("Reduce"):
        case "Sum":
            exact = values.sum(**over)
        case "Prod":
            exact = values.prod(**over)
        case "L1":
            exact = np.abs(values).sum(**over)
        case "SumSquare":
            exact = np.square(values).sum(**over)
        case "Max":
            exact = values.max(**over, initial=_limits(values)[0])
        case "Min":
            exact = values.min(**over, initial=_limits(values)[1])
        case _:
            return node.narrowed(_fractional(node, double(x), over), x)
    return np.asarray(exact).astype(x.dtype)


def _limits(values: Array) -> tuple[Any, Any]:
    if values.dtype.kind == "f":
        return -np.inf, np.inf
    if values.dtype.kind == "b":
        return False, True
    return np.iinfo(values.dtype).min, np.iinfo(values.dtype).max


def _fractional(node: Node, x: Array, over: dict[str, Any]) -> Any:
    """The reductions that need not give a whole number."""
    match node.op.removeprefix("Reduce"):
        case "Mean":
            count = math.prod(x.shape[axis] for axis in over["axis"])
            if not count:
                node.distrust()
            return x.sum(**over) / count
        case "L2":
            return np.sqrt(np.square(x).sum(**over))
        case "LogSum":
            return np.log(x.sum(**over))
        case _:
            largest = x.max(over["axis"], keepdims=True, initial=-np.inf)
            shift = np.where(np.isfinite(largest), largest, 0)
            total = np.log(np.exp(x - shift).sum(**over))
            return total + shift.reshape(total.shape)


KERNELS: dict[str, Kernel] = {
    f"Reduce{name}": reduce
    for name in ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")
}
