import numpy as np
import onnx
import pytest
from helpers import floats, model_of

from onnx_coverage import ReferenceEvaluator, UsageError, analyze, enumerate_onnx_tests


class Log:
    def __init__(self):
        self.events, self.calls = [], []

    def start_analysis(self):
        self.events.append("start")

    def end_analysis(self):
        self.events.append("end")

    def start_run(self, inputs):
        self.events.append(f"run {','.join(inputs)}")

    def end_run(self, outputs):
        self.events.append(f"ran {','.join(outputs)}")

    def pre_default(self, call):
        self.events.append(f"<{call.node.op_type}")

    def post_default(self, call):
        self.events.append(f"{call.node.op_type}>")
        self.calls.append(call)


def only_call(node, opset=18, **shapes):
    """Inputs whose name starts with w are initializers."""
    arrays = {name: np.random.default_rng(0).random(shape, np.float32) for name, shape in shapes.items()}
    fed = {name: array for name, array in arrays.items() if name[0] != "w"}
    model = model_of(
        f"({', '.join(f'float[] {name}' for name in fed)}) => ({node.partition('=')[0]}) {{ {node} }}", opset
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(arrays[name], name) for name in arrays.keys() - fed)
    analyze(model, log := Log(), fed)
    [call] = log.calls
    assert call.node == model.graph.node[0]
    assert all(np.array_equal(call.values[name], array) for name, array in arrays.items())
    return call


IMAGE = {"x": (1, 2, 5, 5), "w": (4, 2, 3, 2)}


@pytest.mark.parametrize(
    ("node", "shapes", "inputs", "attributes"),
    [
        (
            "y = Conv(x, w)",
            IMAGE,
            "X W",
            {"kernel_shape": [3, 2], "strides": [1, 1], "dilations": [1, 1], "pads": [0] * 4, "group": 1},
        ),
        (
            "y = Conv <pads = [1, 0, 1, 0], strides = [2, 1], dilations = [1, 2]> (x, w)",
            IMAGE,
            "X W",
            {"pads": [1, 0, 1, 0], "strides": [2, 1], "dilations": [1, 2]},
        ),
        ('y = Conv <auto_pad = "SAME_UPPER"> (x, w)', IMAGE, "X W", {"pads": [1, 0, 1, 1]}),
        ('y = Conv <auto_pad = "SAME_LOWER"> (x, w)', IMAGE, "X W", {"pads": [1, 1, 1, 0]}),
        (
            "y = Conv <group = 2> (x, w, wb)",
            {"x": (1, 2, 5, 5), "w": (6, 1, 3, 3), "wb": (6,)},
            "X W B",
            {"group": 2, "kernel_shape": [3, 3]},
        ),
        ("y = Add(a, w)", {"a": (2,), "w": (1,)}, "A B", {}),
        (
            "y = Gemm <transB = 1> (a, w)",
            {"a": (2, 3), "w": (4, 3)},
            "A B",
            {"alpha": 1.0, "beta": 1.0, "transA": 0, "transB": 1},
        ),
        (
            'y = ConvTranspose <strides = [2, 2], auto_pad = "SAME_UPPER"> (x, w)',
            {"x": (1, 2, 3, 3), "w": (2, 1, 3, 3)},
            "X W",
            {"pads": [0, 0, 1, 1], "output_padding": [0, 0]},
        ),
        (
            "y = InstanceNormalization(x, ws, wb)",
            {"x": (1, 2, 3), "ws": (2,), "wb": (2,)},
            "input scale B",
            {"epsilon": pytest.approx(1e-5)},
        ),
        ("y = Transpose(x)", {"x": (1, 2, 3)}, "data", {"perm": [2, 1, 0]}),
    ],
)
def test_one_operator(node, shapes, inputs, attributes):
    call = only_call(node, **shapes)
    assert list(call.inputs) == inputs.split()
    assert call.constants == {formal for formal, name in zip(inputs.split(), shapes, strict=True) if name[0] == "w"}
    assert {name: call.attributes[name] for name in attributes} == attributes


def test_split_has_a_list_of_outputs():
    call = only_call("a, b, c = Split <num_outputs = 3> (x)", x=(6,))
    assert (call.attributes, len(call.outputs["outputs"])) == ({"axis": 0, "num_outputs": 3}, 3)


