"""Earlier runs that can be compared with this one. Only the latest is kept whole, so memory does not grow with them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from ..report.model import Column, Report
from ..report.releases import release_of, without_version
from ..report.summary import Tally, headline_cases, tally

_SHARED = 0.5  # of their cases, which a new onnx changes, and a filter or a shard changes more


class Point(NamedTuple):
    tally: Tally
    version: str


class Run(NamedTuple):
    date: str
    points: dict[str, Point]  # by column label


class History(NamedTuple):
    runs: list[Run]  # the oldest first, and the current one last
    previous: Report | None  # with only the suites that the current one has too
    left_out: int


def _time(report: Report) -> datetime:
    time = datetime.fromisoformat(report.date) if report.date else datetime.min
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _is_same_scenario(first: Column, second: Column) -> bool:
    """A label may have been given to another runtime since. A column without versions was only implied."""
    specs = {without_version(column.spec).partition(",")[0] for column in (first, second) if column.versions}
    return first.kind == second.kind and len(specs) < 2


def _run(report: Report, current: Report, suites: set[str]) -> Run:
    cases, now = [case for case in report.cases if case.suite in suites], {c.label: c for c in current.columns}
    columns = [c for c in report.columns if c.label in now and _is_same_scenario(c, now[c.label])]
    return Run(report.date[:10] or "undated", {c.label: Point(tally(cases, c.label), release_of(c)) for c in columns})


def history_of(current: Report, earlier: Iterable[Report]) -> History:
    """A run counts if it is not later, and has the suites behind the current rates with mostly the same cases."""
    ids = {case.id for case in headline_cases(current)}
    suites = {suite for suite, _ in ids}
    runs, previous, left_out = [], None, 0
    for report in earlier:
        if report == current:
            continue
        own = {case.id for case in report.cases if case.suite in suites}
        is_alike = {suite for suite, _ in own} == suites and len(own & ids) >= _SHARED * max(len(own), len(ids))
        if not is_alike or (current.date and _time(report) > _time(current)):
            left_out += 1
            continue
        runs.append((_time(report), _run(report, current, suites)))
        if previous is None or _time(report) >= _time(previous):
            previous = report
    if previous:
        measured = {case.suite for case in current.cases}
        previous = replace(previous, cases=[case for case in previous.cases if case.suite in measured])
    ordered = [run for _, run in sorted(runs, key=lambda timed: timed[0])]
    return History([*ordered, _run(current, current, suites)], previous, left_out)
