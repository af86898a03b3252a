"""What "agrees" rests on: expected outputs, the oracle and second opinions."""

import json

import numpy as np
import onnx
import pytest
from helpers import cli, floats, model_of, write_case, write_data_set

from onnx_coverage import UsageError, check

pytestmark = pytest.mark.usefixtures("in_process")

UNKNOWN = "(float[2,2] x) => (float[2,2] y, float[2,2] z) { [inverse] a = com.microsoft.Inverse(x) y = Neg(a) z = Abs(x) unused = Exp(x) }"
X = {"x": floats([2, 1], [1, 3])}
RIGHT = {"y": -np.linalg.inv(X["x"]), "z": X["x"]}
OTHER = "other=other_runtime:Numpy"


def answer_on(graph, runtimes=None, inputs=X, **options):
    return check(model_of(graph), runtimes, inputs=inputs, **options).answers[0]


def test_an_unchecked_node_is_inconclusive(tmp_path):
    onnx.save(model_of(UNKNOWN), tmp_path / "m.onnx")
    done = cli("check", tmp_path / "m.onnx", "--json")
    [answer] = json.loads(done.stdout)["answers"]
    assert (done.returncode, answer["verdict"], answer["checked"]) == (3, "inconclusive", 2 / 3)
    text = cli("check", tmp_path / "m.onnx").stdout
    assert "66.6% of its nodes were checked" in text
    assert "--against" in text
    assert cli("check", tmp_path / "m.onnx", "--against", OTHER).returncode == 0
    assert cli("check", tmp_path / "m.onnx", "--runtime", "onnxruntime", "--runtime", "reference").returncode == 1


def test_a_node_that_reaches_no_output_needs_no_evidence():
    assert answer_on("(float[2,2] x) => (float[2,2] y) { a = com.microsoft.Inverse(x) y = Neg(x) }").verdict == "agrees"


@pytest.mark.parametrize("same", ["plain=onnxruntime,optimize=none", "onnxruntime.backend"])
def test_a_runtime_is_no_evidence_for_itself(same):
    assert answer_on(UNKNOWN, against=[same]).verdict == "inconclusive"


def test_runtimes_in_one_command_check_each_other():
    answers = check(model_of(UNKNOWN), ["onnxruntime", OTHER], inputs=X).answers
    assert [(a.verdict, a.checked, a.compared_with) for a in answers] == [
        ("agrees", 1, ["other", "the reference"]),
        ("agrees", 1, ["onnxruntime", "the reference"]),
    ]


def test_runtimes_that_disagree_both_differ_and_a_third_decides():
    wrong = "wrong=other_runtime:Numpy,by=1.01"
    answers = check(model_of(UNKNOWN), ["onnxruntime", wrong], inputs=X).answers
    assert [[(c.node.name, c.differs_from) for c in a.culprits] for a in answers] == [
        [("inverse", "wrong")],
        [("inverse", "onnxruntime")],
    ]
    answers = check(model_of(UNKNOWN), [wrong, "onnxruntime"], inputs=X, against=[OTHER]).answers
    assert [a.verdict for a in answers] == ["differs", "agrees"]


def test_two_that_agree_against_the_oracle_still_differ():
    graph = "(float[2,2] x) => (float[2,2] y) { a = Neg(x) y = Add(a, x) }"
    diagnosis = check(
        model_of(graph), ["fakes:Rewriting,op=Add,into=Min"], against=[f"{OTHER},wrong=yes", "onnxruntime"]
    )
    [answer] = diagnosis.answers
    assert (answer.verdict, answer.culprits[0].shared_with) == ("differs", ["other"])
    assert "It agrees with other, so the reference may be at fault" in str(diagnosis)


