import ast
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import onnxruntime
import pytest
from helpers import DATA, HOSTILE, by_name, cli, floats, model_of, write_case, write_data_set

import onnx_coverage
from onnx_coverage import OnnxBackendTest, ReferenceEvaluator, assert_almost_equal_string, enumerate_onnx_tests
from onnx_coverage.oracle.randomness import random_outputs
from onnx_coverage.scripts.case import to_python
from onnx_coverage.values.types import arrays_in


def load(model):
    return onnxruntime.InferenceSession(model.SerializeToString())


def run(session, *inputs):
    return session.run(None, {value.name: x for value, x in zip(session.get_inputs(), inputs, strict=True)})


def test_public_names():
    assert all(getattr(onnx_coverage, name) for name in onnx_coverage.__all__)
    assert not hasattr(onnx_coverage, "absent")


def test_a_folder(tmp_path):
    write_data_set(write_case(tmp_path / "c") / "test_data_set_1", [floats(1, 1)], [floats(-1, -1.01)])
    test = OnnxBackendTest(tmp_path / "c")
    assert (test.name, test.folder, test.onnx_path.name, len(test)) == ("c", tmp_path / "c", "model.onnx", 2)
    assert str(tmp_path / "c") in repr(test)
    test.run(load, run, index=0)
    test.run(load, run, decimal=2)
    with pytest.raises(AssertionError, match=r"test_data_set_1, output y\[1\]: expected -1.01, got -1.0"):
        test.run(load, run)
    with pytest.raises(AssertionError):
        test.run(load, run, decimal=3)
    with pytest.raises(AssertionError):
        test.run(load, lambda session, x: [-x + np.float32(0.016)], index=0, decimal=2)
    OnnxBackendTest(DATA / "cases" / "reshape_overridden_initializer").run(load, run)


def test_an_invalid_folder_never_passes(tmp_path):
    with pytest.raises(ValueError, match=r"model\.onnx is missing"):
        OnnxBackendTest(tmp_path).run(load, run)


def test_enumeration():
    [test] = enumerate_onnx_tests("extra", lambda name: name == "extra_scaler")
    assert (test.folder, test.onnx_path, len(test), test.is_random()) == (None, None, 1, False)
    with pytest.raises(ValueError, match="node, simple, real"):
        enumerate_onnx_tests("nodes")
    dropouts = enumerate_onnx_tests("node", lambda name: "dropout" in name or "argmax" in name)
    assert sum(test.is_random() for test in dropouts) == 4


NOISY, QUIET = "a () => (t, u) { t = Bernoulli(x) u = Neg(x) }", "b () => (e, f) { e = Neg(x) f = Abs(x) }"


@pytest.mark.parametrize(
    ("nodes", "random"),
    [
        ("y = RandomUniformLike(x) z = Neg(x)", {"y"}),
        ("r = RandomNormalLike(x) y = Add(r, x) z = Shape(r)", {"y"}),
        ("y, z = Dropout(x, , on)", {"y", "z"}),
        ("off = Constant <value = bool {0}> () y, z = Dropout(x, , off)", set()),
        ("zero = Constant <value_float = 0.0> () y, z = Dropout(x, zero, on)", set()),
        (
            "z = Neg(x) y = If(on) <then_branch = a () => (t) { t = Bernoulli(x) }, else_branch = b () => (e) { e = Neg(x) }>",
            {"y"},
        ),
        ("z = Neg(x) y = local.Noise(x)", {"y"}),
        ("off = Not(on) y, z = Dropout(x, , off)", set()),
        (f"y, z = If(on) <then_branch = {NOISY}, else_branch = {QUIET}>", {"y"}),
        (f"y, z = If(on) <then_branch = {QUIET}, else_branch = {NOISY}>", set()),
        (
            f"r = Bernoulli(x) c = Cast <to = 9> (r) y, z = If(c) <then_branch = {QUIET}, else_branch = {QUIET}>",
            {"y", "z"},
        ),
        (
            "y, z = Loop(, on, x, x) <body = b (i, c, p, q) => (d, s, t) { d = Not(c) s = Bernoulli(p) t = Neg(q) }>",
            {"y"},
        ),
        (
            "y, z = Loop(, on, x, x) <body = b (i, c, p, q) => (d, s, t) { d = Not(c) s = Bernoulli(p) t = Neg(p) }>",
            {"y", "z"},
        ),
    ],
)
def test_randomness_is_read_from_the_graph(nodes, random):
    function = '<domain: "local", opset_import: ["": 17]> Noise (a) => (b) { b = RandomNormalLike(a) }'
    model = model_of(f"(float[1] x, bool on) => (y, z) {{ {nodes} }}", functions=function if "local" in nodes else "")
    assert random_outputs(model, {"x": floats(1), "on": np.array(True)}) == random


