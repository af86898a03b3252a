"""The answer, as a pure function of the evidence."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from .evidence import EXPECTED, IDLE, REFERENCE, Evidence, Traced, Trial
from .findings import Answer, Blocker, Culprit, Rejection, Unchecked

Finding = tuple[Traced, Trial]


def decide(evidence: Evidence) -> Answer:
    whole = evidence.whole
    answer = Answer(evidence.runtime, "inconclusive", whole.result, remarks=[whole.remark] if whole.remark else [])
    answer.difference, answer.rounding = whole.difference, whole.rounding
    _add_coverage(answer, evidence)
    if whole.result.status == "skipped":
        return answer
    differing = _innermost(evidence, "differs")
    answer.culprits = [
        Culprit(t.node, r.result.reason, r.result.max_abs_error, r.difference, r.against, list(r.shared_with))
        for t, r in differing
    ]
    blocking: list[Finding] = []
    if whole.result.status not in ("pass", "mismatch"):
        answer.rejection, blocking = _split_failures(evidence)
        answer.blockers = _grouped(blocking)
        if blocking or not answer.rejection:
            answer.verdict, answer.rejection = "cannot run", None
    elif differing or not whole.result.passed:
        answer.verdict = "differs"
    elif whole.is_confirmed and not answer.unchecked:
        answer.verdict = "agrees"
    else:
        answer.amplifies = whole.amplifies
        refused = [traced for traced in evidence.nodes if traced.is_rejected and traced.counts]
        if refused and evidence.has_run_before:  # the oracle took other inputs there, so the runtime is only lenient
            answer.rejection = Rejection(refused[0].node, evidence.inputs, refused[0].abstention)
    answer.written = [trial.written for _, trial in (*blocking, *differing) if trial.written]
    return answer


def _add_coverage(answer: Answer, evidence: Evidence) -> None:
    """Say which of the nodes that reach an output were held against something independent, and against what."""
    counted = [traced for traced in evidence.nodes if traced.counts]
    witnesses = [EXPECTED] if evidence.whole.meets_expected else []
    checked = 0
    for traced in counted:
        trial = evidence.trials.get(traced.key)
        witness = _witness(evidence, traced, trial)
        if witness == REFERENCE and traced.is_idle and traced.key not in evidence.busy_before:
            answer.unchecked.append(Unchecked(traced.node, IDLE))
        elif witness:
            checked += 1
            witnesses.append(witness)
        elif traced.abstention and not (trial and trial.outcome == "fails"):
            answer.unchecked.append(Unchecked(traced.node, traced.abstention))
        elif trial and (trial.outcome != "fails" or evidence.whole.result.passed):
            answer.unchecked.append(Unchecked(traced.node, f"the runtime does not run it alone: {trial.result.reason}"))
    answer.checked = checked / len(counted) if counted else float(evidence.whole.is_confirmed)
    answer.compared_with = list(dict.fromkeys(witnesses)) or [REFERENCE]


def _witness(evidence: Evidence, traced: Traced, trial: Trial | None) -> str:
    """What a node was held against: itself, or else through the outputs that it reaches. Empty for nothing."""
    if traced.is_covered and evidence.whole.meets_expected:
        return EXPECTED
    if trial and trial.outcome in ("right", "differs"):
        return trial.against
    return REFERENCE if evidence.whole.is_confirmed and not traced.abstention else ""


def _innermost(evidence: Evidence, outcome: str) -> list[Finding]:
    """The nodes with an outcome, but for those that a node inside them explains, or the expected outputs acquit."""
    found = [
        (traced, trial)
        for traced in evidence.nodes
        if (trial := evidence.trials.get(traced.key)) and trial.outcome == outcome
        if not (traced.is_covered and evidence.whole.meets_expected)
        if outcome == "fails" or not traced.is_guessed or trial.against == REFERENCE
    ]
    explained = {key for traced, _ in found for key in traced.within}
    return [(traced, trial) for traced, trial in found if traced.key not in explained]


def _split_failures(evidence: Evidence) -> tuple[Rejection | None, list[Finding]]:
    """The first node that the model itself gets wrong inputs for, and the failures that are the runtime's own."""
    rejection, blocking = None, []
    for traced, trial in _innermost(evidence, "fails"):
        is_lacking = trial.result.status == "unsupported" and not evidence.has_run_before
        if traced.is_rejected and not is_lacking:
            rejection = rejection or Rejection(traced.node, evidence.inputs, traced.abstention)
        elif is_lacking or not rejection:
            blocking.append((traced, trial))
    return rejection, blocking


def failure_kind(traced: Traced, trial: Trial) -> tuple[object, ...]:
    """What nodes that cannot run share, if they are to be listed together."""
    return replace(traced.node, name=""), trial.result.status, trial.result.reason.replace(traced.node.name, "…")


def _grouped(blocking: list[Finding]) -> list[Blocker]:
    groups = defaultdict(list)
    for finding in blocking:
        groups[failure_kind(*finding)].append(finding)
    blockers = []
    for group in groups.values():
        (first, trial), names = group[0], [traced.node.name for traced, _ in group]
        node, result = first.node, trial.result
        blockers.append(Blocker(node.op, node.version, node.types, names, result.status, result.reason, trial.remedy))
    return blockers


def is_failure(answer: Answer) -> bool:
    return answer.verdict not in ("agrees", "inconclusive")


def _is_only_idle(answer: Answer) -> bool:
    has_other_doubt = answer.rejection or answer.amplifies or answer.result.reason
    return answer.verdict == "inconclusive" and not has_other_doubt and {u.reason for u in answer.unchecked} == {IDLE}


def overall(answers: Sequence[Answer]) -> Answer:
    """One runtime's answer for all data sets: the first of the worst or, if all agree, the one that differs most."""
    # Whether an idle node had work on any data set is for the last answer to say.
    answers = [a for a in answers[:-1] if not _is_only_idle(a)] + [answers[-1]]
    doubts = [a for a in answers if is_failure(a)] or [a for a in answers if a.verdict == "inconclusive"]
    if not doubts:
        witnesses = list(dict.fromkeys(witness for answer in answers for witness in answer.compared_with))
        worst = max(answers, key=lambda answer: answer.difference or 0.0)
        return replace(worst, data_set="", compared_with=witnesses, not_taken=min(a.not_taken for a in answers))
    if doubts[0].rejection:  # nothing after that node had real inputs, so the share is that of the other sizes
        return replace(doubts[0], checked=max(answer.checked for answer in answers), unchecked=[])
    return doubts[0]
