import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from helpers import DATA, by_name, cli, floats, model_of, pinned, write_case, write_data_set

import onnx_coverage
from onnx_coverage import UsageError, check

pytestmark = pytest.mark.usefixtures("in_process")

CASES = DATA / "cases"
CAUSES = {
    "conv_double": "Conv 11 (double)",
    "where_bool": "Where 16 (bool)",
    "matmul_bfloat16_inside_float_model": "MatMul 13 (bfloat16)",
    "conv_same_upper_dilated": "runs with explicit pads",
    "integer_reciprocal_then_mul": "At fault: DivMulFusion",
    "reducesum_int64_above_2pow53": "ReduceSum 13 (int64)",
    "maxpool_valid_ceil_mode": "MaxPool 22 (float)",
}


@pinned
@pytest.mark.parametrize(
    "name", sorted(json.loads((CASES / "expected.json").read_text()).keys() - {"split_unnamed_output"})
)
def test_known_cases(name):
    diagnosis = check(CASES / name)
    assert diagnosis.ok == (name not in CAUSES)
    assert CAUSES.get(name, "agrees with the expected outputs") in str(diagnosis)


@pinned
@pytest.mark.parametrize("name", ["maxpool_valid_ceil_mode", "conv_same_upper_dilated"])
def test_the_bare_model_shows_the_same_cause(name):
    diagnosis = check(CASES / name / "model.onnx")
    assert not diagnosis.ok
    assert CAUSES[name] in str(diagnosis)


def test_without_expected_outputs_the_reference_is_used_with_care():
    assert check(CASES / "softmax_opset11_flattens/model.onnx").ok
    diagnosis = check(CASES / "integer_reciprocal_then_mul/model.onnx", inputs={"a": [2, 3], "b": [10, 12]})
    assert diagnosis.answers[0].optimizers == ["DivMulFusion"]
    assert "differs from the reference" in str(diagnosis)
    assert "wrong" not in str(diagnosis)


@pinned
def test_every_blocker_is_found_wherever_it_is(tmp_path):
    function = '<domain: "local", opset_import: ["": 17]> F (a, k) => (b) { [in_function] b = Conv(a, k) }'
    graph = """(double[1,1,N] x, bool c) => (double[] y, bool z) <double[1,1,2] w = {1, 2}> {
        [first] a = Conv(x, w)
        [custom] u = local.Unknown(a)
        b = local.F(u, w)
        y = If(c) <then_branch = t () => (double[] p) { p = Neg(b) },
                   else_branch = e () => (double[] q) { [in_branch] q = Conv(b, w) }>
        [choose] z = Where(c, c, c) }"""
    onnx.save(model_of(graph, functions=function), tmp_path / "m.onnx")
    done = cli("check", tmp_path / "m.onnx", "--dim", "N=9", "--json", "--write", tmp_path / "out")
    answer = json.loads(done.stdout)["answers"][0]
    assert (done.returncode, answer["verdict"]) == (1, "cannot run")
    assert [(b["op"], [n.partition("__")[0] for n in b["nodes"]], b["remedy"]) for b in answer["blockers"]] == [
        ("Conv", ["first", "in_function", "in_branch"], "runs as float32"),
        ("Unknown", ["custom"], ""),
        ("Where", ["choose"], "runs as int64"),
    ]
    assert {result.status for result in by_name(onnx_coverage.run(cases=[tmp_path / "out"])).values()} == {
        "unsupported"
    }


@pinned
def test_an_opset_remedy():
    model = model_of("(float[2,2] x) => (float[2,2] y) { a = Gemm(x, x) y = Relu(a) }", 29, ir_version=10)
    assert [(b.op, b.remedy) for b in check(model).answers[0].blockers] == [
        ("Gemm", "runs at opset 28"),
        ("Relu", "runs at opset 28"),
    ]


