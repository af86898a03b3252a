"""The protocol between the execution scenario and an adapter. It imports neither onnx nor numpy."""

import re
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..report.model import Status

if TYPE_CHECKING:
    from .model import Model

# Takes the inputs by name, and returns the list of outputs.
LoadedModel = Callable[[dict[str, Any]], object]

NO_VERSION = "(version unknown)"

_READ = 20_000  # characters of a message
_HERE = Path(__file__).parent
_FRAME = re.compile(r"Traceback \(most|Stack trace:|\s+File \"|\s+\d+: |\s+at ")
_ANNOUNCES = re.compile(r":$|^[^:]*\b(error|fail(ed|ure))\b[^:]*$", re.IGNORECASE)
_DIAGNOSTIC = re.compile(r"\berror: ", re.IGNORECASE)
# A place in C++, with its function's signature.
_CPP_PLACE = re.compile(
    r"\S+\.(?:cc|h|cpp):\d+ (?:[^'\"\n]*?\)(?: const)?(?:::<lambda\(.*?\)>)*"
    r"(?: \[(?:with )?[\w ]+ = .*?\](?= |$))? )?",
    re.MULTILINE,
)
_DECLINES = re.compile(
    r"not (yet |currently )?(supported|implemented)|unsupported|unimplemented|(does ?n.t|not) support"
    r"|only (supports?|supported|implemented)|supports? only|is supported only"
    r"|(must be|to be|needs? to be|expect(ed)?|only if)\b.{0,20}\bconst(ant)?\b|must be a known|input is variable"
    r"|\b(is|are) not (a )?const(ant)?\b|\bonly\b.{0,60}\bsupported"
    r"|cannot handle|find an implementation|requires static",
    re.IGNORECASE,
)


class VerdictError(Exception):
    """Raised by an adapter that knows the status itself."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class ProgramDiedError(Exception):
    """A program that serves many cases died. It counts as the worker's own crash, so the case gets a second try."""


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
        return classify(error, gist_of(error))


def gist_of(error: Exception | str) -> str:
    """The informative part of a message: its first line and, where that only announces the cause, those after it."""
    text = _CPP_PLACE.sub("", str(error)[:_READ])
    lines = [line.strip() for line in text.splitlines() if line.strip() and not _FRAME.match(line)]
    if isinstance(error, KeyError) or (isinstance(error, Exception) and not lines):  # its text says too little
        return ": ".join([type(error).__name__, *lines[:1]])
    if not lines or not _ANNOUNCES.search(lines[0]):
        return "".join(lines[:1])
    causes = [line for line in lines[1:] if _DIAGNOSTIC.search(line)][:1] or lines[1:6]
    return " ".join([lines[0], *causes])


def package_versions(package: str) -> dict[str, str]:
    """Of an imported package: the one that it states, or else that of what installed it."""
    if version := getattr(sys.modules[package], "__version__", None):
        return {package: str(version)}
    from importlib import metadata  # slow to load, and rarely needed

    distributions = metadata.packages_distributions().get(package, [])
    return {name: metadata.version(name) for name in distributions} or {package: NO_VERSION}


def missing_api(error: Exception) -> str:
    """The reason to give, if one of our own adapters asked a runtime for something that its release lacks."""
    frames = traceback.extract_tb(error.__traceback__)
    place = Path(frames[-1].filename)
    is_ours = place.is_relative_to(_HERE) and place.parent.name != "backend"  # a user's Backend has no releases
    if is_ours and isinstance(error, AttributeError) and error.obj is not None:
        return f"this release's Python API lacks {error.name}"
    return ""


def classify(error: Exception, gist: str) -> tuple[Status, str]:
    if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
        return "skipped", f"a package is missing on this machine: {gist}"
    declined = isinstance(error, NotImplementedError) or _DECLINES.search(gist)
    status: Status = "unsupported" if declined else "error"
    return status, gist
