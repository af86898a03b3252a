"""The `onnx` domain: remembers which documents show what, and makes operators linkable and searchable."""

import html
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

from docutils import nodes
from sphinx.addnodes import only, pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.docutils import new_document
from sphinx.util.nodes import make_refnode
from sphinx.util.tags import Tags

from ..report.model import CaseReport
from .content import PAGES_FOLDER, Operator


class Part(NamedTuple):
    kind: str
    columns: tuple[str, ...]
    anchor: str
    conditions: list[str]  # those of the `only` blocks around it


class OnnxDomain(Domain):
    name = "onnx"
    label = "ONNX"
    object_types: ClassVar = {"op": ObjType("operator", "op")}  # type: ignore[misc]
    roles: ClassVar = {"op": XRefRole()}  # type: ignore[misc]
    initial_data: ClassVar = {"parts": {}, "referrers": set()}

    # Those that have a page in this build. They come from the report, so the environment does not keep them.
    operators: Sequence[Operator] = ()

    @property
    def parts(self) -> dict[str, list[Part]]:
        return cast("dict[str, list[Part]]", self.data["parts"])

    @property
    def referrers(self) -> set[str]:
        return cast("set[str]", self.data["referrers"])

    def process_doc(self, env: BuildEnvironment, docname: str, document: nodes.document) -> None:
        if any(node.get("refdomain") == self.name for node in document.findall(pending_xref)):
            self.referrers.add(docname)
        parts = {part.anchor: part for part in self.parts.get(docname, ())}
        for block in document.findall(only):
            for node in block.findall(nodes.Element):
                if node.get("anchor") in parts:
                    parts[node["anchor"]].conditions.append(block["expr"])

    def clear_doc(self, docname: str) -> None:
        self.parts.pop(docname, None)
        self.referrers.discard(docname)

    def merge_domaindata(self, docnames: AbstractSet[str], otherdata: dict[str, Any]) -> None:
        self.parts.update({name: parts for name, parts in otherdata["parts"].items() if name in docnames})
        self.referrers.update(otherdata["referrers"] & set(docnames))

    def table_for(self, docname: str, columns: tuple[str, ...], tags: Tags) -> tuple[str, str] | None:
        """The document and anchor of the case tables that a summary should lead to: its own page's if it can."""
        found = [
            (name != docname, shown != columns, name, anchor)
            for name, parts in self.parts.items()
            for kind, shown, anchor, conditions in parts
            if kind == "tables" and (not shown or (columns and set(columns) <= set(shown)))
            if all(map(tags.eval_condition, conditions))
        ]
        return min(found)[2:] if found else None

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> nodes.reference | None:
        for operator in sorted(self.operators, key=lambda operator: operator.name != target):
            if target in (operator.name, operator.op):
                return make_refnode(builder, fromdocname, operator.page, None, contnode, operator.name)
        return None

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, nodes.reference]]:
        return []  # names such as Add and Size would clash with the user's own

    def _searchable(self) -> list[Operator]:
        """Before Sphinx 9 the search page writes names as HTML, so those that hold markup stay out."""
        return [operator for operator in self.operators if html.escape(operator.name) == operator.name]

    def get_objects(self) -> Iterable[tuple[str, str, str, str, str, int]]:
        return [(operator.name, operator.name, "op", operator.page, "operator", 1) for operator in self._searchable()]

    def index_for_search(self, builder: Builder, cases: Mapping[Operator, list[CaseReport]]) -> None:
        """Sphinx indexes only the pages that it parsed, and prunes all others before it saves the index."""
        if indexer := getattr(builder, "indexer", None):
            for operator in self._searchable():
                document = new_document(operator.page)
                document += nodes.paragraph(text=" ".join([operator.op, *(case.name for case in cases[operator])]))
                indexer.feed(operator.page, operator.page, operator.name, document)
            prune = indexer.prune
            indexer.prune = lambda pages: prune([*pages, *(operator.page for operator in self.operators)])

    def remove_stale_pages(self, builder: Builder) -> None:
        """An operator that left the report must not keep a page with its old verdicts."""
        folder = Path(builder.outdir, PAGES_FOLDER)
        current = {operator.page for operator in self.operators} | builder.env.found_docs
        for entry in folder.glob("*"):
            page = entry / "index.html" if entry.is_dir() else entry
            name = f"{PAGES_FOLDER}/{entry.name.removesuffix('.html')}"
            if name not in current and page.is_file() and b'class="oc oc-operator"' in page.read_bytes():
                page.unlink()


def domain_of(env: BuildEnvironment) -> OnnxDomain:
    return cast("OnnxDomain", env.get_domain(OnnxDomain.name))