def test_every_script_rebuilds_its_case_and_passes_exactly_when_the_verdict_does(node_report, monkeypatch):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # starting a thread pool for each of 2,000 sessions would take most of the time
    monkeypatch.setattr(onnxruntime, "InferenceSession", partial(onnxruntime.InferenceSession, sess_options=options))
    onnxruntime.set_default_logger_severity(4)
    verdicts = by_name(node_report) | by_name(onnx_coverage.run(suites=["extra"]))
    for test in (*enumerate_onnx_tests("node"), *enumerate_onnx_tests("extra")):
        names = {"print": lambda *_: None}
        try:
            exec(test.to_python(), names)
            passed = True
        except Exception:
            passed = False
        assert passed == verdicts[test.name].passed, test.name
        assert names["model"] == test.onnx_model, test.name
        assert list(names["inputs"]) == list(test.tests[0].inputs)
        for got, want in zip(arrays_in(names["inputs"]), arrays_in(test.tests[0].inputs), strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape), test.name
            assert got.tolist() == want.tolist() if want.dtype == object else got.tobytes() == want.tobytes(), test.name


def test_a_script_stands_alone():
    script = cli("cases", "-k", "test_abs", "--python").stdout
    imports = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(node, "module", None) or node.names[0].name for node in imports} == {
        "os",
        "numpy",
        "onnx",
        "onnxruntime",
    }
    assert script.index("ORT_DISABLE_TELEMETRY") < script.index("import onnxruntime")
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "test_abs passes\n"


@pytest.mark.parametrize("text", [*HOSTILE, '"""\nraise SystemExit'])
def test_names_stay_text_in_a_script(tmp_path, text):
    case = replace(OnnxBackendTest(write_case(tmp_path))._case, name=text)
    case.model.graph.node[0].name = case.model.doc_string = text
    said = []
    exec(to_python(case), names := {"print": said.append})
    assert (names["model"], said) == (case.model, [f"{text} passes"])


@pytest.mark.parametrize(
    ("a", "b"), [("word", "word"), ("0.1", "0.10000000149"), ("1e3", "1000.0"), ("NaN", "nan"), ("2", "2.0")]
)
def test_strings_that_agree(a, b):
    assert assert_almost_equal_string(np.array([a]), np.array([b.encode()], object)) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [("a", "A"), ("100000000", "100000001"), ("0.1", "0.100002"), ("1_0", "10.0"), ("inf", "1e999"), ("1.0", "x")],
)
def test_strings_that_differ(a, b):
    with pytest.raises(AssertionError):
        assert_almost_equal_string([a], [b])


def test_pretty_onnx():
    model = model_of(
        """(map(int64, float) d, seq(float[]) xs) => (float[3] y) <float[2] w = {1, 2}> {
        y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [10, 20, 30]> (d) }""",
        18,
    )
    assert onnx_coverage.pretty_onnx(model).splitlines() == [
        "opset: domain='' version=18",
        "opset: domain='ai.onnx.ml' version=3",
        "graph: name='g'",
        "input: map(int64, float[]) d",
        "input: seq(float[]) xs",
        "init: float[2] w",
        "0: ai.onnx.ml.DictVectorizer(d) -> y",
        "output: float[3] y",
    ]


def test_the_evaluator_does_not_hide_a_wrong_result_type():
    model = model_of("(float[1] x) => (double[1] y) { y = Abs(x) }")
    assert ReferenceEvaluator(model).run(None, {"x": floats(1)})[0].dtype == np.float32


def test_a_script_with_an_odd_name_and_a_later_override(tmp_path):
    model = model_of("(float[1] x, float[1] w = {1}) => (float[1] y) { y = Add(x, w) }", 8, ir_version=3)
    folder = write_case(tmp_path / "encoding=sine", model, [floats(1)], [floats(2)])
    write_data_set(folder / "test_data_set_1", [floats(1), floats(5)], [floats(6)])
    (tmp_path / "script.py").write_text(OnnxBackendTest(folder).to_python())
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "encoding=sine passes\n"
