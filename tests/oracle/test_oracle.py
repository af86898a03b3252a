"""The oracle against onnxruntime, on seeded attributes that no official case has. A difference is a false alarm."""

from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from helpers import model_of, pinned
from onnx import helper

from onnx_coverage import ReferenceEvaluator, analyze, enumerate_onnx_tests
from onnx_coverage.diagnose import opinions
from onnx_coverage.diagnose.step import Step
from onnx_coverage.diagnose.step_oracle import StepOracle
from onnx_coverage.oracle.expected import NoOracleError, expected_outputs
from onnx_coverage.oracle.kernels import KERNELS
from onnx_coverage.scenarios.execution import judge


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one(self, *choices):
        return choices[self.random.integers(len(choices))]

    def some(self, count, *choices):
        return [self.one(*choices) for _ in range(count)]

    def data(self, *shape):
        return self.random.uniform(-1, 1, shape).astype(np.float32)

    def image(self, rank=2):
        return self.data(2, 4, *self.some(rank, 5, 6, 7))

    def window(self, rank):
        padding = self.one({}, {"pads": self.some(2 * rank, 0, 1)}, {"auto_pad": self.one("SAME_UPPER", "SAME_LOWER")})
        dilations = {"dilations": self.some(rank, 1, 2)} if "auto_pad" not in padding else {}
        strides = self.one({}, {"strides": self.some(rank, 1, 2)})
        return {"kernel_shape": self.some(rank, 2, 3)} | strides | padding | dilations


