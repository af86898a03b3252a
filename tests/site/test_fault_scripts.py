"""A script for a bug report must pass on a right result and fail on a wrong one, for every runtime."""

import subprocess
import sys

import pytest
from helpers import floats, model_of, require

from onnx_coverage.cases.case import Case, DataSet
from onnx_coverage.report.model import Column
from onnx_coverage.runtimes.registry import BUILT_IN
from onnx_coverage.scripts.snippet import snippet
from onnx_coverage.site.fault_scripts import pieces


def pieces_for(spec):
    return pieces(Column("label", "title", "runtime", spec=spec))


def test_only_a_program_has_no_script():
    assert [name for name in BUILT_IN if pieces_for(name) is None] == ["command"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec", ["onnxruntime,optimize=none", "reference", "openvino", "tract", "opencv", "tvm", "onnxruntime.backend"]
)
def test_a_script_tells_right_from_wrong(spec, tmp_path):
    require(spec)
    head, ending = pieces_for(spec)
    model = model_of("(float[1,2] x) => (float[1,2] y) { y = Relu(x) }")

    def errors(*expected):
        case = Case("relu", model, [DataSet({"x": floats([1, -2])}, [floats(expected)])])
        script = head + snippet(case) + ending
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    assert errors(1, 0) == ""
    assert "Not equal to tolerance" in errors(1, -2)
