"""Renders the parts as HTML directly: docutils nodes for thousands of rows would take most of a build."""

import zlib
from functools import partial
from typing import Any

import jinja2
from markupsafe import escape

from ..report import faults, glance, summary, support
from ..report.model import STATUSES, CaseReport, Column, Report, Result
from ..report.releases import lineages, release_of
from ..report.type_names import usual_name
from ..text import count, first_few, printable
from . import fault_scripts, grid, trend, words
from .content import Content, Operator
from .downloads import downloads
from .links import Links, case_anchor
from .support_table import SupportTable


def _cause_id(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _cause_texts(cases: list[CaseReport], columns: list[Column]) -> dict[str, str]:
    return {_cause_id(cause.text): cause.text for column in columns for cause in summary.causes(cases, column)}


def _severity(result: Result | None, column: Column) -> object:
    """What a cell sorts by. One without any comes last in both directions."""
    if result is None:
        return ""
    if not column.is_runtime:
        return {"pass": int(not result.exact), "mismatch": 3}.get(result.status, 2)
    if result.max_abs_error is None:
        return "Infinity" if result.status == "mismatch" else ""
    return result.max_abs_error


def _alike(case: CaseReport, columns: list[Column]) -> list[list[Column]]:
    """The columns, with those of one kind that say the same of a case together."""
    groups: dict[object, list[Column]] = {}
    for column in columns:
        groups.setdefault((column.is_runtime, case.results.get(column.label)), []).append(column)
    return list(groups.values())


def _fails_in(case: CaseReport, columns: list[Column]) -> bool:
    return any(summary.shown_status(case, column.label) != "pass" for column in columns)


class _SharedFacts:
    """A page's derived cases mostly say the same things. Each is written once, and cases.js puts them back."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}

    def numbers(self, html: str, name: str) -> str:
        facts = str(html).replace(str(escape(name)), "<name>").split("<dt>")[1:]
        return " ".join(str(self.known.setdefault(fact, len(self.known))) for fact in facts)


class Renderer:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        self._templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        self._templates.tests["fails_in"] = _fails_in
        self._templates.globals.update(
            STATUSES=STATUSES,
            alike=_alike,
            case_anchor=case_anchor,
            cause_id=_cause_id,
            cause_texts=_cause_texts,
            chart=trend,
            content=content,
            count=count,
            downloads=downloads,
            fault_scripts=fault_scripts,
            faults=faults,
            first_few=first_few,
            glance=glance,
            lineages=lineages,
            named_types=lambda types: [(name, usual_name(name)) for name in types],
            release_of=release_of,
            severity=_severity,
            SupportTable=SupportTable,
            usual_name=usual_name,
            matrix=support,
            pairs=lambda values: [(value, value) for value in values],
            titled=lambda columns: [(column.label, column.title) for column in columns],
            remark=partial(words.remark, support=content.support),
            grid=grid,
            summary=summary,
            words=words,
        )

    def _render(self, name: str, **values: object) -> str:
        return printable(self._templates.get_template(f"{name}.html").render(values))

    def part(self, kind: str, view: Report, links: Links, anchor: str, tables: tuple[str, str] | None) -> str:
        cases = summary.listed_cases(view) if kind == "tables" else summary.headline_cases(view)
        body = self._render(
            kind, report=view, cases=cases, links=links, anchor=anchor, rows=partial(links.rows, tables)
        )
        return f'<div class="oc oc-{kind}" id="{anchor}">\n{body}\n</div>\n'

    def operator_page(self, operator: Operator, links: Links) -> dict[str, Any]:
        """The context for the theme's page template."""
        cases = self._content.operators[operator]
        body = self._render(
            "operator", operator=operator, cases=cases, report=self._content.report, links=links, shared=_SharedFacts()
        )
        return {"title": escape(operator.name), "body": body, "onnx_coverage": True, "meta": {}}