def convolution(draw, op):
    rank, group = draw.one(1, 2), draw.one(1, 2, 4)
    attributes = draw.window(rank) | {"group": group}
    channels = (8, 4 // group) if op == "Conv" else (4, 8 // group)
    return [draw.image(rank), draw.data(*channels, *attributes["kernel_shape"]), draw.data(8)], attributes


def pool(draw, op):
    rank = draw.one(1, 2, 2, 3)
    attributes = draw.window(rank)
    attributes |= {} if "auto_pad" in attributes else {"ceil_mode": draw.one(0, 1)}
    extra = {"AveragePool": {"count_include_pad": draw.one(0, 1)}, "LpPool": {"p": draw.one(1, 2)}}
    return [draw.image(rank)], attributes | extra.get(op, {})


def resize(draw, op):
    x, mode = draw.image(), draw.one("nearest", "linear", "cubic")
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": draw.one("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"),
        "nearest_mode": draw.one("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
    }
    scales = np.array([1, 1, *draw.some(2, 0.5, 1, 1.5, 2)], np.float32)
    return [x, None, *draw.one([scales], [None, np.array([2, 4, *draw.some(2, 1, 3, 8, 12)])])], attributes


def recurrent(draw, op):
    gates, direction = {"RNN": 1, "GRU": 3, "LSTM": 4}[op], draw.one("forward", "reverse", "bidirectional")
    ways = 1 + (direction == "bidirectional")
    inputs = [
        draw.data(3, 2, 4),
        draw.data(ways, 2 * gates, 4),
        draw.data(ways, 2 * gates, 2),
        draw.data(ways, 4 * gates),
    ]
    inputs += [draw.one(None, np.int32([3, 3]), np.int32([3, 1])), draw.data(ways, 2, 2)]
    relu = ["Relu"] * ways * {"RNN": 1, "GRU": 2, "LSTM": 3}[op]
    extra = draw.one({}, {}, {"clip": 0.3}, {"activations": relu}, {"linear_before_reset": 1} if op == "GRU" else {})
    return inputs, {"hidden_size": 2, "direction": direction} | extra


def along_an_axis(draw, op):
    return [draw.image()], draw.one({}, {"axis": draw.one(0, 1, 2, 3)})


MAKERS = {
    **dict.fromkeys(("Conv", "ConvTranspose"), convolution),
    **dict.fromkeys(("MaxPool", "AveragePool", "LpPool"), pool),
    **dict.fromkeys(("RNN", "GRU", "LSTM"), recurrent),
    **dict.fromkeys(("Softmax", "LogSoftmax", "Hardmax", "ArgMax", "Flatten"), along_an_axis),
    **dict.fromkeys(("GlobalMaxPool", "GlobalAveragePool"), lambda draw, op: ([draw.image(draw.one(1, 2, 3))], {})),
    "Resize": resize,
    "LRN": lambda draw, op: ([draw.image()], {"size": draw.one(3, 5), "alpha": 0.5}),
    "LpNormalization": lambda draw, op: ([draw.image()], {"p": draw.one(1, 2), "axis": draw.one(1, -1)}),
    "BatchNormalization": lambda draw, op: ([draw.image(draw.one(0, 1, 2)), *np.abs(draw.data(4, 4))], {}),
    "InstanceNormalization": lambda draw, op: ([draw.image(draw.one(1, 2, 3)), *draw.data(2, 4)], {}),
    "LayerNormalization": lambda draw, op: ([draw.data(2, 3, 4), draw.data(4)], {"axis": draw.one(-1, 1)}),
    "PRelu": lambda draw, op: ([draw.data(4, 4, 4), draw.data(*draw.one((4,), (4, 1), (4, 1, 1), (1,)))], {}),
    "DepthToSpace": lambda draw, op: ([draw.image()], {"blocksize": 2, "mode": draw.one("DCR", "CRD")}),
    "Pad": lambda draw, op: (
        [draw.image(), np.array([0, 0, *draw.some(2, -1, 0, 2), 0, 0, *draw.some(2, -1, 0, 2)])],
        {"mode": draw.one("constant", "edge", "reflect")},
    ),
    "Slice": lambda draw, op: (
        [
            draw.image(),
            *np.array([draw.some(1, -9, -2, 0, 9), draw.some(1, -9, 3, 99), [2], draw.some(1, -2, -1, 1, 3)]),
        ],
        {},
    ),
    "CumSum": lambda draw, op: (
        [draw.image(), np.array(draw.one(1, -1))],
        {"exclusive": draw.one(0, 1), "reverse": draw.one(0, 1)},
    ),
    "GatherElements": lambda draw, op: (
        [draw.data(3, 4), np.array([draw.some(2, -1, 0, 2)])],
        {"axis": draw.one(0, 1, -1)},
    ),
    "GridSample": lambda draw, op: (
        [draw.image(), 1.3 * draw.data(2, 2, 2, 2)],
        {"padding_mode": draw.one("zeros", "border", "reflection"), "align_corners": draw.one(0, 1)},
    ),
}


@pinned
@pytest.mark.parametrize("op", MAKERS)
def test_the_oracle_agrees_with_onnxruntime_or_abstains(op):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    compared, wrong = 0, []
    for seed in range(30):
        draw = Draw(seed)
        values, attributes = MAKERS[op](draw, op)
        names = ["" if value is None else f"x{index}" for index, value in enumerate(values)]
        inputs = {name: value for name, value in zip(names, values, strict=True) if name}
        step = Step(helper.make_node(op, names, ["y"], **attributes), {"": draw.one(11, 13, 17, 22)}, 10, inputs)
        try:
            got = onnxruntime.InferenceSession(step.case().model.SerializeToString(), options).run(None, inputs)
        except Exception:  # the operator or an attribute is newer than the opset
            continue
        try:
            step.expected = StepOracle().outputs(step)
        except NoOracleError:
            continue
        compared += 1
        if opinions.judge(step, got, StepOracle()).outcome != "right":
            wrong.append((step.opsets, attributes, [v.tolist() if v.size < 9 else v.shape for v in inputs.values()]))
    assert not wrong
    assert compared


def outputs_seen_by_hooks(model, inputs):
    seen = []
    analyze(model, SimpleNamespace(end_run=lambda outputs: seen.extend(outputs.values())), inputs)
    return seen


@pytest.mark.parametrize(
    "node",
    [
        "Softmax(x)",
        "BatchNormalization(x, k, k, k, k)",
        "Loop(n, , x) <body = b (int64 i, bool c, float[] p) => (bool d, float[] q) { d = Identity(c) q = Softmax(p) }>",
        "DequantizeLinear(b, s)",
    ],
)
def test_hooks_and_the_public_evaluator_see_old_opsets_as_they_were_meant(node):
    constants = "<float[2] k = {2, 3}, int64 n = {2}, int8[2] b = {1, -3}, float s = {0.5}>"
    model, inputs = (
        model_of(f"(float[2,2,2] x) => (float[] y) {constants} {{ y = {node} }}", 11),
        {"x": Draw(0).data(2, 2, 2)},
    )
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    np.testing.assert_allclose(outputs_seen_by_hooks(model, inputs), expected, rtol=1e-5)
    np.testing.assert_allclose(ReferenceEvaluator(model).run(None, inputs), expected, rtol=1e-5)


def test_hooks_warn_where_the_result_is_open():
    model = model_of("(float[2] x) => (string[2] y) { y = Cast <to = 8> (x) }")
    with pytest.warns(UserWarning, match="unreliable on this Cast"):
        outputs_seen_by_hooks(model, {"x": Draw(0).data(2)})


@pinned
@pytest.mark.slow
def test_our_kernels_give_the_official_outputs():
    compared, others = set(), {}
    for test in (*enumerate_onnx_tests("node", lambda name: "_expanded" not in name), *enumerate_onnx_tests("extra")):
        if ops := {node.op_type for node in test.onnx_model.graph.node} & {*KERNELS, "Loop", "Scan"}:
            compared |= ops
            try:
                got = expected_outputs(test.onnx_model, test.tests[0].inputs)
            except NoOracleError:
                others[test.name] = "abstains"
                continue
            if judge(test._case, test.tests[0], got, test._case.tolerance).kind:
                others[test.name] = "differs"
    assert KERNELS.keys() - compared == {"TreeEnsembleClassifier", "TreeEnsembleRegressor"}
    assert others == {
        # The case counts what ceil_mode reaches past the input as padding. No runtime does, nor do its 2-D siblings.
        "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": "differs",
        "test_resize_downsample_scales_cubic_align_corners": "abstains",
        "test_resize_downsample_scales_linear_align_corners": "abstains",
        "test_scan_sum": "abstains",  # opset 8
    }


def test_the_oracle_abstains_where_its_shape_contradicts_inference():
    inputs = {"x": Draw(0).data(2)}
    assert expected_outputs(model_of("(float[2] x) => (float[2] y) { y = Neg(x) }"), inputs)[0].shape == (2,)
    with pytest.raises(NoOracleError, match="disagree on its shape"):
        expected_outputs(model_of("(float[2] x) => (float[3] y) { y = Neg(x) }"), inputs)


def test_a_model_is_mended_however_it_is_given(tmp_path):
    function = '<domain: "local", opset_import: ["": 17]> F <k: float = 0.5> (a) => (b) { b = LeakyRelu <alpha: float = @k> (a) }'
    content = model_of("(float[1] x) => (float[1] y) { y = local.F(x) }", functions=function).SerializeToString()
    (tmp_path / "m.onnx").write_bytes(content)
    for given in (content, str(tmp_path / "m.onnx")):
        assert ReferenceEvaluator(given).run(None, {"x": np.float32([-4])})[0].tolist() == [-2]


def test_the_oracle_abstains_on_the_probabilities_of_three_classes():
    attributes = "classlabels_ints = [1, 2, 3], vectors_per_class = [1, 1, 1], support_vectors = [1.0, 2.0, 3.0], rho = [0.0, 0.0, 0.0], kernel_params = [1.0, 0.0, 1.0], coefficients = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0], prob_a = [1.0, 1.0, 1.0], prob_b = [0.0, 0.0, 0.0]"
    model = model_of(f"(float[1,1] x) => (y, z) {{ y, z = ai.onnx.ml.SVMClassifier <{attributes}> (x) }}")
    with pytest.raises(NoOracleError, match="unreliable on this SVMClassifier"):
        expected_outputs(model, {"x": Draw(0).data(1, 1)})
