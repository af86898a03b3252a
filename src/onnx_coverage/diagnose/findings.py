"""What `check` answers. Nothing here imports onnx."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from ..report.model import Result, Status

Verdict = Literal["agrees", "cannot run", "differs", "optimizer", "inconclusive"]


class Node(Struct, frozen=True):
    """`types` are the element types that it takes, without any that had to be guessed."""

    name: str
    op: str
    version: int | None
    types: tuple[str, ...]

    @property
    def kernel(self) -> str:
        types = f" ({', '.join(self.types)})" if self.types else ""
        return f"{self.op} {self.version}{types}" if self.version else self.op + types


class Blocker(Struct):
    """Nodes of one operator, version and types that the runtime cannot run, for one reason."""

    op: str
    version: int | None
    types: tuple[str, ...]
    nodes: list[str]
    status: Status
    reason: str
    remedy: str = ""  # a rewrite that was tried, and ran
    is_group: bool = False  # whether `nodes` are the answer's `group`, of which `op` is the last


class Culprit(Struct):
    """A node that gives another result when it runs alone."""

    node: Node
    reason: str
    max_abs_error: float | None
    difference: float | None = None  # the largest, as a share of its output's size
    differs_from: str = "the reference"
    shared_with: list[str] = []  # the independent runtimes that give what this one gives


class Unchecked(Struct):
    node: Node
    reason: str


class Rejection(Struct):
    """A node at which the model itself does not accept its inputs."""

    node: Node
    inputs: str  # their sizes, in words
    reason: str


class Answer(Struct):
    """`result` is that of the whole, untouched model."""

    runtime: str
    verdict: Verdict
    result: Result
    checked: float = 0.0  # the share of the nodes that reach an output that were held against something independent
    compared_with: list[str] = []
    difference: float | None = None  # the largest in an output, as a share of that output's size
    rounding: float | None = None  # how far rounding alone moves the outputs, where that had to be measured
    amplifies: bool = False  # whether rounding moves them too far for a comparison to tell anything
    blockers: list[Blocker] = []
    culprits: list[Culprit] = []
    unchecked: list[Unchecked] = []
    group: list[Node] = []  # the fewest nodes found that fail together, where none does alone
    rejection: Rejection | None = None
    optimizers: list[str] = []
    level: str = ""
    not_taken: int = 0  # nodes in branches that these inputs do not take
    remarks: list[str] = []
    written: list[str] = []
    data_set: str = ""  # the one that the answer is about, where there are several and it does not agree


class Diagnosis(Struct):
    """The answer of `check` for each runtime. `ok` when every one runs and agrees."""

    model: str
    nodes: int
    inputs: dict[str, str]
    inputs_source: str
    compared_with: str  # in words
    has_expected: bool  # whether the model came with its expected outputs
    inputs_generated: bool
    data_sets: list[str] = []  # their names or, for generated inputs, their sizes
    ok: bool = False
    answers: list[Answer] = []

    @property
    def exit_status(self) -> int:
        """0 if all agree, 1 if any fails or differs, and otherwise 3."""
        verdicts = {answer.verdict for answer in self.answers} - {"agrees"}
        if not verdicts:
            return 0
        return 3 if verdicts == {"inconclusive"} else 1

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> Iterator[str]:
        from .words import lines  # it builds on this module

        return lines(self)
