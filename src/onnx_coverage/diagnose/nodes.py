"""One pass over a sample's nodes, for all runtimes at once.

Each node gets the oracle's results for the nodes before it, so that an error can neither add up nor hide.
"""

import itertools
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..report.model import Result
from ..runner.calls import Died, call
from ..runner.progress import Progress
from .crew import Crew, Runner, oracle_tasks, runtime_tasks
from .decision import failure_kind
from .evidence import Traced, Trial

_WRITTEN = 50  # culprits of one runtime
_batch_numbers = itertools.count()


class NodePass:
    """`tried` run every node. The others run only those that the oracle or a tried runtime leaves in doubt.

    `blocked` could not run the whole model, so their failures get remedies and every branch is visited.
    """

    def __init__(self, crew: Crew, sample: int, tried: Sequence[Runner], blocked: Sequence[Runner]) -> None:
        self._crew, self._request, self._sample, self._tried, self._blocked = crew, crew.request, sample, tried, blocked
        self._batch = 0
        self._kinds: set[tuple[object, ...]] = set()  # of the failures that have had their remedy
        self._written = dict.fromkeys((runner.label for runner in tried), 0)
        self.nodes: list[Traced] = []
        self.trials: dict[str, dict[str, Trial]] = {runner.label: {} for runner in crew.everyone}

    def run(self) -> "NodePass":
        every_node, untaken = bool(self._tried), bool(self._blocked)
        start = call(oracle_tasks.start_trace, self._request, self._sample, every_node=every_node, untaken=untaken)
        total = self._crew.oracle(start)
        for _ in Progress().over(self._main_nodes(), total, "checking nodes"):
            pass
        return self

    def _main_nodes(self) -> Iterator[Traced]:
        while batch := self._crew.oracle(call(oracle_tasks.next_batch, self._request, every_node=bool(self._tried))):
            self._batch = next(_batch_numbers)
            for runner in self._tried:
                right = runner.ask(call(runtime_tasks.screen, self._request, runner.plain, self._batch))
                for index, errors in () if isinstance(right, Died) else right.items():
                    self._record(runner, batch[index], Trial("right", errors=errors))
            for index, traced in enumerate(batch):
                self.nodes.append(traced)
                self._try_alone(index, traced)
            yield from (traced for traced in batch if not traced.within)

    def _record(self, runner: Runner, traced: Traced, trial: Trial) -> None:
        self.trials[runner.label][traced.key] = trial
        if any(trial.errors):
            runner.errors[traced.key] = trial.errors

    def _try_alone(self, index: int, traced: Traced) -> None:
        untried = [runner for runner in self._tried if traced.key not in self.trials[runner.label]]
        runners = self._crew.everyone if traced.abstention else untried
        if not runners:
            return
        ran = {runner: self._run(runner, index, traced) for runner in runners}
        trials = self._weigh(index, ran)
        if any(trial.outcome == "differs" for trial in trials.values()) and len(ran) < len(self._crew.everyone):
            ran |= {runner: self._run(runner, index, traced) for runner in self._crew.everyone if runner not in ran}
            trials = self._weigh(index, ran)
        for runner in runners:
            failed = Trial("unchecked" if ran[runner].status == "skipped" else "fails", ran[runner])
            self._record(runner, traced, self._follow_up(runner, index, traced, trials.get(runner.label, failed)))

    def _run(self, runner: Runner, index: int, traced: Traced) -> Result:
        where = self._batch, index, runner.node_outputs
        return runner.result(
            call(runtime_tasks.run_alone, self._request, runner.plain, *where, is_guessed=traced.is_guessed)
        )

    def _weigh(self, index: int, ran: dict[Runner, Result]) -> dict[str, Trial]:
        outputs = {runner.label: (runner.spec.family, runner.node_outputs) for runner in ran if ran[runner].passed}
        labels = [runner.label for runner in self._crew.everyone]
        return self._crew.oracle(call(oracle_tasks.weigh, self._request, self._sample, index, outputs, labels))

    def _follow_up(self, runner: Runner, index: int, traced: Traced, trial: Trial) -> Trial:
        """Look for a remedy and write the node out, while its values are at hand."""
        if trial.outcome == "fails" and runner in self._blocked:
            kind = (runner.label, *failure_kind(traced, trial))
            if kind in self._kinds:
                return trial
            self._kinds.add(kind)
            trial = replace(trial, remedy=self._remedy(runner, index))
        elif trial.outcome != "differs" or runner not in self._tried:
            return trial
        folder = self._crew.folder(runner, f"{len(self.nodes) - 1}_{traced.node.op}")
        if not folder or self._written[runner.label] == _WRITTEN:
            return trial
        if not self._crew.oracle(call(oracle_tasks.write_step, self._request, index, folder.absolute())):
            return trial
        self._written[runner.label] += 1
        return replace(trial, written=str(folder))

    def _remedy(self, runner: Runner, index: int) -> str:
        listed = runner.ask(call(runtime_tasks.list_remedies, self._request, self._batch, index))
        for number, words in enumerate(() if isinstance(listed, Died) else listed):
            if (
                runner.ask(call(runtime_tasks.try_remedy, self._request, runner.plain, self._batch, index, number))
                is True
            ):
                return f"runs {words}"
        return ""
