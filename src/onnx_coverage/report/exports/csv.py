"""CSV with a row for each case, safe to open in a spreadsheet."""

import csv
import io

from ...text import one_line
from ..model import Report
from ..summary import status_of


def _inert(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render(report: Report) -> str:
    buffer = io.StringIO()
    # Quoting all text keeps it in one cell even where the spreadsheet splits on semicolons.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    header = ["name", "suite", "domain", "op"]
    for column in report.columns:
        figure = "max_abs_error" if column.is_runtime else "exact"
        header += [column.label, f"{column.label} {figure}", f"{column.label} reason"]
    writer.writerow(map(_inert, header))
    for case in report.cases:
        row: list[object] = [case.name, case.suite, case.domain, case.op]
        for column in report.columns:
            result = case.results.get(column.label)
            measured = result and (result.max_abs_error if column.is_runtime else result.exact)
            row += [status_of(result), measured, result and result.reason]
        writer.writerow(map(_inert, row))
    return buffer.getvalue()
