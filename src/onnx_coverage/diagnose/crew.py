"""The worker processes of `check`: one for the oracle, and one for each runtime, since one can disturb another."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..errors import UsageError
from ..files import slug
from ..report.model import Result
from ..runner.calls import Call, Died, Unimported, call
from ..runner.workers import Workers
from ..runtimes.spec import RuntimeSpec
from . import optimizers
from .evidence import Errors, Request

if TYPE_CHECKING:
    from . import oracle_tasks as oracle_tasks
    from . import runtime_tasks as runtime_tasks
else:
    oracle_tasks = Unimported(f"{__package__}.oracle_tasks")
    runtime_tasks = Unimported(f"{__package__}.runtime_tasks")

R = TypeVar("R")


class Runner:
    """One runtime, and what has been learnt of it."""

    def __init__(self, workers: Workers, spec: RuntimeSpec, outputs: Path) -> None:
        self.spec, self.label = spec, spec.label
        self.plain = optimizers.unoptimized(spec) or spec  # for nodes alone, which optimizers would only rewrite
        self.node_outputs = outputs
        self.errors: Errors = {}
        self.busy: set[str] = set()  # the keys of the nodes that have had values to compute with
        self._pool, self._timeout = workers.new_pool(), workers.settings.timeout
        self._setup = call(runtime_tasks.start, spec)
        self._pool.start(self._setup)

    def outputs(self, sample: int) -> Path:
        """The file that holds what it gave for a sample."""
        return self.node_outputs.with_suffix(f".{sample}")

    def ask(self, task: Call[R]) -> R | Died:
        return self._pool.call(task, self._timeout, self._setup)

    def result(self, task: Call[Result]) -> Result:
        reply = self.ask(task)
        return reply.result() if isinstance(reply, Died) else reply


class Crew:
    """`runners` get answers, and the rest of `everyone` only give opinions. `target` receives the culprits."""

    def __init__(self, workers: Workers, request: Request, answered: int, target: Path | None) -> None:
        self.workers, self.request, self._target = workers, request, target
        specs = workers.settings.runtimes
        workers.install_releases()
        self.everyone = [Runner(workers, spec, request.file(f"outputs-{n}")) for n, spec in enumerate(specs)]
        self.runners = self.everyone[:answered]
        self.diagnosis = self.oracle(call(oracle_tasks.describe, request))
        for runner in self.everyone:  # one that cannot start stops `check` now
            runner.ask(call(runtime_tasks.start, runner.spec))

    def oracle(self, task: Call[R]) -> R:
        answer = self.workers.pool.call(task, self.workers.internal_timeout)
        if isinstance(answer, Died):
            raise UsageError(f"cannot go through the model: {answer.reason}")
        return answer

    def forget(self, sample: int) -> None:
        self.oracle(call(oracle_tasks.forget, self.request, sample))
        for runner in self.everyone:
            runner.outputs(sample).unlink(missing_ok=True)

    def folder(self, runner: Runner, what: str) -> Path | None:
        """Where to write a finding as a case, if the user asked for that."""
        return self._target / slug(f"{runner.label}_{what}") if self._target else None
