"""What a kernel is told of its node."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...values.types import Array, element_name, is_float


class UntrustedWarning(UserWarning):
    """The evaluator goes on, but its values may not be the specification's."""


@dataclass
class Node:
    op: str
    version: int
    attributes: dict[str, Any]  # those that are stated or have a default
    outputs: list[str]
    run_onnx: Callable[..., tuple[Any, ...]]  # onnx's kernel; it takes inputs, and attributes to override

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def distrust(self) -> None:
        """Say that the specification leaves this result open, or that it cannot be computed reliably."""
        warnings.warn(f"the reference is known to be unreliable on this {self.op}", UntrustedWarning, stacklevel=2)

    def narrowed(self, result: Array, like: Array) -> Array:
        """A result that was computed in double, in the type of `like`. How integers round is left open."""
        if not is_float(element_name(like.dtype)):
            if not np.allclose(result, np.rint(result), rtol=0, atol=1e-6):
                self.distrust()
            result = np.rint(result)
        return np.asarray(result).astype(like.dtype)


# Takes the node and its inputs, with None for an omitted one. Gives the output, or a tuple of them.
Kernel = Callable[..., Any]


def double(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
