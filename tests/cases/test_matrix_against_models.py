"""The matrix's answers, held against models that share nothing with it, and against the official cases."""

import json
from importlib.util import find_spec

import numpy as np
import onnx
import pytest
from helpers import missing, pinned, write_case
from onnx.reference import ReferenceEvaluator

import onnx_coverage

pytestmark = [pytest.mark.slow, pinned]

RUNTIMES = {"onnxruntime": "onnxruntime", "openvino": "openvino", "tract": "tract", "opencv": "cv2"}
TYPES = {"float32": "float", "float16": "float16", "float64": "double", "int64": "int64"}
OPSETS = (11, 13, 17, 21, 26)
IMAGE = (1, 4, 8, 8)


def nodes_at(opset):
    """For each operator, its inputs and attributes. A tuple is the shape of data, and `weights` are constant."""

    def weights(*shape):
        return {"shape": shape}

    def axes(since, *listed):
        return ([IMAGE, np.array(listed)], {}) if opset >= since else ([IMAGE], {"axes": listed})

    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    unary = "Abs Neg Relu Sigmoid Tanh Exp Log Sqrt Erf Floor Sin Softplus Identity HardSwish Gelu GlobalAveragePool"
    return {
        **{op: ([IMAGE], {}) for op in unary.split()},
        **{op: ([IMAGE, IMAGE], {}) for op in ("Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Greater", "Less")},
        **{op: axes(18, 2, 3) for op in ("ReduceMean", "ReduceMax")},
        "ReduceSum": axes(13, 2, 3),
        "Squeeze": axes(13, 0),
        "Unsqueeze": axes(13, 2),
        "Pow": ([IMAGE, weights()], {}),
        "LeakyRelu": ([IMAGE], {"alpha": 0.2}),
        "Clip": ([IMAGE, 2, 4], {}),
        "Softmax": ([(3, 10)], {"axis": 1}),
        "ArgMax": ([(3, 10)], {"axis": 1, "keepdims": 1}),
        "MatMul": ([(3, 10), weights(10, 6)], {}),
        "Gemm": ([(3, 10), weights(6, 10), weights(6)], {"transB": 1}),
        "Conv": ([IMAGE, weights(6, 4, 3, 3), weights(6)], {"kernel_shape": [3, 3], "pads": [1] * 4}),
        "ConvTranspose": ([IMAGE, weights(4, 2, 2, 2)], window),
        "MaxPool": ([IMAGE], window),
        "AveragePool": ([IMAGE], window),
        "BatchNormalization": ([IMAGE, *[weights(4)] * 4], {}),
        "InstanceNormalization": ([IMAGE, weights(4), weights(4)], {}),
        "LayerNormalization": ([(3, 10), weights(10), weights(10)], {}),
        "Reshape": ([IMAGE, np.array([1, 16, 16])], {}),
        "Flatten": ([IMAGE], {}),
        "Transpose": ([IMAGE], {"perm": [0, 2, 3, 1]}),
        "Concat": ([IMAGE, IMAGE], {"axis": 1}),
        "Slice": ([IMAGE, np.array([2]), np.array([6]), np.array([3])], {}),
        "Gather": ([(10, 6), np.array([[1, 7, 3]])], {}),
        "Expand": ([(1, 6), np.array([5, 6])], {}),
        "Tile": ([(3, 10), np.array([1, 3])], {}),
        "Pad": ([IMAGE, np.array([0, 0, 2, 2] * 2)], {}),
        "Where": ([np.arange(30).reshape(3, 10) % 3 == 0, (3, 10), (3, 10)], {}),
        "Resize": ([IMAGE, np.float32([]), np.float32([1, 1, 2, 2])], {"mode": "nearest"}),
    }


