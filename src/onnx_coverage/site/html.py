"""Renders the parts as HTML directly: docutils nodes for thousands of rows would take most of a build."""

import zlib
from functools import partial
from typing import Any

import jinja2
from markupsafe import escape

from ..report import summary, support
from ..report.model import STATUSES, CaseReport, Column, Report
from ..text import count, printable
from . import grid, trend, words
from .content import Content, Operator
from .links import Links, case_anchor


def _cause_id(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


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
            chart=trend,
            content=content,
            count=count,
            limit_counts=self._limit_counts,
            matrix=support,
            pairs=lambda values: [(value, value) for value in values],
            titled=lambda columns: [(column.label, column.title) for column in columns],
            remark=partial(words.remark, support=content.support),
            grid=grid,
            summary=summary,
            words=words,
        )

    def _limit_counts(self, operator: tuple[str, str], label: str) -> list[tuple[int, int, int]]:
        found = self._content.support.limits.by_opsets(operator, label)
        return [(first, last, len(limits)) for (first, last), limits in found.items() if limits]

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
