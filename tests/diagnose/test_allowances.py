"""Each of `check`'s allowances, from just inside and from just outside."""

import numpy as np
import pytest
from helpers import floats, model_of
from hypothesis import given
from hypothesis import strategies as st

from onnx_coverage import ReferenceEvaluator, check
from onnx_coverage.diagnose import runtime_tasks
from onnx_coverage.diagnose.closeness import Gap, gap
from onnx_coverage.diagnose.noise import explains
from onnx_coverage.diagnose.opinions import judge
from onnx_coverage.diagnose.step import Step
from onnx_coverage.diagnose.step_oracle import StepOracle
from onnx_coverage.values.types import dtype_of

pytestmark = pytest.mark.usefixtures("in_process")


def outcome(node, inputs, change):
    """Of a runtime that gives the oracle's result for a node, changed."""
    step = Step(model_of(f"() => () {{ y = {node} }}").graph.node[0], {"": 17}, 8, inputs)
    step.expected = StepOracle().outputs(step)
    return judge(step, [np.asarray(change(step.expected[0]), step.expected[0].dtype)], StepOracle()).outcome


@pytest.mark.parametrize(
    ("element", "share"), [("float", 1e-4), ("double", 1e-4), ("float16", 1e-2), ("bfloat16", 5e-2)]
)
def test_a_node_may_differ_by_a_share_of_its_largest_value(element, share):
    x = np.array([0, -64, np.inf], dtype_of(element))
    found = [outcome("Neg(x)", {"x": x}, lambda y, by=by: y + floats(64 * share * by, 0, 0)) for by in (0.9, 1.1)]
    assert found == ["right", "differs"]


@given(st.sampled_from([1e4, 65504, 1e9, 3.4e38]), st.integers(1, 60), st.integers(1, 2), st.integers(0, 99))
def test_masked_values_excuse_nothing_in_the_others(mask, masked, kinds, seed):
    expected = np.random.default_rng(seed).uniform(-9, 9, 64).astype(np.float32)
    expected[:masked] -= np.float32(mask)
    expected[: kinds - 1] = -3e38
    got = expected.copy()
    got[-1] += 0.01
    assert gap(expected, got).largest > 1e-3
    assert gap(expected, np.where(expected < -99, np.nextafter(expected, 0), expected)).largest < 1e-6


def test_only_sums_are_allowed_for_what_cancels():
    inputs = {"x": floats(1000.1, -1000.1, -1e-4)}
    assert outcome("ReduceSum(x)", inputs, lambda y: y + 1e-4) == "right"
    assert outcome("ReduceSum(x)", inputs, lambda y: y + 0.1) == "differs"
    assert outcome("ReduceMin(x)", {"x": floats(1000, 1e-4)}, lambda y: y + 1e-4) == "differs"
    assert outcome("Floor(x)", {"x": floats(3)}, lambda y: y - 1) == "differs"


def test_a_quantizer_may_be_one_step_off_only_at_a_tie():
    def stepped(first, steps):
        inputs = {"x": floats(first, 0.31, 0.77, 0.52), "s": np.array(0.1, np.float32)}
        return outcome("QuantizeLinear(x, s)", inputs, lambda y: y + np.array(steps))

    assert stepped(0.25, [1, 0, 0, 0]) == "right"
    assert stepped(0.25, [1, 1, 1, 1]) == stepped(0.25, [4, 0, 0, 0]) == stepped(0.22, [1, 0, 0, 0]) == "differs"


@pytest.mark.parametrize(
    ("found", "is_explained"),
    [
        (Gap(0.029, 0.0029, bias=0.012), True),
        (Gap(0.031, 0.001), False),
        (Gap(0.01, 0.0031), False),
        (Gap(0.01, 0.001, bias=0.014), False),
        (Gap(np.inf, np.inf, "finiteness"), False),
    ],
)
def test_rounding_explains_three_times_what_it_was_seen_to_do(found, is_explained):
    assert explains([Gap(0.01, 0.0005), Gap(0.001, 0.001, bias=0.001)], found) == is_explained


