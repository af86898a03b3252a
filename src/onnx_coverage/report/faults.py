"""Wrong results and crashes, by operator and cause."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .model import CaseReport, Column, Report, Result
from .releases import lineages
from .summary import NOT_MEASURED, status_of

_FAULTS = ("mismatch", "crash")
_NOT_RUN = {"skipped", "invalid", "unsupported", NOT_MEASURED}


class Fault(NamedTuple):
    domain: str
    op: str
    status: str
    cause: str
    cases: list[CaseReport]  # the smallest first


def has_own_fault(result: Result | None) -> bool:
    """As opposed to a matrix case that is right at its own opset, and wrong at a later one."""
    return result is not None and result.status in _FAULTS


def _cause(result: Result) -> tuple[str, str] | None:
    if result.status == "mismatch":
        return result.status, result.cause or "wrong results"
    if result.status == "crash":
        return result.status, result.reason or "crash"
    for span in result.spans:
        if span.status in _FAULTS:
            return span.status, "wrong results at later opsets" if span.status == "mismatch" else span.reason
    return None


def unpassed(report: Report) -> set[tuple[str, str]]:
    """The cases that two or more runtimes ran, and none passes."""
    runtimes, found = lineages(report.runtimes), set()
    for case in report.cases:
        statuses = [{status_of(case.results.get(column.label)) for column in each.columns} for each in runtimes]
        ran = sum(not each <= _NOT_RUN for each in statuses)
        if ran > 1 and not any("pass" in each for each in statuses):
            found.add(case.id)
    return found


def faults(cases: Iterable[CaseReport], column: Column) -> list[Fault]:
    groups = defaultdict(list)
    for case in cases:
        result = case.results.get(column.label)
        if result and (cause := _cause(result)):
            groups[case.op, case.domain, *cause].append(case)
    return [
        Fault(domain, op, status, cause, sorted(found, key=lambda case: len(case.model)))
        for (op, domain, status, cause), found in sorted(groups.items())
    ]
