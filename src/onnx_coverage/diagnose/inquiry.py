"""The questions that `check` puts to one runtime."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec.structs import replace

from ..files import slug
from ..report.model import Result
from ..runner.calls import Call, Died, Unimported, call
from ..runner.workers import Workers
from ..runtimes.spec import RuntimeSpec
from . import optimizers
from .findings import Answer, Blocker, Culprit, Diagnosis, Node, Request, Unchecked

if TYPE_CHECKING:
    from . import tasks
else:
    tasks = Unimported(f"{__package__}.tasks")

R = TypeVar("R")

_WRITTEN = 50
_DOING = "go through the model"


def describe(workers: Workers, request: Request) -> Diagnosis:
    """The diagnosis, without answers. It starts every runtime, so that one that cannot start stops `check` now."""
    setup = call(tasks.prepare, request, workers.settings.runtimes)
    return workers.call_or_raise(call(tasks.describe, request), _DOING, setup)


class Inquiry:
    """`number` tells the runtime from the others in this `check`. `target` is the folder that receives culprits."""

    def __init__(
        self, workers: Workers, request: Request, about: Diagnosis, spec: RuntimeSpec, number: int, target: Path | None
    ) -> None:
        self.workers, self.request, self.about = workers, request, about
        self.spec, self.number, self.target = spec, number, target
        self.setup = call(tasks.prepare, request, (spec,))
        self.unoptimized = optimizers.unoptimized(spec)
        self.compared = 0  # nodes that were compared with the oracle
        self.run = ""  # the key of the current pass

    def _call_or_raise(self, task: Call[R]) -> R:
        return self.workers.call_or_raise(task, _DOING, self.setup)

    def _call_runtime(self, task: Call[R]) -> R | Died:
        return self.workers.pool.call(task, self.workers.settings.timeout, self.setup)

    def answer(self) -> Answer:
        answers = []
        names = self._call_or_raise(call(tasks.data_set_names, self.request))
        for number, name in enumerate(names):
            self.run = f"{self.number}.{number}"
            answer = self._answer_for_data_set()
            if answer.verdict != "agrees":
                return replace(answer, data_set=name if len(names) > 1 else "")
            answers.append(answer)
        return max(answers, key=lambda answer: answer.result.max_abs_error or 0.0)

    def _run_whole(self, spec: RuntimeSpec) -> Result:
        return _as_result(self._call_runtime(call(tasks.run_whole, self.request, spec, self.run)))

    def _compare_whole(self, ran: Result) -> Result:
        """The verdict on the last whole run, where it has none yet for want of expected outputs."""
        if self.about.has_expected or not ran.passed:
            return ran
        return self._call_or_raise(call(tasks.compare_whole, self.request, self.run, bool(self.unoptimized)))

    def _judge_whole(self, spec: RuntimeSpec) -> Result:
        return self._compare_whole(self._run_whole(spec))

    def _answer_for_data_set(self) -> Answer:
        ran = self._run_whole(self.spec)
        answer = Answer(self.spec.label, "agrees", ran)
        if ran.status == "skipped":
            return replace(answer, verdict="skipped")
        if ran.passed and self.about.has_expected:  # the expected outputs outrank the oracle
            return answer
        findings = self._visit([f"{self.run}-{index}" for index in range(self.about.nodes)], answer.unchecked)
        answer.result = self._compare_whole(ran)
        differing = {key: result for key, result in findings.items() if _fault(result) == "differs"}
        if not answer.result.passed and self._blame_optimizer(answer, bool(differing)):
            return answer
        cannot_run = _fault(answer.result) == "fails"
        blocking = {key: result for key, result in findings.items() if cannot_run and _fault(result) == "fails"}
        answer.unchecked += [
            Unchecked(self._node(key), f"the runtime does not run it alone: {result.reason}")
            for key, result in findings.items()
            if key not in blocking and key not in differing
        ]
        if cannot_run:
            answer.verdict = "cannot run"
            self._write(answer, self._add_blockers(answer, blocking))
        elif differing or not answer.result.passed:
            answer.verdict = "differs"
            answer.culprits = [Culprit(self._node(k), r.reason, r.max_abs_error) for k, r in differing.items()]
            self._write(answer, list(differing))
        elif self.about.nodes and not self.compared:
            answer.result = Result("pass", reason="none of its nodes could be checked")
        return answer

    def _node(self, key: str) -> Node:
        return self._call_or_raise(call(tasks.describe_node, self.request, key))

    def _run_nodes(self, keys: list[str]) -> list[tuple[str, Result]]:
        """For each node: why the oracle has no values for it, if it has none, and the result of running it alone."""
        calls: list[Call[str | Result]] = []
        for key in keys:
            calls.append(call(tasks.compute_expected, self.request, key))
            calls.append(call(tasks.run_alone, self.request, self.unoptimized or self.spec, key))
        answers = self.workers.pool.map(calls, self.workers.settings.timeout, self.setup)
        by_index = dict(self.workers.progress.over(answers, len(calls), "checking nodes"))
        outcomes = []
        for index in range(0, len(calls), 2):
            why, ran = by_index[index], by_index[index + 1]
            assert not isinstance(why, Result) and not isinstance(ran, str)
            outcomes.append((f"the reference failed: {why.reason}" if isinstance(why, Died) else why, _as_result(ran)))
        return outcomes

    def _visit(self, keys: list[str], unchecked: list[Unchecked]) -> dict[str, Result]:
        """Run each node alone. Returns those that fail or differ, by key, and notes those without an oracle."""
        findings: dict[str, Result] = {}
        for key, (no_oracle, result) in zip(keys, self._run_nodes(keys), strict=True):
            if result.passed and not no_oracle:
                self.compared += 1
                continue
            inner_keys = self._call_or_raise(call(tasks.inner_keys, self.request, key))
            inner = self._visit(inner_keys, unchecked if no_oracle else [])
            findings |= inner
            if result.passed:
                unchecked.append(Unchecked(self._node(key), no_oracle))
            elif all(_fault(found) != _fault(result) for found in inner.values()):
                findings[key] = result  # no node inside it explains its fault
        return findings

    def _blame_optimizer(self, answer: Answer, nodes_differ: bool) -> bool:
        """If the model works only with optimizations off, make that the answer and return True."""
        if self.unoptimized is None:
            return False
        plain = self._judge_whole(self.unoptimized)
        if not self.about.has_expected and not nodes_differ and plain.status in ("pass", "mismatch"):
            self._call_or_raise(call(tasks.keep_as_baseline, self.request, self.run))
            plain = self._compare_whole(Result("pass"))
            if answer.result.status == "mismatch":
                answer.result = self._judge_whole(self.spec)
        if answer.result.passed or not plain.passed:
            return False
        answer.verdict = "optimizer"
        answer.optimizers, answer.level = optimizers.blame(self.spec, lambda spec: self._judge_whole(spec).passed)
        if self.target:
            folder = self.target / slug(f"{self.spec.label}_{'_'.join(answer.optimizers) or answer.level}")
            if self._call_or_raise(
                call(tasks.write_whole, self.request, self.unoptimized, self.run, folder.absolute())
            ):
                answer.written.append(str(folder))
        return True

    def _add_blockers(self, answer: Answer, failures: dict[str, Result]) -> list[str]:
        """Group the nodes that cannot run, and find each group a remedy. Returns a key for each group."""
        nodes = {key: self._node(key) for key in failures}
        groups = defaultdict(list)
        for key, result in failures.items():
            node = nodes[key]
            groups[replace(node, name=""), result.status, result.reason.replace(node.name, "…")].append(key)
        for (node, status, _), keys in groups.items():
            names, reason = [nodes[key].name for key in keys], failures[keys[0]].reason
            answer.blockers.append(
                Blocker(node.op, node.version, node.types, names, status, reason, self._remedy(keys[0]))
            )
        return [keys[0] for keys in groups.values()]

    def _remedy(self, key: str) -> str:
        spec = self.unoptimized or self.spec
        for number, words in enumerate(self._call_or_raise(call(tasks.remedy_names, self.request, key))):
            if self._call_runtime(call(tasks.try_remedy, self.request, spec, key, number)) is True:
                return f"runs {words}"
        return ""

    def _write(self, answer: Answer, keys: list[str]) -> None:
        if self.target is None:
            return
        for key in keys[:_WRITTEN]:
            folder = self.target / slug(f"{self.spec.label}_{key.partition('-')[2]}_{self._node(key).op}")
            if self._call_or_raise(call(tasks.write_step, self.request, key, folder.absolute())):
                answer.written.append(str(folder))


def _as_result(reply: Result | Died) -> Result:
    return reply.result() if isinstance(reply, Died) else reply


def _fault(result: Result) -> Literal["none", "unknown", "differs", "fails"]:
    match result.status:
        case "pass":
            return "none"
        case "skipped":
            return "unknown"
        case "mismatch":
            return "differs"
        case _:
            return "fails"
