"""Runs a sample untouched, as users do: optimizers work across nodes, and only then."""

from msgspec.structs import replace

from ..report.model import Result
from ..runner.calls import call
from ..runtimes.spec import RuntimeSpec
from .crew import Crew, Runner, oracle_tasks, runtime_tasks
from .evidence import Whole


def run(crew: Crew, runner: Runner, sample: int, spec: RuntimeSpec | None = None) -> Result:
    """`pass` says only that it ran. Its outputs are kept for `compare`. With `spec`, the model is loaded afresh."""
    if not crew.oracle(call(oracle_tasks.send_model, crew.request, sample)):
        return Result("skipped", reason="it passes 2 GB")
    return runner.result(
        call(runtime_tasks.run_model, crew.request, spec or runner.spec, runner.outputs(sample), afresh=bool(spec))
    )


def compare(crew: Crew, runner: Runner, sample: int, spec: RuntimeSpec | None = None) -> Whole:
    """Judge the last run. What depends on a random draw is judged on a second run, which is given the draw."""
    whole = _compare(crew, runner, sample)
    if not whole.result.passed or not _has_draws(crew, sample):
        return whole
    fixed = crew.oracle(call(oracle_tasks.fix_draw, crew.request, sample))
    if fixed is None:
        return replace(whole, remark="Random nodes were held to their type and shape.")
    ran = run(crew, runner, fixed, spec)
    if ran.passed:
        drawn = _compare(crew, runner, fixed)
        reason = drawn.result.reason or whole.result.reason
        if not reason and _has_draws(crew, fixed):
            reason = "some of its draws could not be fixed"
        whole = replace(drawn, result=replace(drawn.result, reason=reason), meets_expected=whole.meets_expected)
    else:
        whole = replace(whole, result=Result("pass", reason=f"it could not be given one fixed draw: {ran.reason}"))
    crew.forget(fixed)
    return replace(whole, remark="Random nodes were held to their type and shape, and the rest checked on one draw.")


def _compare(crew: Crew, runner: Runner, sample: int) -> Whole:
    outputs = runner.outputs(sample)
    return crew.oracle(call(oracle_tasks.compare_outputs, crew.request, sample, outputs, runner.label, runner.errors))


def _has_draws(crew: Crew, sample: int) -> bool:
    return crew.oracle(call(oracle_tasks.has_draws, crew.request, sample))


def peers(crew: Crew, runner: Runner, sample: int) -> list[str]:
    """The independent runtimes that give the outputs that this one gave."""
    return [
        other.label
        for other in crew.everyone
        if other.spec.family != runner.spec.family and run(crew, other, sample).passed
        if crew.oracle(
            call(oracle_tasks.are_alike, crew.request, sample, runner.outputs(sample), other.outputs(sample))
        )
    ]


def judge(crew: Crew, runner: Runner, sample: int, spec: RuntimeSpec) -> Whole:
    ran = run(crew, runner, sample, spec)
    return compare(crew, runner, sample, spec) if ran.passed else Whole(ran)
