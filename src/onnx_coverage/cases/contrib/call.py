"""One use of an operator that has no schema to be written by."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx

from ...operators.family import Family
from ...operators.use import Constant, array_of


def new_draw() -> Family:
    """A seeded source of data."""
    return Family(onnx.defs.get_schema("Identity"))


@dataclass(frozen=True)
class Call:
    """`inputs` are all of the operator's, in order: an array is fed, a `Constant` is stored, and None is omitted."""

    op: str
    inputs: dict[str, Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: tuple[str, ...] = ("y",)
    words: str = "everyday use"
    rounding: float = 0.0  # the share of the largest output, where the operator is allowed to approximate

    def but(self, words: str, /, **changes: Any) -> "Call":
        """The same with other inputs, attributes or `outputs`."""
        outputs = changes.pop("outputs", self.outputs)
        inputs = self.inputs | {name: value for name, value in changes.items() if name in self.inputs}
        attributes = self.attributes | {name: value for name, value in changes.items() if name not in self.inputs}
        return replace(self, inputs=inputs, attributes=attributes, outputs=outputs, words=words)

    def in_float16(self) -> "Call":
        halves = {}
        for name, value in self.inputs.items():
            if value is not None and array_of(value).dtype == np.float32:
                half = array_of(value).astype(np.float16)
                halves[name] = Constant(half) if isinstance(value, Constant) else half
        return self.but("float16", **halves)
