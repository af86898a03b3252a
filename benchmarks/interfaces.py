"""Times each command, directive and Python entry on a small input and on a large one."""

import sys
from collections.abc import Iterator
from pathlib import Path

import onnx
from timing import TOOL, Command, remove, sphinx

from onnx_coverage.report.exports import FORMATS
from onnx_coverage.site.directives import KINDS

_PRELUDE = """\
import numpy as np, onnx, onnx_coverage as oc
from onnx_coverage.graphs.walk import required_inputs
model = onnx.load("model.onnx")
sizes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in required_inputs(model.graph)}
feeds = {name: np.ones(shape, np.float32) for name, shape in sizes.items()}
"""
_ON_A_MODEL = {
    "pretty_onnx": "oc.pretty_onnx(model)",
    "shape_inference": "oc.shape_inference.infer_shapes(oc.shape_inference.make_dynamic(model))",
    "analyze": "oc.analyze(model, type('Hooks', (), {'post_default': lambda *_: None})(), feeds)",
}


def commands(work: Path, large: bool) -> Iterator[tuple[str, Command]]:
    """Large: every suite but `real` on two runtimes, and ResNet-50. Small: the same for Abs alone, and one node."""
    pattern = "." if large else "^(test_abs|Abs_v13_T_float)$"
    suites = ["node", "simple", "extra", "matrix", "features"]
    selection = ["-k", pattern, *(f"--suite={suite}" for suite in suites)]
    runtimes = ["onnxruntime", "reference"]
    report, model, output = work / "report.json", work / "model.onnx", work / "output"
    work.mkdir()
    if large:
        onnx.save(onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"), model)
    else:
        text = '<ir_version: 8, opset_import: ["": 18]> g (float[4] x) => (float[4] y) { y = Abs(x) }'
        onnx.save(onnx.parser.parse_model(text), model)

    def command(*words: object) -> Command:
        return Command(list(words), work / "cache", lambda: remove(output))

    def python(code: str) -> Command:
        return command(sys.executable, "-c", f"import os; os.chdir({str(work)!r})\n{code}")

    run = [TOOL, "run", *selection, *(f"--runtime={runtime}" for runtime in runtimes)]
    yield "`run`, empty cache", Command([*run, "-o", report], work / "cache", lambda: remove(work / "cache"))
    yield "`run --baseline`, cached", command(*run, "--baseline", report)
    yield "`cases`", command(TOOL, "cases", *selection)
    yield "`cases --write`", command(TOOL, "cases", *selection, "--write", output)
    yield "`diff`", command(TOOL, "diff", report, report)
    yield "`merge`", command(TOOL, "merge", report, report, "-o", output / "merged.json")
    for format in FORMATS:
        yield f"`export --format {format}`", command(TOOL, "export", report, "--format", format)
    yield "`site`", command(TOOL, "site", report, "-o", output)
    yield "`check`", command(TOOL, "check", model)
    for name in ("onnx-coverage", *(f"onnx-coverage-{kind}" for kind in KINDS)):
        options = f"onnx_coverage_reports = onnx_coverage_history = [{str(report)!r}]"
        (work / name).mkdir()
        (work / name / "conf.py").write_text(f'extensions = ["onnx_coverage"]\n{options}\n')
        (work / name / "index.rst").write_text(f"Title\n=====\n\n.. {name}::\n")
        yield f"`.. {name}::`", command(*sphinx(work / name, output))
    yield "the first, as text", command(*sphinx(work / "onnx-coverage", output, "-b", "text"))
    package = "import onnx_coverage as oc\n"
    yield "`run()`, cached", python(f"{package}oc.run(suites={suites}, filter={pattern!r}, runtimes={runtimes})")
    yield "`Report.load`, `save`", python(f"{package}oc.Report.load('report.json').save('output/saved.json')")
    tests = f"{package}import re\nfor test in oc.enumerate_onnx_tests('node', re.compile({pattern!r}).search): "
    yield "`enumerate_onnx_tests`", python(f"{tests}len(test)")
    yield "the same, with `to_python`", python(f"{tests}test.to_python()")
    for name, code in _ON_A_MODEL.items():
        yield f"`{name}`", python(_PRELUDE + code)
