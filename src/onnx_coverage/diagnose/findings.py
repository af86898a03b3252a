"""What `check` asks and what it answers. Nothing here imports onnx."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from ..report.model import Result
from ..text import count, shorten

_SHOWN = 6  # names or findings on one screen; the JSON has all


class Request(Struct, frozen=True):
    model: str
    inputs: str
    dims: tuple[tuple[str, int], ...]
    scratch: str


class Node(Struct, frozen=True):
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
    status: str
    reason: str
    remedy: str = ""  # a rewrite that was tried, and ran


class Culprit(Struct):
    """A node that gives another result when it runs alone."""

    node: Node
    reason: str
    max_abs_error: float | None


class Unchecked(Struct):
    node: Node
    reason: str


class Answer(Struct):
    """`result` is that of the whole, untouched model."""

    runtime: str
    verdict: Literal["agrees", "cannot run", "differs", "optimizer", "skipped"]
    result: Result
    blockers: list[Blocker] = []
    culprits: list[Culprit] = []
    unchecked: list[Unchecked] = []
    optimizers: list[str] = []
    level: str = ""
    written: list[str] = []
    data_set: str = ""  # the first that fails, where there are several


class Diagnosis(Struct):
    """The answer of `check` for each runtime. `ok` when every one runs and agrees."""

    model: str
    nodes: int
    inputs: dict[str, str]
    inputs_source: str
    compared_with: str  # in words
    has_expected: bool  # whether the model came with its expected outputs
    inputs_generated: bool
    ok: bool = False
    answers: list[Answer] = []

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> Iterator[str]:
        inputs = ", ".join(f"{name} {text}" for name, text in self.inputs.items()) or "none"
        yield f"{self.model}: {count(self.nodes, 'node')}; inputs ({self.inputs_source}): {shorten(inputs, 200)}"
        for answer in self.answers:
            yield ""
            where = f" on {answer.data_set}" if answer.data_set else ""
            yield f"{answer.runtime}{where}: {self._headline(answer)}"
            yield from (f"  {line}" for line in _details(answer))
            if answer.result.status == "error" and self.inputs_generated:
                yield "  The generated inputs may not suit this model: choose sizes with --dim, or give --inputs."

    def _headline(self, answer: Answer) -> str:
        result = answer.result
        wrong = "is wrong" if self.has_expected else "differs from the reference"
        match answer.verdict:
            case "agrees" if result.max_abs_error is None:
                return f"runs; {result.reason}"
            case "agrees":
                aside = f", apart from {count(len(answer.unchecked), 'unchecked node')}" if answer.unchecked else ""
                return (
                    f"runs and agrees with {self.compared_with}{aside}; largest difference {result.max_abs_error:.2e}"
                )
            case "differs" if result.passed:
                return f"runs, but differs from the reference in {count(len(answer.culprits), 'node')}"
            case "differs":
                return f"runs, but {wrong}: {result.reason}"
            case "optimizer":
                return (
                    f"{wrong if result.status == 'mismatch' else 'fails'} only with optimizations on: {result.reason}"
                )
            case "skipped":
                return f"was not checked: {result.reason}"
            case _:
                return f"cannot run it ({result.status}): {result.reason}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _details(answer: Answer) -> Iterator[str]:
    alike = defaultdict(list)
    for blocker in answer.blockers:
        alike[blocker.status, blocker.reason, blocker.remedy].append(blocker)
    for (status, reason, remedy), blockers in alike.items():
        kernels = [Node("", blocker.op, blocker.version, blocker.types).kernel for blocker in blockers]
        nodes = [name for blocker in blockers for name in blocker.nodes]
        yield f"{', '.join(kernels)}, {count(len(nodes), 'node')}: {_some(nodes)}"
        yield f"    {status}: {reason}"
        yield f"    remedy: {remedy or 'none of those tried works'}"
    for culprit in answer.culprits[:_SHOWN]:
        yield f"{culprit.node.name}: {culprit.node.kernel}, confirmed as a one-node model"
        yield f"    {culprit.reason}"
    if rest := answer.culprits[_SHOWN:]:
        yield f"Also: {', '.join(culprit.node.name for culprit in rest)}"
    if answer.optimizers:
        names = answer.optimizers
        yield f"At fault: {', '.join(names)}. It works with the option disable={'+'.join(names)}"
    elif answer.level:
        yield f"At fault: the optimization level {answer.level!r}. It works with the levels below it."
    elif answer.verdict == "cannot run" and not answer.blockers:
        yield "No node fails when it runs alone."
    elif answer.verdict == "differs" and not answer.culprits:
        yield "No node differs when it runs alone: suspect rounding, the runtime's own rewrites, or what was expected."
    reasons = Counter(unchecked.reason for unchecked in answer.unchecked)
    for reason, number in reasons.most_common(_SHOWN):
        names = [unchecked.node.name for unchecked in answer.unchecked if unchecked.reason == reason]
        yield f"Unchecked, {count(number, 'node')}: {_some(names)} ({reason})"
    if len(reasons) > _SHOWN:
        yield f"Unchecked for {count(len(reasons) - _SHOWN, 'other reason')}; --json lists them"
    if answer.written:
        yield f"Wrote {_some(answer.written)}"
