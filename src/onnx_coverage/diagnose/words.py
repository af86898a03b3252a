"""A diagnosis as text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..text import count, shorten
from .evidence import IDLE
from .findings import Answer, Culprit, Diagnosis, Node

_SHOWN = 6  # names or findings on one screen; the JSON has all


def lines(diagnosis: Diagnosis) -> Iterator[str]:
    inputs = shorten(", ".join(f"{name} {text}" for name, text in diagnosis.inputs.items()) or "none", 200)
    yield f"{diagnosis.model}: {count(diagnosis.nodes, 'node')}; inputs ({diagnosis.inputs_source}): {inputs}"
    if diagnosis.inputs_generated and len(diagnosis.data_sets) > 1:
        yield f"Sizes tried: {'; then '.join(diagnosis.data_sets)}"
    for answer in diagnosis.answers:
        yield ""
        where = f" on {answer.data_set}" if answer.data_set else ""
        yield f"{answer.runtime}{where}: {_headline(answer, diagnosis)}"
        for details in (_blockers(answer), _places(answer), _unchecked(answer), _advice(answer, diagnosis)):
            yield from (f"  {line}" for line in details)


def _share(share: float) -> str:
    return f"{share:.1e}" if share < 1e-3 else f"{100 * share:,.1f}%"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _largest(difference: float | None) -> str:
    return "" if difference is None else f"; largest difference {_share(difference)} of the output's size"


def _headline(answer: Answer, diagnosis: Diagnosis) -> str:
    result = answer.result
    wrong = "is wrong" if diagnosis.has_expected else "differs from the reference"
    match answer.verdict:
        case "agrees":
            return f"runs and agrees with {' and '.join(answer.compared_with)}{_largest(answer.difference)}"
        case "differs" if result.passed:
            others = " and ".join(dict.fromkeys(culprit.differs_from for culprit in answer.culprits))
            return f"runs, but differs from {others} in {count(len(answer.culprits), 'node')}"
        case "differs":
            return f"runs, but {wrong}: {result.reason}{_largest(answer.difference)}"
        case "optimizer":
            return f"{wrong if result.status == 'mismatch' else 'fails'} only with optimizations on: {result.reason}"
        case "cannot run":
            return f"cannot run it ({result.status}): {result.reason}"
        case "inconclusive":
            checked = f"{math.floor(1000 * answer.checked) / 10:g}% of its nodes were checked"
            return f"inconclusive: {_doubt(answer, diagnosis)}; {checked}"


def _doubt(answer: Answer, diagnosis: Diagnosis) -> str:
    if answer.rejection and diagnosis.inputs_generated:
        return "the model accepts only some sizes or values"
    if answer.rejection:
        return "the model itself rejects these inputs"
    if answer.result.status == "skipped":
        return f"it was not run: {answer.result.reason}"
    if answer.amplifies:
        nodes = "every node that was checked" if answer.unchecked else "every node"
        return f"{nodes} is right, but the whole model amplifies rounding"
    return f"it runs, but {answer.result.reason}" if answer.result.reason else "it runs"


def _blockers(answer: Answer) -> Iterator[str]:
    alike = defaultdict(list)
    for blocker in answer.blockers:
        alike[blocker.is_group, blocker.status, blocker.reason, blocker.remedy].append(blocker)
    for (is_group, status, reason, remedy), blockers in alike.items():
        kernels = [Node("", blocker.op, blocker.version, blocker.types).kernel for blocker in blockers]
        nodes = [name for blocker in blockers for name in blocker.nodes]
        yield _group(answer.group) if is_group else f"{', '.join(kernels)}, {count(len(nodes), 'node')}: {_some(nodes)}"
        yield f"    {status}: {reason}"
        yield f"    remedy: {remedy or 'none of those tried works'}"


def _group(nodes: list[Node]) -> str:
    listed = ", ".join(f"{node.name}: {node.kernel}" for node in nodes[-_SHOWN:])
    if len(nodes) > _SHOWN:
        listed = f"{len(nodes) - _SHOWN} earlier ones, then {listed}"
    return f"The smallest part of the model found to fail, {count(len(nodes), 'node')}: {listed}"


def _culprit(culprit: Culprit) -> Iterator[str]:
    yield f"{culprit.node.name}: {culprit.node.kernel}, confirmed as a one-node model"
    yield f"    {culprit.reason}{_largest(culprit.difference)}"
    if culprit.shared_with:
        yield f"    It agrees with {' and '.join(culprit.shared_with)}, so {culprit.differs_from} may be at fault."
    elif not culprit.differs_from.startswith("the "):
        yield f"    The reference has no result here; the expected values are those of {culprit.differs_from}."


def _places(answer: Answer) -> Iterator[str]:
    for culprit in answer.culprits[:_SHOWN]:
        yield from _culprit(culprit)
    if rest := answer.culprits[_SHOWN:]:
        yield f"Also: {', '.join(culprit.node.name for culprit in rest)}"
    if names := answer.optimizers:
        yield f"At fault: {', '.join(names)}. It works with the option disable={'+'.join(names)}"
    elif answer.level:
        yield f"At fault: the optimization level {answer.level!r}. It works with the levels below it."
    if answer.group and not any(blocker.is_group for blocker in answer.blockers):
        yield _group(answer.group)
    if rejection := answer.rejection:
        yield f"{rejection.node.name}: {rejection.node.kernel} rejects {rejection.inputs}"
        yield f"    {rejection.reason}"


def _unchecked(answer: Answer) -> Iterator[str]:
    reasons = Counter(unchecked.reason for unchecked in answer.unchecked)
    for reason, number in reasons.most_common(_SHOWN):
        names = [unchecked.node.name for unchecked in answer.unchecked if unchecked.reason == reason]
        yield f"Unchecked, {count(number, 'node')}: {_some(names)} ({reason})"
    if len(reasons) > _SHOWN:
        yield f"Unchecked for {count(len(reasons) - _SHOWN, 'other reason')}; --json lists them"
    if answer.not_taken:
        yield f"Not part of this answer: {count(answer.not_taken, 'node')} in branches that these inputs do not take."


def _advice(answer: Answer, diagnosis: Diagnosis) -> Iterator[str]:
    yield from answer.remarks
    if answer.amplifies:
        moved = (
            "changes their shapes, or which are finite,"
            if answer.rounding is None
            else f"moves them by {_share(answer.rounding)}"
        )
        differ = "differ" if answer.difference is None else f"differ by {_share(answer.difference)} of their size"
        yield f"The outputs {differ}, and rounding alone {moved} on the reference."
        yield "To settle it, compare the outputs by a measure of your task, or check a part of the model."
    elif answer.verdict == "agrees" and answer.rounding:
        yield f"The model amplifies rounding: that alone moves its outputs by {_share(answer.rounding)}."
    if answer.rejection:
        yield "To settle it, give sizes that the model accepts with --dim, or real inputs with --inputs."
    elif answer.result.status == "skipped":
        yield "To settle it, run the model through another binding, as a `command` runtime."
    elif answer.verdict == "inconclusive" and any(unchecked.reason == IDLE for unchecked in answer.unchecked):
        yield "To settle it, give inputs that bring values to every node, with --inputs."
    elif answer.verdict == "inconclusive" and (answer.unchecked or not answer.amplifies):
        yield "To settle it, name an independent runtime with --against, or give the right outputs with --expected."
    is_understood = answer.rejection or any(blocker.remedy for blocker in answer.blockers)
    if answer.result.status == "error" and diagnosis.inputs_generated and not is_understood:
        yield "The generated inputs may not suit this model: choose sizes with --dim, or give --inputs."
    if answer.written:
        yield f"Wrote {_some(answer.written)}"
