"""Scripts and styles. They go only on the pages that need them, so the user's other pages stay as they were."""

from pathlib import Path
from typing import Any

import sphinxcontrib.jquery
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx_datatables import sphinx_datatables

from .. import files
from .links import STATIC, is_html

_SOURCES = Path(__file__).with_name("static")
_PUBLIC = STATIC.removeprefix("_static/")
_DATATABLES = {"datatables_js": "dataTables.min.js", "datatables_css": "dataTables.dataTables.min.css"}


def register(app: Sphinx) -> None:
    app.setup_extension("sphinx_datatables")
    app.connect("config-inited", _config_inited)
    app.connect("builder-inited", _builder_inited)


def _vendored(config: Config) -> Path:
    """Where the build hook put DataTables. It is absent without npm, or if the user chose another version."""
    return _SOURCES / "vendor" / f"datatables-{config.datatables_version}"


def _config_inited(app: Sphinx, config: Config) -> None:
    if _vendored(config).is_dir() and not any(config[option] for option in _DATATABLES):
        for option, name in _DATATABLES.items():
            config[option] = f"{_PUBLIC}/{name}"


def _is_users_own(config: Config) -> bool:
    return "sphinx_datatables" in config.extensions


def _builder_inited(app: Sphinx) -> None:
    """sphinx-datatables adds its scripts to every page, and writes to `_static` whatever the builder."""
    for listener in [listener for listeners in app.events.listeners.values() for listener in listeners]:
        on_every_page = listener.handler is sphinx_datatables.add_datatables_scripts and not _is_users_own(app.config)
        if on_every_page or (listener.handler is sphinx_datatables.finish and not is_html(app.builder)):
            app.disconnect(listener.id)
    if is_html(app.builder):
        vendored = _vendored(app.config)
        paths = [*_SOURCES.glob("*.*"), *vendored.glob("*"), Path(sphinxcontrib.jquery.__file__).with_name("jquery.js")]
        files.write_all({Path(app.outdir, STATIC, path.name): path.read_bytes() for path in paths})
        # It would write its script last, too late for the pages to carry its checksum in a first build.
        sphinx_datatables.finish(app, None)


def add_to_page(app: Sphinx, context: dict[str, Any], kinds: set[str]) -> None:
    """`kinds` are those of the page's parts."""
    if kinds & {"tables", "support"}:
        app.add_js_file(f"{_PUBLIC}/view.js", loading_method="defer", priority=590)
    if "support" in kinds:
        app.add_js_file(f"{_PUBLIC}/support.js", loading_method="defer", priority=600)
    if "tables" in kinds:
        if not any(str(getattr(script, "filename", "")).endswith("jquery.js") for script in context["script_files"]):
            app.add_js_file(f"{_PUBLIC}/jquery.js", priority=100)
        if not _is_users_own(app.config):
            sphinx_datatables.add_datatables_scripts(app, "", "", context, None)
        app.add_js_file(f"{_PUBLIC}/tables.js", loading_method="defer", priority=600)
    app.add_js_file(f"{_PUBLIC}/cases.js", loading_method="defer", priority=600)
    app.add_css_file(f"{_PUBLIC}/coverage.css", priority=600)
