"""The protocol between the execution scenario and an adapter."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import ModelProto

from ..errors import UsageError
from ..graphs.walk import positional
from ..report.model import Status
from ..values.types import ELEMENT_NAMES, Value, dtype_of, is_narrow, kind_of, type_text

Session = Callable[[dict[str, Value]], object]

_DECLINES = re.compile(
    r"not (yet |currently )?(supported|implemented)|unsupported|unimplemented|(does ?n.t|not) support"
    r"|only (supports?|implemented)|supports? only|is supported only",
    re.IGNORECASE,
)


class Model(NamedTuple):
    proto: ModelProto
    path: Path | None = None  # set when the weights pass 2 GB, and so are not in `proto`

    def file(self) -> Path:
        """The model on disk. A worker's current folder is its own scratch space."""
        if self.path:
            return self.path
        Path("model.onnx").write_bytes(self.proto.SerializeToString())
        return Path("model.onnx").absolute()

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


class VerdictError(Exception):
    """Raised by an adapter that knows the status itself."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class CannotStartError(UsageError):
    """The runtime cannot run anything at all. It stops the run rather than fail every case."""


class Runtime(ABC):
    """Built once in each worker from the SPEC's options. Raising there stops the run."""

    device = ""  # shown after the label

    @abstractmethod
    def versions(self) -> dict[str, str]: ...

    @abstractmethod
    def load(self, model: Model, fed: Sequence[str]) -> Session:
        """A function from the inputs named in `fed` to the list of outputs."""

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        """The status for something that the runtime raised, and its gist."""
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        return classify(error, lines[0] if lines else type(error).__name__)


def classify(error: Exception, gist: str) -> tuple[Status, str]:
    if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
        return "skipped", f"a package is missing on this machine: {gist}"
    declined = isinstance(error, NotImplementedError) or _DECLINES.search(gist)
    return "unsupported" if declined else "error", gist


def require_tensors(model: Model, binding: str, *, narrow: bool = False, strings: bool = False) -> None:
    """Skip a model whose inputs or outputs the binding has no way to carry."""
    for value in (*model.proto.graph.input, *model.proto.graph.output):
        name = ELEMENT_NAMES.get(value.type.tensor_type.elem_type, "undefined")
        if kind_of(value.type) not in ("tensor", ""):
            what = f"{type_text(value.type).partition('(')[0]} values"
        elif name != "undefined" and not _carries(dtype_of(name), narrow, strings):
            what = f"{name} tensors"
        else:
            continue
        raise VerdictError("skipped", f"{binding}'s Python binding cannot carry {what}")


def _carries(dtype: np.dtype[np.generic], narrow: bool, strings: bool) -> bool:
    return narrow if is_narrow(dtype) else strings if dtype.kind == "O" else dtype.kind != "c"
