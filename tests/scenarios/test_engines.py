"""Other shape-inference engines than onnx's, and the expressions that they infer."""

import math
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import cli, missing, model_of, pinned, write_case
from hypothesis import given
from hypothesis import strategies as st

import onnx_coverage
from onnx_coverage import Report
from onnx_coverage.scenarios.expressions import evaluate
from onnx_coverage.site.words import command

ENGINE = """
def claiming(text):
    def infer(model):
        tensor = model.graph.output[0].type.tensor_type
        tensor.elem_type = 1
        del tensor.shape.dim[:]
        tensor.shape.dim.add(dim_param=text)
    return infer

right, wrong, new, rounded = map(claiming, ["M + N", "M * N", "M + K", "(2*M + 2*N + 1)/2"])

def declines(model):
    raise NotImplementedError("no Concat")

def confused(model):
    return "a model"
"""


@pytest.fixture
def concat(tmp_path):
    model = model_of("(float[M] a, float[N] b) => (float[?] y) { y = Concat <axis = 0> (a, b) }")
    return write_case(tmp_path / "c", model, [np.ones(2, "f"), np.ones(3, "f")], [np.ones(5, "f")])


def test_an_engine_of_ones_own(concat, tmp_path, in_process, monkeypatch):
    (tmp_path / "my_engine.py").write_text(ENGINE)
    monkeypatch.syspath_prepend(tmp_path)
    names = ["right", "wrong", "new", "rounded", "declines", "confused"]
    report = onnx_coverage.run(cases=[concat], inference=["onnx", *(f"{name}=my_engine:{name}" for name in names)])
    report.save(tmp_path / "r.json")
    [case] = Report.load(tmp_path / "r.json").cases
    assert [(case.results[f"{name}:dynamic_shapes"].status, case.results[f"{name}:static_shape"].exact) for name in names] == [
        ("pass", True), ("mismatch", None), ("pass", False), ("pass", False), ("unsupported", None), ("error", None),
    ]  # fmt: skip
    assert [column.label for column in report.runtimes] == ["onnxruntime"]
    assert case.results["static_shape"].passed
    assert "--inference wrong=my_engine:wrong" in command(case, report)


def test_no_inference(concat, in_process):
    assert list(onnx_coverage.run(cases=[concat], inference=["none"]).cases[0].results) == ["onnxruntime"]


@pytest.mark.parametrize(
    "words", ["onx", "absent:function", "json:absent", "none --inference onnx", "onnx --inference onnx"]
)
def test_an_engine_that_cannot_be_used(concat, in_process, words):
    assert cli("run", "--cases", concat, "--inference", *words.split()).returncode == 2


@pinned
@pytest.mark.slow
@pytest.mark.parametrize("engine", ["onnx-shape-inference", "onnxruntime"])
def test_the_built_in_engines(concat, engine):
    if not find_spec("onnx_shape_inference"):
        missing("the inference extra")
    report = onnx_coverage.run(
        suites=["node"], cases=[concat], filter="^(c|test_split_variable_parts_1d_opset13)$", inference=[engine]
    )
    split, joined = (case.results[f"{engine}:dynamic_shapes"] for case in report.cases)
    assert (split.status, joined.status, joined.exact) == ("mismatch", "pass", True)


@given(st.integers(0, 10**12), st.integers(1, 99))
def test_expressions_are_exact(m, n):
    for text, size in {
        "M + N - 1": m + n - 1,
        "floor(M/N)": m // n,
        "-floor(-M/N)": -(-m // n),
        "ceiling(N/3 - 1/3) + 1": math.ceil((n - 1) / 3) + 1,
        "Max(0, Min(M, 2*N))": min(m, 2 * n),
        "Mod(M, N) + N**2": m % n + n * n,
    }.items():
        assert evaluate(text, {"M": m, "N": n}) == size


@pytest.mark.parametrize(
    "text",
    [
        "",
        "K",
        "M/0",
        "9**9**9**9",
        "__import__('os').getpid()",
        "M.real",
        "(" * 900,
        "-" * 1900 + "x",
        "max()",
        "1e999",
        "\0",
        "[M]",
    ],
)
def test_anything_else_is_unknown(text):
    assert evaluate(text, {"M": 2}) is None


@given(st.text("MN0123456789+-*/%(), .floorMax", max_size=30))
def test_no_text_makes_it_raise(text):
    assert (evaluate(text, {"M": 2, "N": 0}) or 0).denominator >= 1
