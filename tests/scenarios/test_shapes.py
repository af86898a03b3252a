import numpy as np
import pytest
from helpers import floats, model_of

from onnx_coverage import pretty_onnx, shape_inference
from onnx_coverage.cases.case import Case, DataSet
from onnx_coverage.scenarios.shapes import grade
from onnx_coverage.shape_inference import infer_shapes

X = np.ones((2, 3), np.float32)


def graded(graph, inputs, output, dynamic=False):
    return grade(Case("c", model_of(graph), [DataSet(inputs, [output])]), infer_shapes, dynamic)


def test_declared_outputs_are_not_echoed():
    result = graded("(float[2] x) => (int64[1,2] y) { y = NonZero(x) }", {"x": floats(1, 2)}, np.array([[0, 1]]))
    assert (result.status, result.exact, result.shapes) == ("pass", False, (("y", "int64[1,?]", "int64[1,2]"),))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("real", "cause"),
    [
        (X.T, ""),
        (X, "a wrong dimension"),
        (X[0], "the wrong rank"),
        (np.ones((3, 2)), "the wrong element type"),
        ([X], "the wrong kind of value"),
    ],
)
def test_contradictions(real, cause, dynamic):
    result = graded("(float[2,3] x) => (float[3,2] y) { y = Transpose(x) }", {"x": X}, real, dynamic)
    assert result.cause == (cause and f"Transpose infers {cause}")
    assert (result.status, result.exact) == (("mismatch", None) if cause else ("pass", True))


def test_a_wrong_declaration_is_an_error_only_when_nothing_is_contradicted():
    result = graded("(float[2,3] x) => (float[9,9] y) { [turn] y = Transpose(x) }", {"x": X}, X.T)
    assert result.status == "error"
    assert result.reason.startswith("Transpose node 'turn'")


def test_the_inner_node_at_fault_is_named():
    graph = "(float[6] x, int64[2] s) => (float[?,?] y) <int64[2] s = {2, 3}> { [inner] t = Reshape(x, s) y = Relu(t) }"
    result = graded(graph, {"x": X.ravel(), "s": np.array([3, 2])}, X.T)
    assert result.reason == "Reshape node 'inner': inferred float[2,3], real float[3,2]"


def test_make_dynamic_shares_symbols_and_leaves_its_argument():
    model = model_of("(float[2,3] a, float[3,n2] b) => (float[] y) { y = MatMul(a, b) }")
    before = model.SerializeToString()
    dynamic = shape_inference.make_dynamic(model)
    assert shape_inference.infer_shapes(dynamic) is dynamic
    assert "input: float[n2_,n3] a\ninput: float[n3,n2] b" in pretty_onnx(dynamic)
    assert "output: float[n2_,n2] y" in pretty_onnx(dynamic)
    assert model.SerializeToString() == before


def test_infer_shapes_is_strict():
    with pytest.raises(shape_inference.InferenceError):
        shape_inference.infer_shapes(model_of("(float[2] a, float[3] b) => (float[] y) { y = Add(a, b) }"))


def test_inference_checks_types_and_follows_shapes_as_data():
    mixed = graded(
        "(float[2] a, int64[2] b) => (float[2] y) { y = Add(a, b) }", {"a": X[:, 0], "b": np.ones(2, int)}, X[:, 0]
    )
    assert mixed.status == "error"
    assert graded("(float[2,3] x) => (float[] y) { s = Shape(x) y = ConstantOfShape(s) }", {"x": X}, X).exact


@pytest.mark.parametrize("dims", ["-1,3", "N,N"], ids=["minus one", "a symbol with two sizes"])
def test_a_size_that_the_model_leaves_open_is_not_contradicted(dims):
    result = graded(f"(float[{dims}] x) => (float[] y) {{ y = Neg(x) }}", {"x": X}, X)
    assert (result.status, result.exact) == ("pass", False)


def test_a_map_with_other_keys_is_contradicted():
    graph = "(float[1,1] x) => (y) { y = ai.onnx.ml.ZipMap <classlabels_int64s = [1]> (x) }"
    result = graded(graph, {"x": X[:1, :1]}, [{"a": np.array(1, np.float32)}])
    assert result.cause == "ZipMap infers the wrong key type"
