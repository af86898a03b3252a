"""Will this model run, and if not, which node and why? This process never loads the model or a runtime."""

import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import UsageError
from ..files import slug
from ..report.model import Result
from ..runner.pool import Call, Died
from ..runner.session import Session
from ..settings import PathLike, RuntimeSpec, Settings
from . import optimizers
from .findings import Answer, Blocker, Culprit, Diagnosis, Node, Request, Unchecked

_WRITTEN = 50


def check(
    model: PathLike,
    runtimes: Sequence[str] | None = None,
    *,
    inputs: PathLike | Mapping[str, Any] | None = None,
    dims: Mapping[str, int] | None = None,
    write: PathLike | None = None,
    timeout: float | None = None,
    memory_limit: float | None = None,
) -> Diagnosis:
    """Run a model (a file, a case folder or a `ModelProto`) on each runtime, and find the nodes at fault.

    `inputs` is an `.npz` file or a dict of arrays. Without it, a folder's data sets are used, or inputs are
    generated, with `dims` for symbolic sizes. `write` is a folder that receives each culprit as a case.
    """
    # One worker: each node needs the results of those before it, and a big model is held only once.
    settings = Settings.create(runtimes=runtimes, timeout=timeout, memory_limit=memory_limit, jobs=1)
    for name, size in (dims or {}).items():
        if not isinstance(size, int) or size < 0:
            raise UsageError(f"the size of {name!r} must be a whole number, not {size!r}")
    with Session(settings) as session:
        if hasattr(model, "SerializeToString"):
            (session.scratch / "model.onnx").write_bytes(model.SerializeToString())
            model = session.scratch / "model.onnx"
        if isinstance(inputs, Mapping):
            (session.scratch / "inputs.pickle").write_bytes(pickle.dumps(dict(inputs)))
            inputs = None
        for path in filter(None, (model, inputs)):
            if not Path(path).exists():
                raise UsageError(f"{path} does not exist")
        given = str(Path(inputs).absolute()) if inputs else ""
        request = Request(str(Path(model).absolute()), given, tuple((dims or {}).items()), str(session.scratch))
        target = Path(write) if write else None
        diagnosis: Diagnosis = _Workers(session, request, settings.runtimes).need("describe")
        for number, spec in enumerate(settings.runtimes):
            if len(settings.runtimes) > 1:
                session.pool.close()  # loading one runtime can change how another computes
            diagnosis.answers.append(_Inquiry(session, request, diagnosis, spec, number, target).answer())
    diagnosis.ok = all(answer.verdict == "agrees" for answer in diagnosis.answers)
    return diagnosis


class _Workers:
    def __init__(self, session: Session, request: Request, specs: Sequence[RuntimeSpec]) -> None:
        self.session, self.request = session, request
        self.setup: Call = ("diagnose.tasks:prepare", (request, tuple(specs)))

    def call(self, task: str, *arguments: object) -> Call:
        return f"diagnose.tasks:{task}", (self.request, *arguments)

    def ask(self, task: str, *arguments: object) -> Any:
        """A task that runs the runtime, which may die."""
        answer = self.session.pool.call(self.call(task, *arguments), self.session.settings.timeout, self.setup)
        return answer.result() if isinstance(answer, Died) else answer

    def need(self, task: str, *arguments: object) -> Any:
        return self.session.need(self.call(task, *arguments), "go through the model", self.setup)

    def all(self, calls: list[Call]) -> list[Any]:
        answers = self.session.pool.map(calls, self.session.settings.timeout, self.setup)
        by_index = dict(self.session.progress.over(answers, len(calls), "checking nodes"))
        return [by_index[index] for index in range(len(calls))]