FLOAT = "(float[4000] x) => (float[4000] y) { a = Abs(x) y = Neg(a) }"
HALF = "(float16[4000] x) => (float16[4000] y) { a = Sqrt(x) y = Neg(a) }"
QUANTIZED = (
    "(float[4000] x) => (float[4000] y) <float s = {0.25}> { q = QuantizeLinear(x, s) y = DequantizeLinear(q, s) }"
)
LABELS = "(float16[4000] x) => (int64[4000] y) { a = Abs(x) y = Cast <to = 7> (a) }"
INTEGERS = "(int64[4000] x) => (int64[4000] y) { a = Abs(x) y = Neg(a) }"


@pytest.mark.parametrize(
    ("graph", "inside", "outside"),
    [(FLOAT, 0.00008, 0.00012), (HALF, 0.008, 0.012), (QUANTIZED, 0.25, 0.5), (LABELS, 0, 1), (INTEGERS, 0, 1)],
)
def test_a_fault_that_shows_only_in_the_whole_model(graph, inside, outside):
    inputs = {"x": np.full(4000, 8 if graph == QUANTIZED else 1, dtype_of(graph[1:].partition("[")[0]))}
    runtimes = [f"a=fakes:Drifting,by={inside}", f"b=fakes:Drifting,by={outside}"]
    answers = check(model_of(graph), runtimes, inputs=inputs).answers
    assert [(a.verdict, a.culprits, len(a.group)) for a in answers] == [("agrees", [], 0), ("differs", [], 2)]


def test_a_tenth_of_a_quantized_output_may_be_one_step_off():
    runtimes = [f"n{count}=fakes:Drifting,by=0.25,count={count}" for count in (400, 401)]
    answers = check(model_of(QUANTIZED), runtimes, inputs={"x": np.full(4000, 8, np.float32)}).answers
    assert [answer.verdict for answer in answers] == ["agrees", "differs"]


def chaotic(turns):
    steps = " ".join(f"m{n} = Mul(x{n}, nine) x{n + 1} = Sin(m{n})" for n in range(turns))
    return model_of(f"(float[256] x0) => (float[256] x{turns}) <float nine = {{9}}> {{ {steps} }}")


def test_a_model_that_amplifies_rounding():
    [mild] = check(chaotic(5)).answers
    assert (mild.verdict, mild.difference > 1e-4, mild.rounding > mild.difference / 3) == ("agrees", True, True)
    diagnosis = check(chaotic(20), ["onnxruntime", "nan=fakes:Scaling,by=nan", "small=fakes:Scaling,by=0.7"])
    assert [(answer.verdict, answer.checked) for answer in diagnosis.answers] == [
        ("inconclusive", 1),
        ("differs", 1),
        ("differs", 1),
    ]
    assert "every node is right, but the whole model amplifies rounding" in str(diagnosis)


def test_a_random_output_may_be_nan_where_a_draw_makes_it_so():
    graph = "(float[1] x) => (float[1] y) { r = RandomNormalLike <seed = {}.0> (x) y = Log(r) }"
    assert all(check(model_of(graph.replace("{}", str(seed)))).ok for seed in range(6))


def test_a_half_that_is_only_widened_excuses_nothing():
    model = model_of(
        "(float16[8] m, float[8] x) => (float[8] y, float16[8] z) { w = Cast <to = 1> (m) y = Add(x, w) z = Sqrt(m) }"
    )
    inputs = {"m": np.ones(8, np.float16), "x": np.ones(8, np.float32)}
    for expected in (None, {"y": 2 * inputs["x"], "z": inputs["m"]}):
        assert (
            check(model, ["fakes:Drifting,by=0.002"], inputs=inputs, expected=expected).answers[0].verdict == "differs"
        )


