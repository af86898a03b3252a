"""The protocol between the execution scenario and an adapter. It imports neither onnx nor numpy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..report.model import Status

if TYPE_CHECKING:
    from .model import Model

# Takes the inputs by name, and returns the list of outputs.
LoadedModel = Callable[[dict[str, Any]], object]

_DECLINES = re.compile(
    r"not (yet |currently )?(supported|implemented)|unsupported|unimplemented|(does ?n.t|not) support"
    r"|only (supports?|supported|implemented)|supports? only|is supported only"
    r"|(must be|to be|needs? to be|expect(ed)?|only if)\b.{0,20}\bconst(ant)?\b|must be a known|input is variable",
    re.IGNORECASE,
)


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
    def load(self, model: "Model", fed: Sequence[str]) -> LoadedModel:
        """A function from the inputs named in `fed` to the list of outputs."""

    def message(self, error: Exception) -> str:
        """The full text of something that the runtime raised, without what varies between runs."""
        return str(error)

    def explain(self, error: Exception, model: "Model") -> tuple[Status, str]:
        """The status for something that the runtime raised, and its gist."""
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        return classify(error, lines[0] if lines else type(error).__name__)


def classify(error: Exception, gist: str) -> tuple[Status, str]:
    if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
        return "skipped", f"a package is missing on this machine: {gist}"
    declined = isinstance(error, NotImplementedError) or _DECLINES.search(gist)
    status: Status = "unsupported" if declined else "error"
    return status, gist
