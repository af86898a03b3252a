"""Gives a failure of the whole model a place, where no node explains it: an optimizer, or a group of nodes."""

import math
import re
from collections.abc import Callable

from ..report.model import Result
from ..runner.calls import call
from ..runtimes.spec import RuntimeSpec
from . import optimizers, whole
from .crew import Crew, Runner, oracle_tasks
from .findings import Answer, Blocker

_PROBES = 150  # parts that are tried, at most
_SLOW_PROBES = 12  # the same, where each that fails takes the whole time-out
_VARYING = re.compile(r"\d+|(?<= )\[.*")  # messages number their nodes and list sizes, which change with the part


def same_failure(first: Result, second: Result) -> bool:
    if first.status != second.status:
        return False
    return first.status == "mismatch" or _VARYING.sub("", first.reason) == _VARYING.sub("", second.reason)


def shrink(names: list[str], still_fails: Callable[[list[str]], bool], probes: int) -> list[str]:
    """Drop ever shorter runs of nodes, from the end, for as long as the rest fails."""
    length = len(names)
    while len(names) > 1:
        length, before = math.ceil(min(length, len(names)) / 2), len(names)
        for start in reversed(range(0, len(names), length)):
            rest = names[:start] + names[start + length :]
            if rest and probes:
                probes -= 1
                names = rest if still_fails(rest) else names
        if length == 1 and len(names) == before:
            break
    return names


class Search:
    """Adds what it finds to the answer."""

    def __init__(self, crew: Crew, runner: Runner, sample: int, answer: Answer) -> None:
        self._crew, self._request, self._runner, self._sample, self._answer = crew, crew.request, runner, sample, answer
        self._part = sample  # the smallest that is known to fail

    def blame_optimizer(self) -> None:
        """If the model works only with optimizations off, make that the answer."""
        runner, answer = self._runner, self._answer
        if runner.plain == runner.spec or not self.works(runner.plain):
            return
        answer.verdict, answer.blockers = "optimizer", []
        answer.optimizers, answer.level = optimizers.blame(runner.spec, self.works)
        if answer.optimizers:
            self._write("_".join(answer.optimizers))

    def works(self, spec: RuntimeSpec) -> bool:
        return whole.judge(self._crew, self._runner, self._sample, spec).result.passed

    def find_group(self) -> None:
        answer, result = self._answer, self._answer.result
        nodes = self._crew.oracle(call(oracle_tasks.list_nodes, self._request, self._sample))
        names = shrink(list(nodes), self._still_fails, _SLOW_PROBES if result.status == "timeout" else _PROBES)
        group = [nodes[name] for name in names]
        if not group or (len(group) == 1 and any(group[0].name in blocker.nodes for blocker in answer.blockers)):
            return
        answer.group, last = group, group[-1]
        if answer.verdict == "cannot run":
            labels, remedy = [node.name for node in group], self._remedy()
            answer.blockers.insert(
                0, Blocker(last.op, last.version, last.types, labels, result.status, result.reason, remedy, True)
            )
        self._write(f"group_{last.op}")

    def _still_fails(self, names: list[str]) -> bool:
        part = self._crew.oracle(call(oracle_tasks.cut, self._request, self._part, names))
        result = whole.run(self._crew, self._runner, part, self._runner.spec)
        if result.passed and self._answer.result.status == "mismatch":
            result = whole.compare(self._crew, self._runner, part, self._runner.spec).result
        fails = same_failure(result, self._answer.result)
        if fails:
            part, self._part = self._part, part
        if part != self._sample:
            self._crew.forget(part)
        return fails

    def _remedy(self) -> str:
        fixed = self._crew.oracle(call(oracle_tasks.fix_sizes, self._request, self._part))
        return (
            "runs with fixed input sizes"
            if whole.run(self._crew, self._runner, fixed, self._runner.spec).passed
            else ""
        )

    def _write(self, what: str) -> None:
        folder = self._crew.folder(self._runner, what)
        if folder and self._crew.oracle(call(oracle_tasks.write_sample, self._request, self._part, folder.absolute())):
            self._answer.written.append(str(folder))


def locate(crew: Crew, runner: Runner, sample: int, answer: Answer) -> None:
    """For an answer whose whole model fails or differs."""
    search = Search(crew, runner, sample, answer)
    if answer.result.status != "timeout" and not answer.culprits and not answer.blockers and search.works(runner.spec):
        answer.remarks.append("It works when it is loaded afresh: the fault depends on earlier runs, or on chance.")
        return
    search.blame_optimizer()
    failures = (Result(blocker.status, reason=blocker.reason) for blocker in answer.blockers)
    if answer.optimizers or any(same_failure(failure, answer.result) for failure in failures):
        return
    if answer.verdict != "differs" or not answer.culprits:
        search.find_group()