def test_expected_outputs_settle_the_nodes_that_reach_them():
    assert answer_on(UNKNOWN, expected=RIGHT).compared_with == ["the expected outputs"]
    assert answer_on(UNKNOWN, expected={"y": RIGHT["y"]}).verdict == "agrees"
    assert answer_on(UNKNOWN, expected={"z": RIGHT["z"]}).verdict == "inconclusive"
    assert answer_on(UNKNOWN, expected=RIGHT | {"y": RIGHT["y"] * 1.01}).verdict == "differs"
    planted = answer_on(UNKNOWN, ["fakes:Rewriting,op=Abs,into=Neg"], expected={"y": RIGHT["y"]})
    assert [culprit.node.op for culprit in planted.culprits] == ["Abs"]


def test_a_wrong_export_is_not_put_on_a_node():
    answer = answer_on("(float[2,2] x) => (float[2,2] y) { a = Neg(x) y = Abs(a) }", expected={"y": 2 * X["x"]})
    assert (answer.verdict, answer.culprits, answer.group) == ("differs", [], [])
    assert "suspect the export" in answer.remarks[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"inputs": X, "expected": {"w": X["x"]}}, "'w'; choose from: y, z"),
        ({"inputs": X, "expected": {"y": np.ones((2, 2))}}, r"is double\[2,2\], but the model declares float"),
        ({"inputs": X, "expected": {}}, "holds no output"),
        ({"expected": RIGHT}, "add --inputs"),
        ({"inputs": X, "expected": "missing.npz"}, "does not exist"),
    ],
)
def test_unusable_expected_outputs(options, words):
    with pytest.raises(UsageError, match=words):
        check(model_of(UNKNOWN), **options)


def test_expected_outputs_do_not_vouch_for_what_is_random(tmp_path):
    model = model_of("(float[2] x) => (float[2] y) { r = RandomUniformLike(x) [bad] y = Add(x, r) }")
    write_case(tmp_path, model, [floats(1, 2)], [floats(1.5, 2.5)])
    healthy, planted = check(tmp_path, ["onnxruntime", "fakes:Planted,node=bad"]).answers
    assert (healthy.verdict, [culprit.node.name for culprit in planted.culprits]) == ("agrees", ["bad"])


@pytest.mark.parametrize("source", ["m = Less(x, limit) a = Compress(x, m)", "a = Log(x)"])
def test_a_node_that_gets_no_values_is_not_checked(source, tmp_path):
    graph = f"(float[2] x) => (float[?] y) <float limit = {{-5}}> {{ {source} [idle] y = Exp(a) }}"
    answer = answer_on(graph, inputs={"x": floats(-1, -2)})
    assert (answer.verdict, [unchecked.node.name for unchecked in answer.unchecked]) == ("inconclusive", ["idle"])
    onnx.save(model_of(graph), tmp_path / "model.onnx")
    for number, x in enumerate([floats(-1, -2), floats(-9, 2), floats(-1, -2)]):
        write_data_set(tmp_path / f"test_data_set_{number}", [x], [])
    assert check(tmp_path).ok


def test_two_that_agree_on_the_whole_model_against_what_was_expected():
    answer = answer_on(UNKNOWN, expected=RIGHT | {"y": RIGHT["y"] * 1.01}, against=[OTHER])
    assert (answer.verdict, answer.remarks[0].partition(",")[0]) == ("differs", "It agrees with other")


def test_branches_that_are_not_taken_are_named():
    graph = """(float[2,2] x) => (float[2,2] y) <bool c = {1}> { y = If(c) <then_branch = t () => (float[2,2] p) { [bad] p = Neg(x) },
        else_branch = e () => (float[2,2] q) { a = Abs(x) q = Exp(a) }> }"""
    assert (answer_on(graph).verdict, answer_on(graph).not_taken) == ("agrees", 2)
    assert [culprit.node.name for culprit in answer_on(graph, ["fakes:Planted,node=bad"]).culprits] == ["bad"]


def test_a_model_that_the_binding_cannot_carry_is_inconclusive():
    diagnosis = check(model_of("(complex64[2] x) => (complex64[2] y) { y = Identity(x) }"), ["fakes:Lazy"])
    assert (diagnosis.exit_status, diagnosis.answers[0].checked) == (3, 0)