def test_order_through_subgraphs_and_functions():
    function = """<domain: "local", opset_import: ["": 17]>
        Leak <slope> (a, k) => (b) { m = Mul(a, k) b = LeakyRelu <alpha: float = @slope> (m) }"""
    graph = """(float[1] x, bool c) => (y) <float[1] w = {2}> { t = local.Leak <slope = 0.5> (x, w)
        y = If(c) <then_branch = a () => (p) { p = Add(t, w) }, else_branch = b () => (q) { q = Softsign(t) }> }"""
    analyze(
        model_of(graph, functions=function), log := Log(), [{"x": floats(1), "c": np.array(c)} for c in (True, False)]
    )
    run = "run x,c <Leak <Mul Mul> <LeakyRelu LeakyRelu> Leak> <If <{0} {0}> If> ran y"
    assert " ".join(log.events) == f"start {run.format('Add')} {run.format('Softsign')} end"
    mul, leaky, _, add = log.calls[:4]
    assert (mul.constants, add.constants) == ({"B"}, {"B"})
    assert (mul.activation.op_type, leaky.attributes) == ("LeakyRelu", {"alpha": 0.5})


def test_an_activation_must_be_the_only_consumer():
    graph = "(float[1] x) => (y, z, c) { a = Neg(x) y = Relu(a) b = Neg(x) r = Relu(b) z = Add(r, b) c = Neg(x) d = Relu(c) }"
    analyze(model_of(graph), log := Log(), {"x": floats(1)})
    assert [call.activation is not None for call in log.calls if call.node.op_type == "Neg"] == [True, False, False]


def test_an_operators_hook_replaces_the_default_and_cannot_write():
    class Writer(Log):
        def pre_Neg(self, call):
            call.inputs["X"][0] = 5

    with pytest.raises(ValueError, match="read-only"):
        analyze(model_of("(float[1] x) => (y) { a = Abs(x) y = Neg(a) }"), log := Writer(), {"x": floats(1)})
    assert log.events == ["start", "run x", "<Abs", "Abs>", "end"]


@pytest.mark.parametrize(
    ("name", "meant"), [("pre_conv", "pre_Conv"), ("post_Defualt", ""), ("end_analysys", "end_analysis")]
)
def test_a_misspelt_hook_is_refused_up_front(name, meant):
    log = Log()
    setattr(log, name, print)
    with pytest.raises(UsageError, match=f"{name} is not a hook.*{meant}"):
        analyze(model_of("(float[1] x) => (y) { y = Abs(x) }"), log, {"x": floats(1)})
    assert log.events == []


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_every_one_node_official_case():
    seen = 0
    for test in enumerate_onnx_tests("node", lambda name: "expanded" not in name and "pool_3d" not in name):
        model, inputs = test.onnx_model, test.tests[0].inputs
        try:
            ReferenceEvaluator(model).run(None, inputs)
        except Exception:
            continue
        analyze(model, log := Log(), inputs)
        call, [node] = log.calls[-1], model.graph.node
        schema = onnx.defs.get_schema(
            node.op_type, next(o.version for o in model.opset_import if o.domain == node.domain), node.domain
        )
        assert call.node == node
        assert len(log.calls) == 1 or any(attribute.HasField("g") for attribute in node.attribute), test.name
        assert set(call.inputs) == {f.name for f, name in zip(schema.inputs, node.input, strict=False) if name}, (
            test.name
        )
        assert {a.name for a in node.attribute} <= call.attributes.keys() <= schema.attributes.keys(), test.name
        for attribute in node.attribute:
            if attribute.type in (attribute.INT, attribute.INTS, attribute.FLOAT):
                assert call.attributes[attribute.name] == onnx.helper.get_attribute_value(attribute), test.name
        if node.op_type in ("Conv", "MaxPool", "AveragePool") and not call.attributes.get("ceil_mode"):
            sizes, a = test.tests[0].outputs[0].shape[2:], call.attributes
            for axis, (size, given) in enumerate(zip(sizes, call.inputs["X"].shape[2:], strict=True)):
                span = (a["kernel_shape"][axis] - 1) * a["dilations"][axis] + 1
                assert (given + a["pads"][axis] + a["pads"][axis + len(sizes)] - span) // a["strides"][
                    axis
                ] + 1 == size, test.name
        seen += 1
    assert seen > 1000
