"""The model that an adapter is given, and what a runtime's Python API can be asked to carry."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, ValueInfoProto

from ..graphs.walk import positional
from ..values.types import ELEMENT_NAMES, dtype_of, is_narrow, kind_of
from .base import VerdictError

SCRATCH = Path().absolute()  # a worker starts in a folder of its own, which a runtime may then leave


class Model(NamedTuple):
    proto: ModelProto
    path: Path | None = None  # set when the weights pass 2 GB, and so are not in `proto`

    def file(self) -> Path:
        """The model on disk."""
        if self.path:
            return self.path
        (SCRATCH / "model.onnx").write_bytes(self.proto.SerializeToString())
        return SCRATCH / "model.onnx"

    @property
    def values(self) -> list[ValueInfoProto]:
        return [*self.proto.graph.input, *self.proto.graph.output]

    def whole(self) -> ModelProto:
        """The model for a runtime that takes only a message."""
        if self.path:
            raise VerdictError("skipped", "this binding takes a ModelProto, which cannot hold over 2 GB")
        return self.proto

    def positional(self, fed: Sequence[str]) -> "Model":
        """The model for a binding that takes its inputs by position."""
        proto = positional(self.proto, fed)
        if self.path and proto is not self.proto:
            raise VerdictError("skipped", "this binding cannot override initializers of a model over 2 GB")
        return Model(proto, self.path)


def require_tensors(
    values: Iterable[ValueInfoProto], binding: str, carries: Callable[[np.dtype[Any]], bool], language: str = "Python"
) -> None:
    """Skip a case with values that the binding has no way to carry."""
    for value in values:
        kind, name = kind_of(value.type), ELEMENT_NAMES.get(value.type.tensor_type.elem_type, "undefined")
        if kind not in ("tensor", "") or (name != "undefined" and not carries(dtype_of(name))):
            what = f"{name} tensors" if kind == "tensor" else f"{kind} values"
            raise VerdictError("skipped", f"{binding}'s {language} binding cannot carry {what}")


def is_plain(dtype: np.dtype[Any]) -> bool:
    """numpy's own booleans, integers and real floats, which every binding carries."""
    return dtype.kind in "biuf" and not is_narrow(dtype)
