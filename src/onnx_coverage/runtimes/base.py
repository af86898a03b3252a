"""The protocol between the execution scenario and an adapter."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, ValueInfoProto

from ..errors import UsageError
from ..graphs.walk import positional
from ..report.model import Status
from ..values.types import ELEMENT_NAMES, Value, dtype_of, is_narrow, kind_of

Session = Callable[[dict[str, Value]], object]

SCRATCH = Path().absolute()  # a worker starts in a folder of its own, which a runtime may then leave
_DECLINES = re.compile(
    r"not (yet |currently )?(supported|implemented)|unsupported|unimplemented|(does ?n.t|not) support"
    r"|only (supports?|supported|implemented)|supports? only|is supported only"
    r"|(must be|to be|needs? to be|expect(ed)?|only if)\b.{0,20}\bconst(ant)?\b|must be a known|input is variable",
    re.IGNORECASE,
)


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

    def message(self, error: Exception) -> str:
        """The full text of something that the runtime raised, without what varies between runs."""
        return str(error)

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        """The status for something that the runtime raised, and its gist."""
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        return classify(error, lines[0] if lines else type(error).__name__)


def classify(error: Exception, gist: str) -> tuple[Status, str]:
    if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
        return "skipped", f"a package is missing on this machine: {gist}"
    declined = isinstance(error, NotImplementedError) or _DECLINES.search(gist)
    return "unsupported" if declined else "error", gist


def require_tensors(values: Iterable[ValueInfoProto], binding: str, carries: Callable[[np.dtype[Any]], bool]) -> None:
    """Skip a case with values that the binding has no way to carry."""
    for value in values:
        kind, name = kind_of(value.type), ELEMENT_NAMES.get(value.type.tensor_type.elem_type, "undefined")
        if kind not in ("tensor", "") or (name != "undefined" and not carries(dtype_of(name))):
            what = f"{name} tensors" if kind == "tensor" else f"{kind} values"
            raise VerdictError("skipped", f"{binding}'s Python binding cannot carry {what}")


def is_plain(dtype: np.dtype[Any]) -> bool:
    """numpy's own booleans, integers and real floats, which every binding carries."""
    return dtype.kind in "biuf" and not is_narrow(dtype)
