"""The directives. Each leaves a placeholder that is filled when its page is written."""

import re
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from .content import RUNTIMES
from .domain import Part, domain_of

KINDS = ("summary", "domains", "tables", "causes", "scenarios", "support", "faults", "history", "operators")
_WHOLE_PAGE = {
    "summary": "Pass rates",
    "domains": "By domain",
    "tables": "Test cases",
    "causes": "Why cases fail",
    "history": "History",
    "scenarios": "What the scenarios mean",
}


class part(nodes.General, nodes.Element):
    """Not a raw node: Sphinx would feed its megabytes to the search index."""


def _visit_html(translator: Any, node: part) -> None:
    translator.body.append(node["html"])
    raise nodes.SkipNode


class PartDirective(SphinxDirective):
    """`onnx-coverage-<kind>`."""

    option_spec: ClassVar = {"columns": directives.unchanged_required, "runtimes-only": directives.flag}

    def placeholder(self, kind: str) -> part:
        docname = self.env.docname
        columns = tuple(filter(None, re.split(r"\s*,\s*", self.options.get("columns", "").strip())))
        if "runtimes-only" in self.options:
            columns = columns or RUNTIMES
        parts = domain_of(self.env).parts.setdefault(docname, [])
        # Unique across documents, since singlehtml puts them all on one page.
        earlier = sum(other.kind == kind for other in parts)
        anchor = nodes.make_id(f"oc-{docname}-{kind}-{earlier or ''}")
        parts.append(Part(kind, columns, anchor, []))
        node = part(kind=kind, columns=columns, anchor=anchor, docname=docname)
        self.set_source_info(node)
        return node

    def run(self) -> list[nodes.Node]:
        return [self.placeholder(self.name.rpartition("-")[2])]


class CoverageDirective(PartDirective):
    """`onnx-coverage`: the main parts, each under a heading."""

    def run(self) -> list[nodes.Node]:
        sections: list[nodes.Node] = []
        for kind, title in _WHOLE_PAGE.items():
            if kind == "history" and not self.config.onnx_coverage_history:
                continue
            section = nodes.section("", nodes.title(text=title), self.placeholder(kind))
            section["names"].append(nodes.fully_normalize_name(title))
            self.state.document.note_implicit_target(section, section)
            sections.append(section)
        return sections


def register(app: Sphinx) -> None:
    app.add_node(part, html=(_visit_html, None))
    app.add_directive("onnx-coverage", CoverageDirective)
    for kind in KINDS:
        app.add_directive(f"onnx-coverage-{kind}", PartDirective)
