"""Each format is a module here with `render(report) -> str`."""

from importlib import import_module
from pathlib import Path

from ...errors import UsageError
from ..model import Column, Report

FORMATS = ("junit", "markdown", "csv", "scoreboard", "badge")


def export(report: Report, format: str, column: str | None = None) -> bytes:
    """`column` keeps only the column with that label."""
    if column is not None:
        report = report.only([column])
    text: str = import_module(f"{__name__}.{format}").render(report)
    return text.encode()


def export_files(report: Report, format: str, column: str | None, output: str) -> dict[Path, bytes]:
    """What to write for the path that a user gave. A format of several files has `files(report, output)` for that."""
    module = import_module(f"{__name__}.{format}")
    if not hasattr(module, "files"):
        return {Path(output): export(report, format, column)}
    texts: dict[Path, str] = module.files(report if column is None else report.only([column]), output)
    return {path: text.encode() for path, text in texts.items()}


def headline_column(report: Report) -> Column:
    """For formats that hold one column: the first runtime."""
    if not report.columns:
        raise UsageError("the report has no results")
    return (report.runtimes or report.columns)[0]