def test_a_culprit_behind_a_node_that_the_reference_lacks(tmp_path):
    graph = "(float[N,2,2] x) => (float[N,2,2] y) { [inverse] a = com.microsoft.Inverse(x) [bad] b = Tanh(a) y = Softmax(b) }"
    [healthy] = check(model_of(graph), write=tmp_path).answers
    [planted] = check(model_of(graph), ["p=fakes:Planted,node=bad"], write=tmp_path).answers
    assert (healthy.verdict, [u.node.name for u in healthy.unchecked]) == ("inconclusive", ["inverse"])
    assert (planted.verdict, [c.node.name for c in planted.culprits]) == ("differs", ["bad"])
    [folder] = tmp_path.iterdir()
    assert [node.name for node in onnx.load(folder / "model.onnx").graph.node] == ["bad"]
    [case] = onnx_coverage.run(cases=[folder], runtimes=["p=fakes:Planted,node=bad"]).cases
    assert case.results["p"].status == "mismatch"
    assert subprocess.run([sys.executable, folder / "reproduce.py"]).returncode == 0  # onnxruntime is healthy


@pytest.mark.parametrize(
    "graph",
    [
        "(float16[N,64] x) => (float16[N,N] y) { t = Transpose(x) m = MatMul(x, t) y = Softmax(m) }",
        "(float[N,64] x) => (float[N,1] y) { m = ReduceMean <axes = [1]> (x) c = Sub(x, m) y = ReduceMean <axes = [1]> (c) }",
        "(float[N] x) => (float[N] y) { r = RandomUniformLike(x) y = Add(x, r) }",
        "(int64[N] i, float[N] x) => (float[N] y) <float[1] w = {3}> { g = Gather(w, i) l = Log(x) y = Add(g, l) }",
        "(float[N,1,H,W] x) => (float[] y) { a = MaxPool <kernel_shape = [9, 9]> (x) y = Relu(a) }",
        "(seq(float[2]) s) => (float[] y) { y = ConcatFromSequence <axis = 0> (s) }",
        "(float[2,3] x) => (float[] y, float[] s) <int64 n = {4}> { y, s = Loop(n, , x) <body = b (int64 i, bool c, float[2,3] p) => (bool d, float[2,3] q, float[2,3] t) { d = Identity(c) q = Tanh(p) t = Neg(q) }> }",
        "(float16[4000,16] x, float16[16,9] w) => (int64[] y) { a = Tanh(x) b = Mul(a, x) m = MatMul(b, w) y = ArgMax <axis = 1> (m) }",
    ],
)
def test_no_false_alarm(graph):
    diagnosis = check(model_of(graph))
    assert diagnosis.ok, str(diagnosis)
    assert not diagnosis.answers[0].unchecked


@pinned
def test_noise_in_one_output_excuses_no_other():
    graph = """(int64[2] a, int64[2] b, float[64] x) => (int64[2] y, uint8[64] q, float z)
        <int64 one = {1}, float scale = {0.1}, float big = {1e9}> {
        r = Div(one, a) y = Mul(r, b) q = QuantizeLinear(x, scale) e = Exp(x) m = Mul(e, big) z = ReduceSum <keepdims = 0> (m) }"""
    inputs = {"a": [2, 3], "b": [2, 3], "x": np.linspace(0, 1, 64, dtype=np.float32)}
    assert check(model_of(graph), inputs=inputs).answers[0].optimizers == ["DivMulFusion"]


def test_a_function_has_its_default_attributes():
    function = '<domain: "local", opset_import: ["": 17]> F <k: float = 0.5> (a) => (b) { b = LeakyRelu <alpha: float = @k> (a) }'
    model = model_of("(float[8] x) => (float[8] y) { y = local.F(x) }", functions=function)
    [answer] = check(model).answers
    assert (answer.verdict, answer.result.max_abs_error, answer.unchecked) == ("agrees", 0, [])


def test_nodes_that_fail_only_on_guessed_inputs_do_not_block():
    graph = """(float[2,3] x, float[5,4] w) => (float[] y, float[] z) {
        [custom] u = local.Unknown(x) [product] y = MatMul(u, w) [lookup] z = Gather(w, u) }"""
    [answer] = check(model_of(graph)).answers
    assert [blocker.nodes for blocker in answer.blockers] == [["custom"]]
    assert [unchecked.node.types for unchecked in answer.unchecked] == [("float",), ("float",)]
    assert [unchecked.node.name for unchecked in answer.unchecked] == ["product", "lookup"]


