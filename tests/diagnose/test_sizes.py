"""Generated inputs, and the second size that they try."""

import numpy as np
import pytest
from fakes import Planted
from helpers import model_of

from onnx_coverage import UsageError, check

pytestmark = pytest.mark.usefixtures("in_process")

BAKED = "(float[b,t,2] x) => (float[b,16] y) <int64[2] s = {0, 16}> { a = Neg(x) [flat] r = Reshape(a, s) y = Abs(r) }"


def test_a_baked_size_blames_no_runtime():
    diagnosis = check(model_of(BAKED), ["onnxruntime", "reference"])
    for answer in diagnosis.answers:
        assert (answer.verdict, answer.blockers, answer.checked) == ("inconclusive", [], 1)
        assert (answer.rejection.node.name, answer.rejection.inputs) == ("flat", "b=3, t=5")
    assert "accepts only some sizes" in str(diagnosis)


def test_sizes_can_be_pinned():
    assert check(model_of(BAKED), dims={"t": 8}).data_sets == ["b=2, t=8", "b=3, t=8"]
    assert check(model_of(BAKED), dims={"t": 8}).ok
    assert check(model_of(BAKED), dims={"t": 8, "b": 1}).data_sets == ["b=1, t=8"]
    assert check(model_of(BAKED), inputs={"x": np.ones((1, 8, 2), np.float32)}).ok
    assert check(model_of(BAKED), dims={"t": 7}).answers[0].rejection.inputs == "b=2, t=7"


def test_a_runtime_that_is_wrong_at_the_second_size_only(monkeypatch):
    prepare = Planted.prepare

    def wrong_at_five(model, device="CPU"):
        right, wrong = prepare(model), prepare(model, node="bad")
        return type(right)(lambda *inputs: (wrong if len(inputs[0]) == 5 else right).run(inputs))

    monkeypatch.setattr(Planted, "prepare", staticmethod(wrong_at_five))
    [answer] = check(
        model_of("(float[n] x) => (float[n] y) { a = Neg(x) [bad] y = Exp(a) }"), ["fakes:Planted"]
    ).answers
    assert (answer.data_set, [culprit.node.name for culprit in answer.culprits]) == ("n=5", ["bad"])


def test_a_runtime_that_keeps_state_from_the_first_size():
    [answer] = check(model_of("(float[n] x) => (float[n] y) { y = Neg(x) }"), ["fakes:Forgetful"]).answers
    assert (answer.verdict, answer.group) == ("differs", [])
    assert "loaded afresh" in answer.remarks[0]


def test_the_second_size_is_one_that_inference_accepts():
    graph = "(float[1,1,h] x) => (float[1,1,?] y) { y = MaxPool <kernel_shape = [7]> (x) }"
    diagnosis = check(model_of(graph))
    assert (diagnosis.data_sets, diagnosis.ok) == (["h=8", "h=16"], True)


def test_a_language_model_gets_a_prompt_and_then_a_token():
    graph = """(float[b,sequence,32] q, int64[b,total_sequence] attention_mask, float[b,2,past_sequence,16] k, float[b,2,past_sequence,16] v)
        => (float[b,sequence,32] y, float[b,2,total_sequence,16] pk, float[b,2,total_sequence,16] pv) <int64[1] axis = {1}, int64 one = {1}> {
        n = ReduceSum(attention_mask, axis) m = Sub(n, one) last = Cast <to = 6> (m)
        s = Shape(attention_mask) t = Gather(s, one) total = Cast <to = 6> (t)
        y, pk, pv = com.microsoft.GroupQueryAttention <num_heads = 2, kv_num_heads = 2> (q, q, q, k, v, last, total) }"""
    diagnosis = check(model_of(graph))
    assert diagnosis.data_sets == [
        "b=2, sequence=8, total_sequence=8, past_sequence=0",
        "b=3, sequence=1, total_sequence=6, past_sequence=5",
    ]
    assert diagnosis.ok, str(diagnosis)


def test_an_unknown_rank_asks_for_inputs():
    with pytest.raises(UsageError, match="rank of its input 'x'; give --inputs"):
        check(model_of("(float[] x) => (float[] y) { y = Neg(x) }"))