class _Inquiry(_Workers):
    """The questions put to one runtime."""

    def __init__(
        self, session: Session, request: Request, about: Diagnosis, spec: RuntimeSpec, number: int, target: Path | None
    ) -> None:
        super().__init__(session, request, [spec])
        self.spec, self.number, self.target, self.nodes = spec, number, target, about.nodes
        self.has_expected = about.compared_with != "the reference"
        self.plain = optimizers.unoptimized(spec)
        self.compared = 0  # nodes that were held against the reference
        self.run = ""  # the key of the current pass

    def answer(self) -> Answer:
        answers = []
        for number, name in enumerate(names := self.need("data_set_names")):
            self.run = f"{self.number}.{number}"
            answers.append(answer := self._answer())
            if answer.verdict != "agrees":
                return replace(answer, data_set=name if len(names) > 1 else "")
        return max(answers, key=lambda answer: answer.result.max_abs_error or 0.0)

    def _held(self, ran: Result) -> Result:
        if self.has_expected or not ran.passed:
            return ran
        held: Result = self.need("hold_whole", self.run, bool(self.plain))
        return held

    def _whole(self, spec: RuntimeSpec) -> Result:
        return self._held(self.ask("run_whole", spec, self.run))

    def _answer(self) -> Answer:
        ran: Result = self.ask("run_whole", self.spec, self.run)
        answer = Answer(self.spec.label, "agrees", ran)
        if ran.status == "skipped":
            return replace(answer, verdict="skipped")
        if ran.passed and self.has_expected:  # the expected outputs outrank the reference
            return answer
        findings = self._visit([f"{self.run}-{index}" for index in range(self.nodes)], answer.unchecked)
        answer.result = self._held(ran)
        differing = {key: result for key, result in findings.items() if _fault(result) == "differs"}
        if self.plain and not answer.result.passed and self._optimizer_at_fault(answer, self.plain, bool(differing)):
            return answer
        blocking = {
            key: result for key, result in findings.items() if _fault(result) == _fault(answer.result) == "fails"
        }
        answer.unchecked += [
            Unchecked(self._node(key), f"the runtime does not run it alone: {result.reason}")
            for key, result in findings.items()
            if key not in blocking and key not in differing
        ]
        if _fault(answer.result) == "fails":
            answer.verdict = "cannot run"
            self._write(answer, self._blockers(answer, blocking))
        elif differing or not answer.result.passed:
            answer.verdict = "differs"
            answer.culprits = [Culprit(self._node(k), r.reason, r.max_abs_error) for k, r in differing.items()]
            self._write(answer, list(differing))
        elif self.nodes and not self.compared:
            answer.result = Result("pass", reason="none of its nodes could be checked")
        return answer

    def _node(self, key: str) -> Node:
        node: Node = self.need("describe_node", key)
        return node

    def _visit(self, keys: list[str], unchecked: list[Unchecked]) -> dict[str, Result]:
        """Run each node alone. Returns those that fail or differ, by key, and notes those without an oracle."""
        spec = self.plain or self.spec
        replies = self.all(
            [call for key in keys for call in (self.call("consult", key), self.call("attempt", spec, key))]
        )
        findings: dict[str, Result] = {}
        for key, why, result in zip(keys, replies[::2], map(_as_result, replies[1::2]), strict=True):
            self.compared += result.passed and not why
            if why or not result.passed:
                inner = self._visit(self.need("inner_keys", key), unchecked if why else [])
                # The node is itself at fault unless one inside it fails in the same way.
                is_explained = any(_fault(found) == _fault(result) for found in inner.values())
                findings |= inner if result.passed or is_explained else inner | {key: result}
            if why and result.passed:
                reason = f"the reference failed: {why.reason}" if isinstance(why, Died) else why
                unchecked.append(Unchecked(self._node(key), reason))
        return findings

    def _optimizer_at_fault(self, answer: Answer, plain: RuntimeSpec, nodes_differ: bool) -> bool:
        unoptimized = self._whole(plain)
        if not self.has_expected and not nodes_differ and unoptimized.status in ("pass", "mismatch"):
            self.need("keep_as_baseline", self.run)
            unoptimized = self._held(Result("pass"))
            if answer.result.status == "mismatch":
                answer.result = self._whole(self.spec)
        if answer.result.passed or not unoptimized.passed:
            return False
        answer.verdict = "optimizer"
        answer.optimizers, answer.level = optimizers.blame(self.spec, lambda spec: self._whole(spec).passed)
        if self.target:
            folder = self.target / slug(f"{self.spec.label}_{'_'.join(answer.optimizers) or answer.level}")
            answer.written = [str(folder)] * self.need("write_whole", plain, self.run, folder.absolute())
        return True

    def _blockers(self, answer: Answer, failures: dict[str, Result]) -> list[str]:
        """Group the nodes that cannot run, and find each group a remedy. Returns a key for each group."""
        groups = defaultdict(list)
        for key, result in failures.items():
            node = self._node(key)
            groups[replace(node, name=""), result.status, result.reason.replace(node.name, "…")].append(
                (key, node.name)
            )
        for (node, status, _), members in groups.items():
            key = members[0][0]
            names = self.need("remedy_names", key)
            tries = enumerate(names)
            worked = (words for n, words in tries if self.ask("try_remedy", self.plain or self.spec, key, n) is True)
            remedy = next((f"runs {words}" for words in worked), "")
            nodes = [name for _, name in members]
            answer.blockers.append(
                Blocker(node.op, node.version, node.types, nodes, status, failures[key].reason, remedy)
            )
        return [members[0][0] for members in groups.values()]

    def _write(self, answer: Answer, keys: list[str]) -> None:
        for key in keys[:_WRITTEN] if self.target else ():
            assert self.target is not None
            folder = self.target / slug(f"{self.spec.label}_{key.partition('-')[2]}_{self._node(key).op}")
            if self.need("write_step", key, folder.absolute()):
                answer.written.append(str(folder))


def _as_result(reply: Result | Died) -> Result:
    return reply.result() if isinstance(reply, Died) else reply


def _fault(result: Result) -> str:
    return {"pass": "", "skipped": "unknown", "mismatch": "differs"}.get(result.status, "fails")
