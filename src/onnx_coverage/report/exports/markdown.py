"""Markdown for a pull request or a job summary, so it stays short whatever the size of the run."""

import re
from collections.abc import Iterable, Sequence

from ...text import count, one_line, shorten
from ..model import Report
from ..summary import by_suite, causes, matrix_cases, rated_cases, suite_cases, tally, versions

_CAUSES = 15


def _plain(value: object) -> str:
    """Text that Markdown leaves alone. An underscore inside a word needs no escape."""
    text = re.sub(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(str(value)))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(_plain, row))} |" for row in (header, ["---"] * len(header), *rows))


def render(report: Report) -> str:
    columns = report.columns
    parts = ["## ONNX coverage", _plain(f"Measured on {report.date[:10] or 'an unknown date'}: {versions(columns)}")]
    for heading, cases in (("", suite_cases(report)), ("### Support matrix", matrix_cases(report))):
        if cases:
            tallies = [(column, tally(cases, column.label)) for column in columns]
            rows = [(column.title, t.passed, t.total, t.rate, t.others) for column, t in tallies]
            parts += [heading, _table(["Scenario", "Passed", "Total", "Pass rate", "Other results"], rows)]
    if len(suites := by_suite(suite_cases(report))) > 1:
        by_row = [[name, len(group), *(tally(group, c.label) for c in columns)] for name, group in suites.items()]
        parts += ["### By suite", _table(["Suite", "Tests", *(column.title for column in columns)], by_row)]
    for column in columns:
        if found := causes(rated_cases(report), column):
            listed = [
                (len(cause.cases), cause.status, cause.text, shorten(", ".join(c.name for c in cause.cases[:3]), 200))
                for cause in found[:_CAUSES]
            ]
            parts += [f"### Why cases fail: {_plain(column.title)}", _table(["Cases", "Status", "Cause", "Such as"], listed)]
            if len(found) > _CAUSES:
                parts.append(f"And {count(len(found) - _CAUSES, 'rarer cause')}.")
    return "\n\n".join(filter(None, parts)) + "\n"
