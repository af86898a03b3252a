"""The order in which `check` gathers its evidence."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..report.model import Result
from ..runner.calls import call
from . import places, whole
from .crew import Crew, Runner, oracle_tasks
from .decision import decide, is_failure, overall
from .evidence import EXPECTED, Evidence, Whole
from .findings import Answer, Diagnosis
from .nodes import NodePass


def inquire(crew: Crew) -> Diagnosis:
    """A runtime goes through the data sets until it fails on one."""
    diagnosis = crew.diagnosis
    answers: dict[Runner, list[Answer]] = {runner: [] for runner in crew.runners}
    for sample, name in enumerate(diagnosis.data_sets):
        is_named = sample > 0 if diagnosis.inputs_generated else len(diagnosis.data_sets) > 1
        earlier = {runner: found for runner, found in answers.items() if not any(map(is_failure, found))}
        for runner, answer in _DataSet(crew, sample, earlier, diagnosis.inputs_generated).answers().items():
            answers[runner].append(replace(answer, data_set=name if is_named else ""))
        crew.forget(sample)
    diagnosis.answers = [overall(found) for found in answers.values()]
    diagnosis.ok = diagnosis.exit_status == 0
    return diagnosis


class _DataSet:
    """`earlier` has the runtimes to ask, each with its answers so far."""

    def __init__(self, crew: Crew, sample: int, earlier: dict[Runner, list[Answer]], is_generated: bool) -> None:
        self._crew, self._sample, self._earlier, self._is_generated = crew, sample, earlier, is_generated
        self._inputs = crew.oracle(call(oracle_tasks.describe_inputs, crew.request, sample))
        self._ran = {runner: whole.run(crew, runner, sample) for runner in earlier}
        self._answers: dict[Runner, Answer] = {}

    def answers(self) -> dict[Runner, Answer]:
        for runner, ran in self._ran.items():
            if settled := self._without_a_trace(runner, ran):
                self._answers[runner] = settled
        # Where its nodes were right at the first sizes, the second need them tried only if the outputs disagree.
        self._trace([runner for runner in self._waiting() if not self._is_second_size(runner)])
        self._trace(self._waiting())
        return self._answers

    def _waiting(self) -> list[Runner]:
        return [runner for runner in self._ran if runner not in self._answers]

    def _has_run_before(self, runner: Runner) -> bool:
        return any(answer.result.passed for answer in self._earlier[runner])

    def _is_second_size(self, runner: Runner) -> bool:
        return self._is_generated and self._has_run_before(runner) and self._ran[runner].passed

    def _without_a_trace(self, runner: Runner, ran: Result) -> Answer | None:
        if ran.status == "skipped":
            return Answer(runner.label, "inconclusive", ran)
        if not ran.passed:
            return None
        if self._is_second_size(runner) and self._earlier[runner][0].amplifies:  # running is all that can be seen
            return self._earlier[runner][0]
        task = call(oracle_tasks.compare_with_case, self._crew.request, self._sample, runner.outputs(self._sample))
        settled = self._crew.oracle(task)
        if settled and settled.meets_expected:  # the expected outputs outrank the oracle
            return Answer(runner.label, "agrees", settled.result, 1.0, [EXPECTED], settled.difference)
        return None

    def _trace(self, tried: Sequence[Runner]) -> None:
        """Answer for those that are tried node by node, and for the others if their outputs agree."""
        crew, sample, waiting = self._crew, self._sample, self._waiting()
        if not waiting:
            return
        nodes = NodePass(crew, sample, tried, [runner for runner in tried if not self._ran[runner].passed]).run()
        not_taken = crew.oracle(call(oracle_tasks.count_not_taken, crew.request, sample))
        failed = []
        for runner in waiting:
            ran = self._ran[runner]
            outputs = whole.compare(crew, runner, sample) if ran.passed else Whole(ran)
            if runner not in tried and (not outputs.result.passed or outputs.amplifies):
                continue
            trials, has_run = nodes.trials[runner.label], self._has_run_before(runner)
            answer = decide(Evidence(runner.label, self._inputs, outputs, nodes.nodes, trials, has_run, runner.busy))
            self._answers[runner], answer.not_taken = answer, not_taken
            runner.busy |= {traced.key for traced in nodes.nodes if not traced.is_idle}
            if is_failure(answer) and not outputs.result.passed and not outputs.meets_reference:
                failed.append(runner)
        for runner in failed:
            self._investigate(runner, self._answers[runner])

    def _investigate(self, runner: Runner, answer: Answer) -> None:
        """For a runtime on which the whole model fails or differs."""
        if answer.verdict == "differs" and not answer.culprits:
            peers = whole.peers(self._crew, runner, self._sample)
            if peers:
                answer.remarks.append(f"It agrees with {' and '.join(peers)}, so what was expected may be at fault.")
        places.locate(self._crew, runner, self._sample, answer)
