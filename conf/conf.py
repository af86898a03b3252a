"""The project's own site: `sphinx-build -c conf docs build/html`."""

import os
from importlib.util import find_spec
from pathlib import Path

from onnx_coverage import __version__
from onnx_coverage.runner.measure import environment_digest

project = html_title = "onnx-coverage"
version = release = __version__
extensions = ["onnx_coverage", "myst_parser", "sphinx_gallery.gen_gallery"]
myst_heading_anchors = 3

html_theme = "furo"
html_css_files = ["onnx-coverage/wide-furo.css"]
html_copy_source = html_show_copyright = html_use_index = False
html_show_search_summary = False  # a summary fetches its page, which fails from file://

_OPTIONAL = {"openvino": "openvino", "tract": "tract", "opencv": "cv2"}
onnx_coverage_runtimes = [
    "onnxruntime",
    "reference",
    *(name for name, module in _OPTIONAL.items() if find_spec(module)),
]
onnx_coverage_suites = ["node", "simple", "extra", "matrix", "features", "contrib"]
onnx_coverage_operator_pages = True
# The Pages workflow puts the reports of its jobs, and those of earlier runs, here.
_BUILD = Path(__file__).parents[1] / "build"
onnx_coverage_history = [str(path) for path in _BUILD.glob("history/*.json")]
onnx_coverage_reports = [str(path) for path in sorted(_BUILD.glob("reports/*.json"))]
if onnx_coverage_reports:
    onnx_coverage_reports.append("front-page.json")  # a column whose job broke shows as not measured

sphinx_gallery_conf = {
    "examples_dirs": "../gallery",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
    "min_reported_time": 3600,  # a page must not change with the clock
    "show_signature": False,
}
os.environ.setdefault("MPLBACKEND", "agg")


def forget_stale_examples(app):
    """sphinx-gallery runs an example again only when its script changes, not when what it shows does."""
    folder = Path(app.srcdir, sphinx_gallery_conf["gallery_dirs"])
    stamp = folder / "environment.txt"
    current = environment_digest()
    if not stamp.is_file() or stamp.read_text() != current:
        for checksum in folder.glob("*.md5"):
            checksum.unlink()
        folder.mkdir(exist_ok=True)
        stamp.write_text(current)


def setup(app):
    app.connect("builder-inited", forget_stale_examples, priority=100)
