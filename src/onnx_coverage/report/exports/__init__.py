"""Each format is a module here with `render(report) -> str`."""

from importlib import import_module

from ...errors import UsageError
from ..model import Column, Report

FORMATS = ("junit", "markdown", "csv", "scoreboard", "badge")


def export(report: Report, format: str, column: str | None = None) -> bytes:
    """`column` keeps only the column with that label."""
    if column is not None:
        report = report.only([column])
    text: str = import_module(f"{__name__}.{format}").render(report)
    return text.encode()


def headline_column(report: Report) -> Column:
    """For formats that hold one column: the first runtime."""
    if not report.columns:
        raise UsageError("the report has no results")
    return (report.runtimes or report.columns)[0]
