"""Each of `check`'s allowances, from just inside and from just outside."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import floats, model_of

from onnx_coverage import ReferenceEvaluator, check
from onnx_coverage.cases.case import Case
from onnx_coverage.diagnose import tasks, whole
from onnx_coverage.diagnose.closeness import allowance, compare_within
from onnx_coverage.diagnose.findings import Node
from onnx_coverage.diagnose.step import step_in
from onnx_coverage.values.types import dtype_of

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.parametrize(
    ("element", "share"), [("float", 1e-4), ("double", 1e-4), ("float16", 1e-2), ("bfloat16", 5e-2)]
)
def test_a_node_may_differ_by_a_share_of_its_largest_value(element, share):
    expected = np.array([1, -200, np.inf], dtype_of(element))
    assert allowance("Neg", {"x": -expected}, expected) == pytest.approx(200 * share)


def test_only_sums_are_allowed_for_what_cancels():
    inputs, expected = {"x": floats(1000, -1000)}, floats(0)
    assert allowance("ReduceSum", inputs, expected) == pytest.approx(1e-3)
    assert allowance("ReduceMax", inputs, expected) < 1e-20


def test_only_a_quantizer_to_floats_is_allowed_a_step_of_them():
    narrow = np.array([100], dtype_of("float8e4m3fn"))
    assert allowance("QuantizeLinear", {"x": floats(96)}, narrow) == pytest.approx(0.15 * 96)
    assert allowance("DynamicQuantizeLinear", {"x": np.uint8([1])}, floats(96)) == pytest.approx(1e-4 * 96)


@pytest.mark.parametrize(("got", "steps", "differs"), [(5, 0, False), (6, 0, True), (6, 1, False), (7, 1, True)])
def test_integers_may_differ_only_by_the_steps_given(got, steps, differs):
    assert bool(compare_within(["y"], [np.uint8([5])], [np.uint8([got])], [9.0], set(), steps).kind) == differs


FLOAT = "(float[4000] x) => (float[4000] y) { a = Abs(x) y = Neg(a) }"
HALF = "(float16[4000] x) => (float16[4000] y) { a = Abs(x) y = Neg(a) }"
QUANTIZED = (
    "(float[4000] x) => (float[4000] y) <float s = {0.25}> { q = QuantizeLinear(x, s) y = DequantizeLinear(q, s) }"
)
LABELS = "({}[4000] x) => (int64[4000] y) {{ a = Abs(x) y = Cast <to = 7> (a) }}"
INTEGERS = "(int64[4000] x) => (int64[4000] y) { a = Abs(x) y = Neg(a) }"


@pytest.mark.parametrize(
    ("graph", "inside", "outside"),
    [
        (FLOAT, "by=0.0008", "by=0.0012"),
        (HALF, "by=0.008", "by=0.012"),
        (QUANTIZED, "by=0.14", "by=0.16"),
        (LABELS.format("float"), "by=1,count=4", "by=1,count=5"),
        (LABELS.format("float16"), "by=1,count=200", "by=1,count=201"),
        (INTEGERS, "by=0", "by=1"),
    ],
)
def test_a_fault_that_shows_only_in_the_whole_model(graph, inside, outside):
    model = model_of(graph)
    inputs = {"x": np.ones(4000, dtype_of(graph[1:].partition("[")[0]))}
    answers = check(model, [f"a=fakes:Drifting,{inside}", f"b=fakes:Drifting,{outside}"], inputs=inputs).answers
    assert [(answer.verdict, answer.culprits) for answer in answers] == [("agrees", []), ("differs", [])]


def scope_of(model, x, expected):
    """What a pass over a one-node model leaves behind."""
    return SimpleNamespace(
        subject=SimpleNamespace(case=Case("c", model)),
        graph=model.graph,
        given={"x": x},
        value=lambda name: expected,
        of_producer=lambda name, what: Node("", "", None, ("float",)) if what == "node" else None,
        step=lambda node: step_in(model, node, {"x": x}),
    )


@pytest.mark.parametrize(
    ("x", "unoptimized", "inside", "outside"),
    [(1, 1, 1.00009, 1.00011), (1, 1.001, 1.009, 1.011), (1, 1.1, 1.14, 1.16), (1e6, 2, 1.9, 2.1)],
    ids=["no drift", "ten times the drift", "at most 0.15", "a millionth of the terms"],
)
def test_drift_with_optimizations_off_widens_the_allowance(x, unoptimized, inside, outside):
    model = model_of("(float[1] x) => (float[1] y) { y = Sign(x) }")
    scope = scope_of(model, floats(x), floats(1))
    kinds = [whole.compare(scope, [floats(got)], [floats(unoptimized)], 1.0).kind for got in (inside, outside)]
    assert kinds == ["", "values"]


@pytest.mark.parametrize(("flips", "kind"), [(6, ""), (7, "values")])
def test_labels_may_flip_twice_as_often_as_with_optimizations_off(flips, kind):
    model, labels = model_of("(float[9] x) => (int64[9] y) { y = Cast <to = 7> (x) }"), np.zeros(9, np.int64)
    scope = scope_of(model, np.zeros(9, np.float32), labels)
    got, unoptimized = ((np.arange(9) < count).astype(np.int64) for count in (flips, 3))
    assert whole.compare(scope, [got], [unoptimized], 1.0).kind == kind


@pytest.mark.parametrize(("step", "kind"), [(1, ""), (2, "values")])
def test_a_quantized_output_may_be_one_step_off(step, kind):
    model = model_of("(float[99] x) => (uint8[99] y) <float s = {1}> { y = QuantizeLinear(x, s) }")
    scope = scope_of(model, np.zeros(99, np.float32), np.zeros(99, np.uint8))
    assert whole.compare(scope, [np.full(99, step, np.uint8)], None, 1.0).kind == kind


def test_a_runtime_whose_optimizations_can_be_switched_off_gets_no_margin(monkeypatch):
    def run(spec, case, data):
        is_optimized = len(case.model.graph.node) > 1 and dict(spec.options).get("optimize") != "none"
        return [
            output + np.float32(5e-4 * is_optimized) for output in ReferenceEvaluator(case.model).run(None, data.inputs)
        ]

    monkeypatch.setattr(tasks, "_run", run)
    [answer] = check(model_of(FLOAT), inputs={"x": np.ones(4000, np.float32)}).answers
    assert (answer.verdict, answer.level) == ("optimizer", "basic")


def test_an_integer_node_that_is_one_off_is_a_culprit():
    [answer] = check(model_of(INTEGERS), ["fakes:Drifting,by=1,alone=yes"]).answers
    assert [culprit.node.op for culprit in answer.culprits] == ["Abs", "Neg"]
