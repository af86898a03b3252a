"""What passes between the main process and the workers of `check`. Nothing here imports onnx."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..report.model import Result
from .findings import Node

REFERENCE = "the reference"
EXPECTED = "the expected outputs"
IDLE = "with these inputs it gets no values, or only NaN"

# For each right node of a runtime, by key: the most by which the ordinary values of each output differ.
Errors = dict[str, tuple[float, ...]]


class Given(Struct, frozen=True):
    """Values by name: a user's `.npz` file, or a dict that was handed over in a file of our own."""

    path: str
    is_dict: bool = False

    @property
    def name(self) -> str:
        return "the dict" if self.is_dict else Path(self.path).name


class Request(Struct, frozen=True):
    """Its paths are absolute."""

    model: str
    inputs: Given | None
    expected: Given | None
    dims: tuple[tuple[str, int], ...]
    scratch: str

    def file(self, name: str) -> Path:
        """One of the few files in which workers hand values to each other."""
        return Path(self.scratch, name)


class Traced(Struct, frozen=True):
    """A node that the trace has reached."""

    key: str  # identifies it within the model
    node: Node
    within: tuple[str, ...]  # the keys of the nodes whose subgraphs hold it
    counts: bool  # whether it reaches an output, other than through a loop, which is checked as a whole
    is_covered: bool  # whether it reaches an output whose expected value was given
    is_guessed: bool  # whether the model may never give it such inputs
    is_idle: bool = False  # whether it has nothing to compute, since it gets no values or only NaN
    abstention: str = ""  # why the oracle has no result for it
    is_rejected: bool = False  # whether that is because the oracle refuses its inputs


class Trial(Struct, frozen=True):
    """One node, run alone on one runtime."""

    outcome: Literal["right", "differs", "fails", "unchecked"]
    result: Result = Result("pass")
    difference: float | None = None  # of one that differs, as a share of its output's size
    against: str = REFERENCE  # what it was held against
    shared_with: tuple[str, ...] = ()
    errors: tuple[float, ...] = ()  # of one that is right; see `Errors`
    remedy: str = ""
    written: str = ""


class Whole(Struct, frozen=True):
    """The untouched model on one runtime. A `result` that passed has a reason if some output was not compared."""

    result: Result
    difference: float | None = None
    rounding: float | None = None
    amplifies: bool = False
    meets_expected: bool = False  # whether outputs were given, and it gives them
    meets_reference: bool = False  # set where it misses the given outputs
    remark: str = ""

    @property
    def is_confirmed(self) -> bool:
        """Whether each output was held against something independent, and agrees."""
        return self.result.passed and not self.result.reason and not self.amplifies


class Evidence(Struct):
    """All that is known of one runtime on one data set. A node that was not run alone has no trial."""

    runtime: str
    inputs: str  # their sizes, in words
    whole: Whole
    nodes: list[Traced] = []
    trials: dict[str, Trial] = {}
    has_run_before: bool = False  # whether it ran the model on an earlier data set
    busy_before: set[str] = set()  # the keys of the nodes that were not idle on one
