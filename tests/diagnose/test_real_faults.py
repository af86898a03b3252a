"""Models on which an answer is easily misleading, and models rebuilt from public bug reports."""

import json

import pytest
from helpers import DATA, pinned, require

from onnx_coverage import check
from onnx_coverage.cases.folders import read_case

UNWARNED = json.loads((DATA / "unwarned/expected.json").read_text())


def diagnose(name, *runtimes):
    require(runtimes[0])
    folder = DATA / "misjudged" / name
    return check(folder / "model.onnx", runtimes, inputs=folder / "inputs.npz")


@pytest.mark.parametrize(
    ("name", "runtime", "culprits", "group"),
    [
        ("contrib_self_compare", "fakes:Rewriting,op=BiasGelu,into=Gelu,inputs=1", ["BiasGelu"], []),
        ("mask_hides_add", "fakes:Rewriting,op=Add,into=Min", ["Add"], []),
        ("quant_allowance", "fakes:Scaling,by=1.14,ops=Relu", [], ["DequantizeLinear", "Relu"]),
        ("random_hides_output", "fakes:Scaling,by=nan,ops=Tanh", [], ["Add", "Tanh"]),
        ("random_hides_output", "fakes:Scaling,by=nan,ops=Mul+RandomNormalLike", [], ["RandomNormalLike", "Mul"]),
        ("random_hides_output", "fakes:Scaling,by=1.01,ops=Tanh", [], ["Add", "Tanh"]),
    ],
)
def test_no_allowance_hides_a_fault(in_process, name, runtime, culprits, group):
    planted, healthy = diagnose(name, runtime, "onnxruntime").answers
    assert (planted.verdict, healthy.verdict, healthy.checked) == ("differs", "agrees", 1)
    assert ([culprit.node.op for culprit in planted.culprits], [node.op for node in planted.group]) == (culprits, group)


@pytest.mark.slow
@pinned
class TestOtherRuntimes:
    def test_an_lstm_with_lengths(self):
        opencv, onnxruntime = diagnose("lstm_lengths", "opencv", "onnxruntime").answers
        assert ([culprit.node.op for culprit in opencv.culprits], onnxruntime.verdict) == (["LSTM"], "agrees")

    def test_an_unnamed_batch(self):
        assert diagnose("tract_unnamed_batch", "tract").ok

    def test_the_blockers_explain_the_headline(self):
        [answer] = diagnose("tract_wrong_blocker", "tract").answers
        assert [(blocker.op, blocker.reason == answer.result.reason) for blocker in answer.blockers] == [
            ("Div", True),
            ("Attention", False),
        ]
        assert answer.blockers[1].remedy == "runs with m as float32"

    def test_types_are_not_guessed(self):
        assert diagnose("guessed_blockers", "opencv").answers[0].blockers[1].types == ("float",)

    def test_a_lenient_runtime_is_not_blamed_for_a_baked_size(self):
        require("openvino")
        [answer] = check(DATA / "misjudged/one_shape_only/model.onnx", ["openvino"]).answers
        assert (answer.verdict, answer.rejection.node.op) == ("inconclusive", "Reshape")

    @pytest.mark.parametrize("name", [name for name, fault in UNWARNED.items() if fault["runtime"] != "static_shape"])
    def test_a_reported_bug_gets_its_place(self, name):
        fault, folder = UNWARNED[name], DATA / "unwarned" / name
        require(fault["runtime"])
        inputs = read_case(folder, name).data_sets[0].inputs
        [answer] = check(folder / "model.onnx", [fault["runtime"]], inputs=inputs).answers
        named = [*answer.blockers, *answer.group, *(culprit.node for culprit in answer.culprits)]
        assert answer.result.status == fault["status"]
        assert answer.optimizers if fault["op"] == "(model)" else fault["op"] in [place.op for place in named]