def test_a_sigmoid_of_very_negative_logits():
    model = model_of("(float[64] x) => (float[64] y) { a = Neg(x) y = Sigmoid(a) }")
    assert check(model, inputs={"x": np.linspace(11, 14, 64, dtype=np.float32)}).ok


def test_a_chaotic_loop_at_the_end_of_a_model():
    graph = """(float[64] x) => (float[64] y) <int64 n = {40}, float nine = {9}> { y = Loop(n, , x) <body =
        b (int64 i, bool c, float[64] p) => (bool d, float[64] q) { d = Identity(c) m = Mul(p, nine) q = Sin(m) }> }"""
    assert check(model_of(graph)).answers[0].amplifies


def test_precision_that_avoids_an_overflow_is_no_fault():
    graph = "(float16[8] x) => (float16[8] y) { [square] a = Mul(x, x) b = Sqrt(a) y = Div(x, b) }"
    [answer] = check(model_of(graph), inputs={"x": np.full(8, 300, np.float16)}).answers
    assert answer.verdict == "agrees" or answer.result.reason.startswith("square overflows")


DRAWS = {
    "If": """(float[4] x) => (float[4] y) <bool c = {1}> { y = If(c) <else_branch = e () => (float[4] q) { q = Neg(x) },
        then_branch = t () => (float[4] p) { r = RandomUniformLike(x) p = Add(x, r) }> }""",
    "Loop": """(float[4] x) => (float[4] y) <int64 n = {3}> { y = Loop(n, , x) <body = b (int64 i, bool c, float[4] p)
        => (bool d, float[4] q) { d = Identity(c) r = RandomUniformLike(p) q = Add(p, r) }> }""",
    "Dropout": "(float[4] x) => (float[4] y) <float r = {0.5}, bool t = {1}> { d, mask = Dropout(x, r, t) y = Add(d, x) }",
}


@pytest.mark.parametrize("graph", DRAWS.values(), ids=DRAWS)
def test_a_draw_excuses_nothing_around_it(graph):
    answers = check(model_of(graph), ["onnxruntime", "fakes:Drifting,by=0.5,alone=yes"]).answers
    assert [answer.verdict for answer in answers] == ["agrees", "differs"]


def test_a_random_output_keeps_a_shape_that_no_draw_decides(monkeypatch):
    run = runtime_tasks._run

    def cut(spec, case, data=None, loaded=None):
        is_whole = [node.op_type for node in case.model.graph.node] == ["RandomNormalLike", "Add"] and data
        return [output[:1] if is_whole else output for output in run(spec, case, data, loaded)]

    monkeypatch.setattr(runtime_tasks, "_run", cut)
    [answer] = check(model_of("(float[4] x) => (float[4] y) { r = RandomNormalLike(x) y = Add(r, x) }")).answers
    assert answer.result.reason == "y: expected float[4], got float[1]"
    sized = "(float[64] x) => (int64[1,?] y) { r = RandomNormalLike(x) p = Relu(r) y = NonZero(p) }"
    assert check(model_of(sized)).ok


def test_a_level_is_named_where_no_optimizer_is(monkeypatch):
    def run(spec, case, data=None, loaded=None):
        is_optimized = len(case.model.graph.node) > 1 and dict(spec.options).get("optimize") != "none"
        outputs = ReferenceEvaluator(case.model).run(None, (data or case.data_sets[0]).inputs)
        return [output + np.float32(5e-4 * is_optimized) for output in outputs]

    monkeypatch.setattr(runtime_tasks, "_run", run)
    [answer] = check(model_of(FLOAT), inputs={"x": np.ones(4000, np.float32)}).answers
    assert (answer.verdict, answer.level, len(answer.group)) == ("optimizer", "basic", 2)


def test_an_integer_node_that_is_one_off_is_a_culprit():
    [answer] = check(model_of(INTEGERS), ["fakes:Drifting,by=1,alone=yes"]).answers
    assert "Abs" in [culprit.node.op for culprit in answer.culprits]
