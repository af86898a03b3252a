"""Addresses, relative to one page, so that a site works under any path and from `file://`."""

from functools import lru_cache
from urllib.parse import urlencode

from sphinx.builders import Builder
from sphinx.util.osutil import relative_uri

from ..files import slug
from ..report.model import CaseReport
from .content import Operator

STATIC = "_static/onnx-coverage"


def is_html(builder: Builder) -> bool:
    """Whether the builder makes pages for a browser. EPUB runs no scripts, and JSON has no page to load them."""
    return builder.format == "html" and builder.name not in ("epub", "json", "pickle")


def case_anchor(case: CaseReport) -> str:
    """A user's folder may have the name of a built-in case."""
    return slug(f"{case.suite}-{case.name}" if case.folder else case.name)


class Links:
    def __init__(self, builder: Builder, page: str, has_operator_pages: bool) -> None:
        self._builder, self._page, self.has_operator_pages = builder, page, has_operator_pages
        self.operator = lru_cache(maxsize=None)(self._operator)

    def static(self, name: str) -> str:
        return relative_uri(self._builder.get_target_uri(self._page), f"{STATIC}/{name}")

    @staticmethod
    def here(anchor: str, **filters: object) -> str:
        """A part of this page, filtered."""
        return f"?{urlencode(filters)}#{anchor}"

    def _operator(self, domain: str, op: str) -> str:
        """Empty when there are no operator pages."""
        return self._builder.get_relative_uri(self._page, Operator(domain, op).page) if self.has_operator_pages else ""

    def case(self, case: CaseReport) -> str:
        page = self.operator(case.domain, case.op)
        return page and f"{page}#{case_anchor(case)}"

    def rows(self, tables: tuple[str, str] | None, **filters: str) -> str:
        """The case tables (a document and an anchor), filtered. Empty when the site has none."""
        if tables is None:
            return ""
        page = self._builder.get_relative_uri(self._page, tables[0]).partition("#")[0]
        return f"{page}?{urlencode({name: value for name, value in filters.items() if value})}#{tables[1]}"
