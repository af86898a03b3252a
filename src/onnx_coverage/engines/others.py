"""The built-in engines that are not onnx's."""

from onnx import ModelProto


def onnx_shape_inference(model: ModelProto) -> ModelProto:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    inferred: ModelProto = onnx_ir.to_proto(infer_symbolic_shapes(onnx_ir.from_proto(model), warn_on_missing=False))
    return inferred


def onnxruntime(model: ModelProto) -> ModelProto:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    try:
        inferred: ModelProto | None = SymbolicShapeInference.infer_shapes(model)
    except Exception as error:
        if "Incomplete symbolic shape inference" in str(error):  # it gives all or nothing
            raise NotImplementedError("it cannot infer every value") from error
        raise
    if inferred is None:
        raise NotImplementedError("it needs the default domain, at opset 7 or later")
    return inferred