def test_a_loop_that_the_reference_cannot_run_is_still_checked_inside():
    graph = """(float[2,2] x) => (float[2,2] y) <int64 n = {2}> { [loop] y = Loop(n, , x) <body =
        b (int64 i, bool c, float[2,2] p) => (bool d, float[2,2] q) { d = Identity(c) g = com.microsoft.Inverse(p) [bad] q = Tanh(g) }> }"""
    [answer] = check(model_of(graph), ["p=fakes:Planted,node=bad"]).answers
    assert [culprit.node.name for culprit in answer.culprits] == ["bad"]
    assert [unchecked.node.name for unchecked in answer.unchecked] == ["loop"]


@pytest.mark.parametrize(
    ("opset", "nodes", "unchecked"),
    [
        (9, "d, mask = Dropout(x) y = Relu(d)", 0),
        (11, "d, mask = Dropout(x) y = Relu(d)", 0),
        (
            17,
            "e = SequenceEmpty <dtype = 7> () s = SequenceInsert(e, n) t = Neg(n) u = SequenceInsert(s, t, n) c = ConcatFromSequence <axis = 0, new_axis = 1> (u) y = Cast <to = 1> (c)",
            0,
        ),
        (10, "r = Resize(x, shrink) y = Neg(r)", 1),
        (17, "s = Cast <to = 8> (x) y = Cast <to = 1> (s)", 1),
        (17, "y = local.F(x)", 0),
    ],
)
def test_no_false_alarm_where_the_reference_needs_help(opset, nodes, unchecked):
    older = '<domain: "local", opset_import: ["": 16]> F (a) => (b) { b = Tanh(a) }' * ("local" in nodes)
    graph = f"(float[1,1,2,4] x) => (float[] y) <int64 n = {{1}}, float[4] shrink = {{1, 1, 0.6, 0.6}}> {{ {nodes} }}"
    diagnosis = check(model_of(graph, opset, older))
    assert (diagnosis.ok, len(diagnosis.answers[0].unchecked)) == (not unchecked, unchecked), str(diagnosis)


def test_a_culprit_behind_a_sparse_initializer():
    model = model_of("(float[3] x) => (float[3] y) { a = Add(x, w) [bad] y = Exp(a) }")
    values, indices = onnx.numpy_helper.from_array(floats(2), "w"), onnx.numpy_helper.from_array(np.array([1]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [3]))
    assert [culprit.node.name for culprit in check(model, ["fakes:Planted,node=bad"]).answers[0].culprits] == ["bad"]


def test_nothing_compared_is_not_called_agreement():
    diagnosis = check(model_of("(float[2,2] x) => (float[2,2] y) { y = com.microsoft.Inverse(x) }"))
    assert "inconclusive: it runs; 0% of its nodes were checked" in str(diagnosis)


def test_several_data_sets(tmp_path):
    write_data_set(write_case(tmp_path) / "test_data_set_1", [floats(1, 2)], [])
    with pytest.raises(UsageError, match="test_data_set_1 has no outputs"):
        check(tmp_path)
    write_data_set(tmp_path / "test_data_set_1", [floats(1, 2)], [floats(1, 2)])
    assert "onnxruntime on test_data_set_1: runs, but is wrong" in str(check(tmp_path))


def test_inputs_of_any_kind_and_name():
    graph = "(seq(float[1]) s, string[1] file) => (float[] y, string[1] z) { y = ConcatFromSequence <axis = 0> (s) z = Identity(file) }"
    assert check(model_of(graph), inputs={"s": [floats(1), floats(2)], "file": np.array(["a"], object)}).ok


def test_inputs(tmp_path):
    model = model_of("(float[N] x) => (float[N] y) { y = Neg(x) }")
    assert check(model, inputs={"x": floats(1, 2, 3)}).inputs == {"x": "float[3]"}
    for options, words in [
        ({"inputs": {"x": np.ones(3)}}, r"is double\[3\], but the model takes float\[N\]"),
        ({"inputs": {"z": floats(1)}}, "'z'; choose from: x"),
        ({"dims": {"M": 1}}, "'M'; choose from: N"),
        ({"dims": {"N": 10**12}}, "past"),
    ]:
        with pytest.raises(UsageError, match=words):
            check(model, **options)
