"""Reports and diffs as lines of text."""

from collections.abc import Iterable, Iterator, Sequence

from ..report.diff import Diff
from ..report.model import CaseReport, Column, Report
from ..report.summary import (
    RATE_HEADER,
    breakdown_rows,
    by_suite,
    causes,
    derived_suites,
    headline_cases,
    rate_rows,
    rated_cases,
    survived_crashes,
    versions,
)
from ..text import count, one_line, shorten

_EVERY_FAILURE = 15  # up to this many in a column are listed one by one
_CAUSES = 5
_UNALARMING = 20  # lines under a heading that is no regression


def show(lines: Iterable[str]) -> None:
    print("\n".join(map(one_line, lines)))


def table(rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> list[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.rjust if index in right else str.ljust for index in range(len(widths))]
    return ["  ".join(pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)).rstrip() for row in cells]


def summary_lines(report: Report) -> Iterator[str]:
    shard = f", {report.shard}" if report.shard else ""
    yield f"{count(len(report.cases), 'case')}{shard}; {versions(report.columns)}"
    derived = [(suite.title, cases) for suite, cases in derived_suites(report).items()]
    for heading, cases in [("Scenario", rated_cases(report)), *derived]:
        if cases:
            yield ""
            yield from table([[heading, *RATE_HEADER[1:], ""], *rate_rows(cases, report.columns)], right=(1, 2, 3))
    if crashes := survived_crashes(report.columns):
        yield from ("", *crashes)
    if len(suites := by_suite(rated_cases(report))) > 1:
        header = ["Suite", "Tests", *(column.title for column in report.columns)]
        yield ""
        yield from table([header, *breakdown_rows(suites, report.columns)], right=range(1, len(header)))
    for column in report.columns:
        yield from _failures(headline_cases(report), column)


def _failures(cases: Sequence[CaseReport], column: Column) -> Iterator[str]:
    found = causes(cases, column)
    if not found:
        return
    yield from ("", f"Why cases fail: {column.title}")
    failing = [case for cause in found for case in cause.cases]
    if len(failing) <= _EVERY_FAILURE:
        for case in failing:
            result = case.results[column.label]
            yield f"  {case.name}: {result.status}: {result.reason}"
        return
    yield from (f"{len(cause.cases):7,}  {shorten(cause.text, 100)}" for cause in found[:_CAUSES])
    if rest := found[_CAUSES:]:
        yield f"{sum(len(cause.cases) for cause in rest):7,}  with {count(len(rest), 'other cause')}"


def diff_lines(changes: Diff, strict: bool) -> Iterator[str]:
    sections = changes.sections()
    for heading, lines, is_regression in sections:
        shown = lines if is_regression else lines[:_UNALARMING]
        yield f"{heading}: {len(lines):,}"
        yield from (f"  {line}" for line in shown)
        if len(shown) < len(lines):
            yield f"  … and {len(lines) - len(shown):,} more"
    if not changes.regressed:
        yield "No regressions." if sections else "No changes."
    if strict and changes.fixes:
        yield f"The baseline does not record {count(len(changes.fixes), 'fixed verdict')}; save it again."
