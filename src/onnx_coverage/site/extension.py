"""Connects the parts to Sphinx's events."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from .. import __version__, files
from ..errors import UsageError
from . import assets, directives, plain
from .content import OPTIONS, Content, Sources
from .domain import OnnxDomain, domain_of
from .downloads import downloads
from .html import Renderer
from .links import STATIC, Links, is_html

logger = logging.getLogger(__name__)

_STAMP = ".onnx-coverage-stamp"  # in the output folder, since builders share one environment


class Extension:
    """One build's state."""

    def __init__(self, app: Sphinx) -> None:
        self.app = app
        self.content: Content | None = None
        self.changed = False  # whether the output folder shows another report than this build's
        self.wrote_pages = False

    def config_inited(self, app: Sphinx, config: Config) -> None:
        try:
            self.sources = Sources.configured(config, Path(app.confdir))
        except UsageError as error:
            raise ConfigError(f"onnx_coverage: {error}") from None

    @property
    def has_operator_pages(self) -> bool:
        return bool(self.app.config.onnx_coverage_operator_pages) and self.app.builder.name in ("html", "dirhtml")

    def env_updated(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Measure, once, and have the pages that show the report written again if it changed."""
        domain = domain_of(env)
        if not domain.parts and not self.has_operator_pages:
            return []
        try:
            self.content = self.sources.load()
        except UsageError as error:
            raise ConfigError(f"onnx_coverage: {error}") from None
        if self.has_operator_pages:
            domain.operators = list(self.content.operators)
        stamp = Path(app.outdir, _STAMP)
        self.stamp = f"{self.content.digest} {self.has_operator_pages} {sorted(domain.parts.items())}".encode()
        self.changed = not stamp.is_file() or stamp.read_bytes() != self.stamp
        if not self.changed:
            return []
        stamp.unlink(missing_ok=True)
        return sorted(env.found_docs & (domain.parts.keys() | domain.referrers))

    @cached_property
    def html(self) -> Renderer:
        assert self.content is not None
        return Renderer(self.content)

    def links(self, page: str) -> Links:
        return Links(self.app.builder, page, self.has_operator_pages)

    def doctree_resolved(self, app: Sphinx, doctree: nodes.document, docname: str) -> None:
        self.wrote_pages = True
        for node in list(doctree.findall(directives.part)):
            assert self.content is not None
            try:
                view = self.content.view(node["columns"])
            except UsageError as error:
                logger.warning("%s", error, location=node, type="onnx_coverage", subtype="columns")
                view = self.content.view(())
            if is_html(app.builder):
                target = domain_of(app.env).table_for(node["docname"], node["columns"], app.builder.tags)
                node["html"] = self.html.part(node["kind"], view, self.links(docname), node["anchor"], target)
            else:
                node.replace_self(plain.render(node["kind"], view, self.content, app.builder.format))

    def html_collect_pages(self, app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
        """Operator pages skip the parser, which would take longer than all the rest of the build."""
        domain = domain_of(app.env)
        domain.remove_stale_pages(app.builder)
        if not self.content or not self.has_operator_pages:
            return
        for operator in self.content.operators:
            exists = Path(app.builder.get_outfilename(operator.page)).is_file()  # type: ignore[attr-defined]
            if self.changed or self.wrote_pages or not exists:  # another page's title may be in the sidebar
                yield operator.page, self.html.operator_page(operator, self.links(operator.page)), "page.html"
        domain.index_for_search(app.builder, self.content.operators)

    def html_page_context(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
    ) -> None:
        kinds = {node["kind"] for node in doctree.findall(directives.part)} if doctree else set()
        if is_html(app.builder) and (kinds or context.get("onnx_coverage")):
            assets.add_to_page(app, context, kinds)

    def build_finished(self, app: Sphinx, exception: Exception | None) -> None:
        if exception or not self.content:
            return
        output, report = Path(app.outdir), self.content.report
        offered = {output / STATIC / download.file: download for download in downloads(report)}
        if is_html(app.builder) and (self.changed or not all(path.is_file() for path in offered)):
            files.write_all({path: download.content(report) for path, download in offered.items()})
        files.write(output / _STAMP, self.stamp)


def setup(app: Sphinx) -> ExtensionMetadata:
    """Sphinx's entry point."""
    for name, default in OPTIONS.items():
        # The pages follow the report, so no option forces a rebuild but the one that adds a heading.
        app.add_config_value(f"onnx_coverage_{name}", default, "env" if name == "history" else "", types=Any)  # type: ignore[arg-type]
    app.add_domain(OnnxDomain)
    directives.register(app)
    assets.register(app)
    extension = Extension(app)
    for event in (
        "config-inited",
        "env-updated",
        "doctree-resolved",
        "html-collect-pages",
        "html-page-context",
        "build-finished",
    ):
        app.connect(event, getattr(extension, event.replace("-", "_")))
    return {"version": __version__, "env_version": 2, "parallel_read_safe": True, "parallel_write_safe": True}
