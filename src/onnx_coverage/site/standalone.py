"""A complete site from saved reports, for users with no Sphinx project."""

import io
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import docutils_namespace

from .. import files
from ..errors import UsageError
from ..report.merge import load_merged
from .links import STATIC

_CONF = {
    "project": "ONNX coverage",
    "extensions": ["onnx_coverage"],
    "html_theme": "furo",
    "html_title": "ONNX coverage",
    "html_css_files": [f"{STATIC.removeprefix('_static/')}/wide-furo.css"],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_show_search_summary": False,  # a summary fetches its page, which fails from file://
    "html_use_index": False,
    "onnx_coverage_operator_pages": True,
    "onnx_coverage_reports": ["report.json"],
}


def _page(title: str, directive: str) -> str:
    return f":hide-toc:\n\n{title}\n{'=' * len(title)}\n\n.. {directive}::\n"


def build_site(reports: Sequence[Path], history: Sequence[Path], target: Path) -> None:
    """Build aside and then publish, so that a failure leaves the previous site as it was."""
    report = load_merged(reports)
    if target.exists() and not target.is_dir():
        raise UsageError(f"{target} is not a folder")
    files.require_writable(target / "index.html")
    pages = {}
    if any(case.is_derived for case in report.cases):
        pages["support"] = _page("Support matrix", "onnx-coverage-support")
    pages["faults"] = _page("Wrong results and crashes", "onnx-coverage-faults")
    pages["operators"] = _page("Operators", "onnx-coverage-operators")
    contents = "\n.. toctree::\n   :hidden:\n\n" + "".join(f"   {name}\n" for name in ("Coverage <self>", *pages))
    pages["index"] = _page("ONNX coverage", "onnx-coverage") + contents
    with tempfile.TemporaryDirectory(prefix="onnx-coverage-") as scratch:
        source, output, warnings = Path(scratch, "source"), Path(scratch, "html"), io.StringIO()
        conf = _CONF | {"onnx_coverage_history": [str(path.absolute()) for path in history]}
        texts = {f"{name}.rst": text for name, text in pages.items()}
        texts["conf.py"] = "".join(f"{name} = {value!r}\n" for name, value in conf.items())
        files.write_all({source / name: text.encode() for name, text in texts.items()})
        report.save(source / "report.json")
        try:
            with docutils_namespace():
                Sphinx(source, source, output, Path(scratch, "doctrees"), "html", status=None, warning=warnings).build()
        except SphinxError as error:
            raise UsageError(f"cannot build the site: {error}") from error
        if warnings.getvalue():  # an unreadable earlier report, or a page that could not be written
            first = re.sub(r"\x1b\[[\d;]*m|WARNING: ", "", warnings.getvalue()).splitlines()[0]
            raise UsageError(f"cannot build the site: {first}")
        built = {path.relative_to(output).as_posix(): path.read_bytes() for path in output.rglob("*") if path.is_file()}
    files.publish(target, built)
