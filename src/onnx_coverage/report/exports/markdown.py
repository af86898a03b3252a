"""Markdown for a pull request or a job summary, so it stays short whatever the size of the run."""

import re
from collections.abc import Iterable, Sequence

from ...text import count, one_line, shorten
from ..model import Report
from ..summary import (
    RATE_HEADER,
    breakdown_rows,
    by_suite,
    causes,
    derived_suites,
    headline_cases,
    measured,
    rate_rows,
    rated_cases,
    survived_crashes,
)

_CAUSES = 15


def _plain(value: object) -> str:
    """Text that Markdown leaves alone. An underscore inside a word needs no escape."""
    text = re.sub(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(str(value)))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(_plain, row))} |" for row in (header, ["---"] * len(header), *rows))


def render(report: Report) -> str:
    columns = report.columns
    parts = ["## ONNX coverage", _plain(measured(report)), *map(_plain, survived_crashes(columns))]
    if rated := rated_cases(report):
        parts.append(_table([*RATE_HEADER, "Results"], rate_rows(rated, columns)))
    for suite, cases in derived_suites(report).items():
        parts += [f"### {_plain(suite.title)}", _table([*RATE_HEADER, "Results"], rate_rows(cases, columns))]
    if len(suites := by_suite(rated_cases(report))) > 1:
        header = ["Suite", "Tests", *(column.title for column in columns)]
        parts += ["### By suite", _table(header, breakdown_rows(suites, columns))]
    for column in columns:
        if found := causes(headline_cases(report), column):
            listed = [
                (len(cause.cases), cause.status, cause.text, shorten(", ".join(c.name for c in cause.cases[:3]), 200))
                for cause in found[:_CAUSES]
            ]
            parts += [
                f"### Why cases fail: {_plain(column.title)}",
                _table(["Cases", "Status", "Cause", "Such as"], listed),
            ]
            if len(found) > _CAUSES:
                parts.append(f"And {count(len(found) - _CAUSES, 'rarer cause')}.")
    return "\n\n".join(parts) + "\n"
