"""Each format is a module here with `render(report) -> str`."""

from importlib import import_module

from msgspec.structs import replace

from ...errors import UsageError, unknown
from ..model import Column, Report

FORMATS = ("junit", "markdown", "csv", "scoreboard", "badge")


def export(report: Report, format: str, column: str | None = None) -> bytes:
    """`column` keeps only the column with that label."""
    if column is not None:
        report = only(report, [column])
    text: str = import_module(f"{__name__}.{format}").render(report)
    return text.encode()


def only(report: Report, labels: list[str]) -> Report:
    """The report with just these columns."""
    known = {column.label: column for column in report.columns}
    for label in labels:
        if label not in known:
            raise unknown("column", label, known)
    cases = [
        replace(case, results={label: case.results[label] for label in labels if label in case.results})
        for case in report.cases
    ]
    return replace(report, cases=cases, columns=[known[label] for label in labels])


def headline_column(report: Report) -> Column:
    """For formats that hold one column: the first runtime."""
    if not report.columns:
        raise UsageError("the report has no results")
    return (report.runtimes or report.columns)[0]
