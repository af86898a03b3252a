import fcntl
import io
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_coverage
from onnx_coverage.cli import main
from onnx_coverage.report.model import CaseReport, Column, Report, Result

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
IS_PINNED = (version("onnx"), version("onnxruntime")) == ("1.24.0", "1.32.0")
pinned = pytest.mark.skipif(not IS_PINNED, reason="a fact about onnx 1.24.0 and onnxruntime 1.32.0")

HOSTILE = [
    "<img src=x onerror=alert(1)></td></script>",
    "=cmd|' /C calc'!A0",
    "`a` *b* |c| [d](e) _f_ :ref:`g`",
    "../../escape",
    "\x1b[31m\x00\nred",
    "Ünï 日本語 עברית '\"\\",
]


def missing(what):
    """Skip on a machine that lacks something, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def require(runtime):
    """An optional runtime, which the environment of the oldest versions never has."""
    module = {"opencv": "cv2", "openvino": "openvino", "tract": "tract", "tvm": "tvm"}.get(runtime)
    if module and not IS_PINNED:
        pytest.skip("the oldest environment has no optional runtime")
    if module and not find_spec(module):
        missing(runtime)


def floats(*values):
    return np.array(values, np.float32)


def model_of(graph, opset=17, functions="", ir_version=8):
    imports = f'["": {opset}, "ai.onnx.ml": 3, "local": 1, "com.microsoft": 1]'
    model = onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: {imports}> g {graph} {functions}")
    for entry in [entry for entry in model.opset_import if entry.domain and f"{entry.domain}." not in graph]:
        model.opset_import.remove(entry)
    return model


def write_data_set(folder, inputs, outputs, first=0):
    """Each value is an array, a (name, array) pair, or a message."""
    folder.mkdir(parents=True, exist_ok=True)
    for role, values in (("input", inputs), ("output", outputs)):
        for index, value in enumerate(values, first):
            name, value = value if isinstance(value, tuple) else (None, value)
            message = onnx.numpy_helper.from_array(value, name) if isinstance(value, np.ndarray) else value
            (folder / f"{role}_{index}.pb").write_bytes(message.SerializeToString())


def write_case(folder, model=None, inputs=None, outputs=None):
    """By default, a right case of Neg."""
    if model is None:
        model, inputs = model_of("(float[2] x) => (float[2] y) { y = Neg(x) }"), [floats(1, -2)]
        outputs = outputs or [floats(-1, 2)]
    write_data_set(folder / "test_data_set_0", inputs, outputs)
    onnx.save(model, folder / "model.onnx")
    return folder


def cli(*words, cwd="."):
    """Runs a command in this process."""
    streams = [io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2)]
    with chdir(cwd), redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        try:
            status = main(list(map(str, words)))
        except SystemExit as error:
            status = error.code
    return subprocess.CompletedProcess(words, status, *(stream.buffer.getvalue().decode() for stream in streams))


def cli_process(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "onnx_coverage", *map(str, words)], capture_output=True, text=True, **options
    )


def measured_once(**options):
    """While one of xdist's workers measures, the others wait and then find it all cached."""
    with (Path(os.environ["XDG_CACHE_HOME"]).parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return onnx_coverage.run(**options)


def by_name(report, label="onnxruntime"):
    return {case.name: case.results[label] for case in report.cases}


def report_of(statuses, label="onnxruntime", version="1.0", date="2027-01-02T03:04:05Z"):
    cases = [
        CaseReport(
            name, "node", "ai.onnx", "Abs", {label: Result(status, 0.0, reason="" if status == "pass" else "why")}
        )
        for name, status in statuses.items()
    ]
    return Report(cases, [Column(label, label, "runtime", "onnxruntime", {"onnxruntime": version})], date)


def hostile_report():
    label = HOSTILE[0].replace(" ", "_")
    cases = [
        CaseReport(text, "cases", text, text, {label: Result("error", reason=text, message=text + "!")}, model=text)
        for text in HOSTILE
    ]
    return Report(
        cases, [Column(label, label, "runtime", "mine", {HOSTILE[0]: HOSTILE[2]})], "2027-01-02T03:04:05Z", HOSTILE[0]
    )


def sphinx_project(folder, conf="", **pages):
    """By default, one page with the whole directive. A page's name ends in _md for Markdown."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "conf.py").write_text(f'extensions = ["onnx_coverage"]\n{conf}\n')
    for name, text in (pages or {"index": "Coverage\n========\n\n.. onnx-coverage::\n"}).items():
        (folder / (name.replace("_md", ".md") if name.endswith("_md") else f"{name}.rst")).write_text(text)
    return folder


def sphinx_build(folder, builder="html", *options, status=0):
    words = [sys.executable, "-m", "sphinx", "-q", "-W", "-b", builder, "-d", folder / "_doctrees", *options]
    done = subprocess.run([*words, folder, folder / f"_{builder}"], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return folder / f"_{builder}" if status == 0 else done.stderr
