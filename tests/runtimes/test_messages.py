"""Each adapter against messages in the form that its runtime gives them, some abridged."""

import pytest
from helpers import model_of, require

from onnx_coverage.runtimes.model import Model
from onnx_coverage.runtimes.spec import RuntimeSpec, open_runtime

MODEL = Model(model_of("(float[1] x) => (float[1] y) { y = Neg(x) }"))
CUBIC = (
    "[ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running Resize node. Name:'r' Status Message: "
    "upsamplebase.h:418 onnxruntime::common::Status onnxruntime::UpsampleBase::ScalesValidation(gsl::span<const float>, "
    "onnxruntime::UpsampleMode) const 'Cubic' mode only supports:\n  * 2-D inputs ('Bicubic') or\n  * 4-D inputs"
)
MESSAGES = [
    ("onnxruntime", CUBIC, "unsupported", "Resize: 'Cubic' mode only supports: * 2-D inputs ('Bicubic') or * 4-D inputs"),
    ("onnxruntime", "[ONNXRuntimeError] : 10 : INVALID_GRAPH : This is an invalid model. Error Unrecognized attribute: left_window_size for operator Attention", "unsupported", "it does not know the attribute left_window_size of Attention"),
    ("onnxruntime", "failed to call OrtRun(). ERROR_CODE: 9, ERROR_MESSAGE: ReduceMax is not defined for empty set with bool type", "unsupported", "ReduceMax is not defined for empty set with bool type"),
    ("onnxruntime", "Can't create a session. ERROR_CODE: 6, ERROR_MESSAGE: [ShapeInferenceError] Can't merge shape info.", "error", "[ShapeInferenceError] Can't merge shape info."),
    ("onnxruntime", "ERROR: pool.h:77 onnxruntime::Pool::Pool(const Info &) [Info = onnxruntime::OpKernelInfo] Pad should be smaller than kernel.", "error", "ERROR: Pad should be smaller than kernel."),
    ("reference", "No implementation for operator 'ZipMap' domain 'ai.onnx.ml'", "unsupported", "ZipMap is not implemented at this opset"),
    ("tract", "Translating node #1\n\nCaused by:\n    0: Params are not const", "unsupported", "Params are not const"),
    ("tract", "Building node\n\nCaused by:\n    Unknown scatter reduction: mean", "unsupported", "Unknown scatter reduction: mean"),
    ("tract", "Failed analyse\n\nCaused by:\n    1: Impossible to unify F64 with Bool.", "error", "Impossible to unify F64 with Bool."),
    ("openvino", "Exception from src/core.cpp:84:\nErrors during ONNX translation:\nThe split number is invalid\n", "error", "The split number is invalid"),
    ("openvino", "Summary:\n-- No conversion rule found for operations: Adagrad-1\n", "unsupported", "no conversion rule for Adagrad-1"),
    ("opencv", "error: (-2:Unspecified error) in function 'handleNode'\n> parse error: net_impl.hpp:108: error: (-2:Unspecified error) Can't create layer \"z\" of type \"BitShift\" in function 'f'", "unsupported", "BitShift is not implemented"),
    ("opencv", "OpenCV(5.1.0) clip.cpp:1: error: (-215:Assertion failed) actualMin <= actualMax in function 'forward'", "error", "Assertion failed: actualMin <= actualMax"),
    ("tvm", "Only constant axes currently supported", "unsupported", "Only constant axes currently supported"),
    ("tvm", "Node cannot handle ShapeExpr inputs.", "unsupported", "Node cannot handle ShapeExpr inputs."),
    ("tvm", "The following operators are not supported for frontend ONNX: Loop, GRU", "unsupported", "GRU, Loop is not implemented"),
    ("tvm", "no value in Constant", "error", "no value in Constant"),
    ("fakes:Moody", "C compilation failed:\nmodel.c:141:10: fatal error: webp/decode.h: No such file", "error", "C compilation failed: model.c:141:10: fatal error: webp/decode.h: No such file"),
    ("fakes:Moody", "Error invoking IREE compiler tool iree-compile\nError code: 1\nDiagnostics:\nerror: failed to legalize operation 'torch.operator'", "error", "Error invoking IREE compiler tool iree-compile error: failed to legalize operation 'torch.operator'"),
    ("fakes:Moody", "the shapes differ\nand here is a dump of the graph, which is not supported by anything", "error", "the shapes differ"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("runtime", "message", "status", "gist"),
    [pytest.param(*row, marks=[pytest.mark.slow] if row[0] == "tvm" else []) for row in MESSAGES],
    ids=lambda value: value[:24],
)
def test_a_recorded_message(runtime, message, status, gist, tmp_path):
    require(runtime)
    assert open_runtime(RuntimeSpec.parse(runtime, tmp_path)).explain(RuntimeError(message), MODEL) == (status, gist)
