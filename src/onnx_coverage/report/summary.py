"""Pass rates, and failures grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..text import count
from .model import DEFAULT_DOMAIN, STATUSES, CaseReport, Column, Report, Result, Suite

K = TypeVar("K")
T = TypeVar("T")

NOT_MEASURED = "not measured"
UNKNOWN = "unknown"
RATE_HEADER = ("Scenario", "Passed", "Total", "Pass rate")


class Tally(NamedTuple):
    """One column over some cases. No case leaves `total`, not even one that was not measured."""

    counts: dict[str, int]
    total: int
    exact: int

    @property
    def passed(self) -> int:
        return self.counts.get("pass", 0)

    @property
    def percent(self) -> float:
        return 100 * self.passed / self.total if self.total else 0.0

    @property
    def rate(self) -> str:
        """Rounding never shows 100.0% for less than all."""
        return f"{self.percent if self.passed == self.total else min(self.percent, 99.9):.1f}%"

    def __str__(self) -> str:
        return f"{self.passed} ({self.rate})"


class Cause(NamedTuple):
    column: Column
    status: str
    text: str
    cases: list[CaseReport]


def status_of(result: Result | None) -> str:
    return result.status if result else NOT_MEASURED


def shown_status(case: CaseReport, label: str) -> str:
    """A derived case that could not be made is unknown, which says nothing against the runtime."""
    status = status_of(case.results.get(label))
    return UNKNOWN if status == "invalid" and case.is_derived else status


def tally(cases: Sequence[CaseReport], label: str) -> Tally:
    results = [case.results.get(label) for case in cases]
    counts = Counter(shown_status(case, label) for case in cases)
    ordered = {status: counts[status] for status in (*STATUSES, UNKNOWN, NOT_MEASURED) if counts[status]}
    return Tally(ordered, len(cases), sum(1 for result in results if result and result.exact))


def rated_cases(report: Report) -> list[CaseReport]:
    """The cases behind the pass rates: all but those of derived suites."""
    names = {suite.name for suite in report.suites if suite.counts_in_rates}
    return [case for case in report.cases if case.suite in names]


def derived_suites(report: Report) -> dict[Suite, list[CaseReport]]:
    """The suites that have a summary of their own, with their cases."""
    cases = by_suite(report.cases)
    return {suite: cases[suite.name] for suite in report.suites if not suite.counts_in_rates and suite.name in cases}


def headline_cases(report: Report) -> list[CaseReport]:
    """The cases behind a single figure, such as a badge's: the first derived suite's when there are no others."""
    return rated_cases(report) or next(iter(derived_suites(report).values()), [])


def listed_cases(report: Report) -> list[CaseReport]:
    """The cases that the tables list: those of the headline, and of the derived suites that ask for it."""
    names = {case.suite for case in headline_cases(report)} | {suite.name for suite in report.suites if suite.in_tables}
    return [case for case in report.cases if case.suite in names]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_suite(cases: Iterable[CaseReport]) -> dict[str, list[CaseReport]]:
    return grouped(cases, lambda case: case.suite)


def by_domain(cases: Iterable[CaseReport]) -> dict[str, list[CaseReport]]:
    groups = grouped(cases, lambda case: case.domain)
    return dict(sorted(groups.items(), key=lambda item: (item[0] != DEFAULT_DOMAIN, item[0])))


def domain_title(domain: str) -> str:
    return f"{domain} (default)" if domain == DEFAULT_DOMAIN else domain


def rate_rows(cases: Sequence[CaseReport], columns: Iterable[Column]) -> list[list[object]]:
    """Rows under `RATE_HEADER`, with one more cell for what the rate leaves out."""
    rows: list[list[object]] = []
    for column in columns:
        counted = tally(cases, column.label)
        rest = [] if column.is_runtime else [f"{counted.exact} exact"]
        rest += [f"{number} {status}" for status, number in counted.counts.items() if status != "pass"]
        rows.append([column.title, counted.passed, counted.total, counted.rate, ", ".join(rest)])
    return rows


def breakdown_rows(groups: Mapping[str, Sequence[CaseReport]], columns: Sequence[Column]) -> list[list[object]]:
    return [[name, len(cases), *(tally(cases, c.label) for c in columns)] for name, cases in groups.items()]


def cause_of(case: CaseReport, column: Column) -> str:
    """What a failure shares with others; empty for what is no failure."""
    result = case.results.get(column.label)
    if result is None or result.passed or shown_status(case, column.label) == UNKNOWN:
        return ""
    if column.is_runtime and result.status == "mismatch":
        return f"{case.op} gives {result.cause or 'wrong results'}"
    return result.cause or result.reason or result.status


def causes(cases: Sequence[CaseReport], column: Column) -> list[Cause]:
    """A column's failures, the commonest cause first."""
    groups = grouped(cases, lambda case: cause_of(case, column))
    found = [
        Cause(column, group[0].results[column.label].status, text, group) for text, group in groups.items() if text
    ]
    return sorted(found, key=lambda cause: (-len(cause.cases), cause.text))


def survived_crashes(columns: Iterable[Column]) -> list[str]:
    """A sentence for each column that had any."""
    return [
        f"{column.title} crashed {count(column.survived_crashes, 'time')} on a case that then ran in a fresh process."
        for column in columns
        if column.survived_crashes
    ]


def versions(columns: Iterable[Column]) -> str:
    found = (f"{package} {version}" for column in columns for package, version in column.versions.items())
    return ", ".join(dict.fromkeys(found))


def measured(report: Report) -> str:
    """The day, not the time: rebuilding a project whose runtime is never cached must give the same page."""
    parts = [f"Measured on {report.date[:10] or 'an unknown date'}"]
    if packages := versions(report.columns):
        parts.append(f"with {packages}")
    if report.platform:
        parts.append(f"({report.platform})")
    shard = f" This is only shard {report.shard.index} of {report.shard.count}." if report.shard else ""
    return f"{' '.join(parts)}.{shard}"


def verdict_text(result: Result | None, column: Column) -> str:
    """What a table cell says first."""
    if result is None:
        return NOT_MEASURED
    if result.status in ("crash", "timeout", "invalid"):
        return result.status
    if not column.is_runtime:
        words = {"pass": "yes" if result.exact else "yes (partial)", "mismatch": "wrong", "error": "no"}
        return words.get(result.status, result.status)
    if result.status not in ("pass", "mismatch"):
        return "n/a"
    if result.max_abs_error is not None:
        return f"{result.max_abs_error:.2e}"
    return "random" if result.passed else result.cause or "wrong"
