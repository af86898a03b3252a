"""The parts as ordinary docutils nodes, for builders other than HTML. Text is never parsed as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence

from docutils import nodes

from ..report import summary
from ..report.faults import faults
from ..report.model import CaseReport, Column, Report
from ..report.support import opset_range
from ..text import count, one_line
from . import words
from .content import Content
from .history import Point
from .support_table import SupportTable


def render(kind: str, report: Report, content: Content, format: str) -> list[nodes.Node]:
    rendered = list(_PARTS[kind](report, content))
    if format == "latex":
        for text in [text for node in rendered for text in node.findall(nodes.Text)]:
            _allow_breaks(text)
    return rendered


def _allow_breaks(text: nodes.Text) -> None:
    """TeX breaks no line inside a name, so a long one would run out of its cell."""
    first, *rest = re.split(r"(?<=[_,])(?=\S)|(?<=[a-z])(?=[A-Z])", text.astext())
    pieces = (node for word in rest for node in (nodes.raw("", r"\allowbreak{}", format="latex"), nodes.Text(word)))
    text.parent.replace(text, [nodes.Text(first), *pieces])


def _paragraph(text: object) -> nodes.paragraph:
    return nodes.paragraph(text=one_line(str(text)))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> nodes.table:
    def row(cells: Sequence[object]) -> nodes.row:
        return nodes.row("", *(nodes.entry("", _paragraph(cell)) for cell in cells))

    columns = (nodes.colspec(colwidth=24) for _ in header)
    body = nodes.tbody("", *(list(map(row, rows)) or [row([""] * len(header))]))
    group = nodes.tgroup("", *columns, nodes.thead("", row(header)), body, cols=len(header))
    return nodes.table("", group, classes=["longtable", "colwidths-given"])


def _bullets(lines: Iterable[str]) -> nodes.bullet_list:
    return nodes.bullet_list("", *(nodes.list_item("", _paragraph(line)) for line in lines), bullet="*")


def _rates(cases: Sequence[CaseReport], columns: Sequence[Column]) -> nodes.table:
    return _table([*summary.RATE_HEADER, "Results"], summary.rate_rows(cases, columns))


def _breakdown(first: str, groups: dict[str, list[CaseReport]], columns: Sequence[Column]) -> nodes.table:
    return _table([first, "Tests", *(column.title for column in columns)], summary.breakdown_rows(groups, columns))


def _summary(report: Report, content: Content) -> Iterator[nodes.Node]:
    cases = summary.headline_cases(report)
    yield _rates(cases, report.columns)
    yield from map(_paragraph, summary.survived_crashes(report.columns))
    yield _paragraph(summary.measured(report))
    if len(suites := summary.by_suite(cases)) > 1:
        yield _breakdown("Suite", suites, report.columns)


def _titled_domains(cases: list[CaseReport]) -> dict[str, list[CaseReport]]:
    return {summary.domain_title(domain): group for domain, group in summary.by_domain(cases).items()}


def _domains(report: Report, content: Content) -> Iterator[nodes.Node]:
    yield _breakdown("Domain", _titled_domains(summary.headline_cases(report)), report.columns)


def _tables(report: Report, content: Content) -> Iterator[nodes.Node]:
    def cell(case: CaseReport, column: Column) -> str:
        result = case.results.get(column.label)
        status = "" if result and result.passed else summary.status_of(result)
        parts = [summary.verdict_text(result, column), status, words.remark(case, column, content.support)]
        return ": ".join(filter(None, dict.fromkeys(parts)))

    for title, cases in _titled_domains(summary.listed_cases(report)).items():
        yield nodes.rubric(text=one_line(title))
        rows = ([case.op, case.name, *(cell(case, column) for column in report.columns)] for case in cases)
        yield _table(["test op", "test name", *map(words.heading, report.columns)], rows)


def _causes(report: Report, content: Content) -> Iterator[nodes.Node]:
    for column in report.columns:
        found = summary.causes(summary.headline_cases(report), column)
        yield nodes.rubric(text=one_line(column.title))
        lines = [f"{count(len(cause.cases), 'case')}: {cause.text}" for cause in found]
        yield _bullets(lines) if lines else _paragraph("No case fails.")


def _scenarios(report: Report, content: Content) -> Iterator[nodes.Node]:
    yield _bullets(f"{title}: {meaning}" for title, meaning in words.scenario_meanings(report))


def _support(report: Report, content: Content) -> Iterator[nodes.Node]:
    yield from _matrix(report, content)
    limits = content.support.limits
    if limits.cases:
        yield nodes.rubric(text="Features")
        yield _paragraph(words.FEATURES)
        yield _rates(limits.cases, report.columns)
        rows = (
            [operator[1], column.title, opset_range(*opsets), limit]
            for operator in limits.operators
            for column in report.runtimes
            for opsets, found in limits.by_opsets(operator, column.label).items()
            for limit in found
        )
        yield _table(["Operator", "Runtime", "Opsets", "Limit"], rows)


def _matrix(report: Report, content: Content) -> Iterator[nodes.Node]:
    if not content.support.operators:
        yield _paragraph(words.NO_MATRIX)
        return

    def working(operator: tuple[str, str], label: str) -> str:
        found = content.support.working(operator, label)
        return "; ".join(f"opsets {opsets}: {', '.join(types)}" for opsets, types in found.items())

    yield _rates(content.support.cells, report.runtimes)
    rows = (
        [
            operator[1],
            column.title,
            working(operator, column.label) or content.support.otherwise(operator, column.label),
        ]
        for operator in content.support.operators
        for column in report.runtimes
    )
    yield _table(["Operator", "Runtime", "Opsets and types that work"], rows)
    table = SupportTable(content.support, report.runtimes)
    yield nodes.rubric(text="Operators that do not work in float32")
    counts = ([opset, *map(len, found)] for opset, found in table.failing_by_opset().items())
    yield _table(["Opset", *(lineage.newest.title for lineage in table.columns)], counts)
    for column in report.runtimes:
        if taken := words.newest_taken(column, content.support):
            yield _paragraph(f"{column.title} {taken}.")


def _history(report: Report, content: Content) -> Iterator[nodes.Node]:
    trend = content.trend(report)
    if trend is None:
        yield _paragraph(words.NO_HISTORY)
        return

    def said(point: Point | None) -> str:
        return f"{point.tally} {point.version}" if point else ""

    rows = ([date, *(said(points[run]) for _, points in trend.series)] for run, date in enumerate(trend.dates))
    yield _table(["Date", *(column.title for column in report.columns)], rows)
    for heading, lines, _ in trend.changes.sections():
        yield nodes.rubric(text=heading)
        yield _bullets(map(str, lines))


def _faults(report: Report, content: Content) -> Iterator[nodes.Node]:
    yield _paragraph(words.FAULTS)
    for column in report.runtimes:
        yield nodes.rubric(text=one_line(column.title))
        rows = ([f.op, f.cause, ", ".join(case.name for case in f.cases)] for f in faults(report.cases, column))
        yield _table(["Operator", "Cause", "Cases"], rows)


def _operators(report: Report, content: Content) -> Iterator[nodes.Node]:
    yield _paragraph(", ".join(operator.name for operator in content.operators))


_PARTS = {
    "summary": _summary,
    "domains": _domains,
    "tables": _tables,
    "causes": _causes,
    "scenarios": _scenarios,
    "support": _support,
    "faults": _faults,
    "history": _history,
    "operators": _operators,
}