def write_model(folder, op, opset, dtype):
    """False if ONNX does not allow the combination."""
    random, graph, feeds = np.random.default_rng(1), onnx.GraphProto(name="g"), {}
    arguments, attributes = nodes_at(opset)[op]
    for index, argument in enumerate(arguments):
        name, value = f"in{index}", argument
        if isinstance(argument, tuple | dict):
            shape = argument["shape"] if isinstance(argument, dict) else argument
            value = np.asarray(
                random.integers(1, 6, shape) if dtype == "int64" else random.uniform(0.5, 3, shape), dtype
            )
        elif isinstance(argument, int):
            value = np.array(argument, dtype)
        if op in ("ReduceMean", "Div") and dtype == "int64" and isinstance(argument, tuple):
            value = value * 3840 if index == 0 else value  # so that nothing has to be rounded
        if isinstance(argument, tuple) or value.dtype == bool:
            feeds[name] = value
            graph.input.append(
                onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            )
        else:
            graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    graph.node.append(onnx.helper.make_node(op, [f"in{k}" for k in range(len(arguments))], ["out"], **attributes))
    graph.output.add(name="out")
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=10)
    try:
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        onnx.checker.check_model(model, full_check=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return False
    if op == "Erf" and dtype == "int64":  # how it rounds is open
        return False
    newest = onnx.ModelProto.FromString(model.SerializeToString())
    if op == "BatchNormalization":  # onnx's evaluator trains the older ones
        newest.opset_import[0].version = 15
    [expected] = ReferenceEvaluator(newest).run(None, feeds)
    element = onnx.helper.tensor_dtype_to_np_dtype(model.graph.output[0].type.tensor_type.elem_type)
    write_case(folder, model, list(feeds.values()), [np.asarray(expected).astype(element)])
    (folder / "data.json").write_text(
        json.dumps({"rtol": 2e-2, "atol": 2e-2} if dtype == "float16" else {"atol": 1e-4})
    )
    return True


@pytest.fixture
def runtimes():
    for name, module in RUNTIMES.items():
        if not find_spec(module):
            missing(name)
    return list(RUNTIMES)


def test_the_answer_is_what_a_separately_written_model_finds(tmp_path, runtimes):
    ops = list(nodes_at(OPSETS[0]))
    for op in ops:
        for opset in OPSETS:
            for dtype in TYPES:
                write_model(tmp_path / f"{op}-{opset}-{dtype}", op, opset, dtype)
    ran = onnx_coverage.run(cases=[tmp_path], runtimes=runtimes)
    pattern = f"^({'|'.join(ops)})_v.*_({'|'.join(TYPES.values())})$"
    matrix = onnx_coverage.run(suites=["matrix"], filter=pattern, runtimes=runtimes)
    differences = []
    for case in ran.cases:
        op, opset, dtype = case.name.split("-")
        for runtime in runtimes:
            result = case.results[runtime]
            answer = matrix.support(op, opset=int(opset), type=dtype, runtime=runtime)
            if answer.answer != {"pass": "yes", "skipped": "unknown"}.get(result.status, "no"):
                differences.append(
                    f"{case.name} on {runtime}: {answer.answer} {answer.reason}; ran: {result.status} {result.reason}"
                )
    total = len(ran.cases) * len(runtimes)
    print(f"{len(ops)} operators, {len(differences)} of {total} differ", *differences, sep="\n")
    assert len(ops) >= 40
    assert total > 3000
    assert len(differences) <= total / 100


# Where a runtime passes an official float case although the matrix says no, and why.
EXCUSED = {("reference", "Adam"): "it returns double once the update count is above 0, which no official case has"}


def test_no_official_float_case_passes_where_the_matrix_says_no(runtimes):
    runtimes = [*runtimes, "reference"]
    matrix = onnx_coverage.run(suites=["matrix"], filter="_float$", runtimes=runtimes)
    official = onnx_coverage.run(suites=["node"], filter="^(?!.*_expanded)", runtimes=runtimes)
    in_float = [case for case in official.cases if case.type == "float"]
    contradicted = {
        (runtime, case.op)
        for case in in_float
        for runtime in runtimes
        if case.results[runtime].passed
        and matrix.support(f"{case.domain}.{case.op}", opset=case.opset, type="float", runtime=runtime).answer == "no"
    }
    assert len(in_float) > 900
    assert contradicted == EXCUSED.keys()
