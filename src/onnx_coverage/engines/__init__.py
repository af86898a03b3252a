"""Shape-inference engines, as the main process knows them. Each is a function from a model to the inferred model."""

import re

from ..errors import UsageError, unknown
from ..runtimes.description import Description
from ..runtimes.spec import RuntimeSpec

ONNX = "onnx"
NONE = "none"
BUILT_IN = {
    ONNX: Description(adapter="onnx_coverage.shape_inference:infer_shapes", distribution="onnx", packages=("onnx",)),
    "onnx-shape-inference": Description(
        adapter=f"{__name__}.others:onnx_shape_inference",
        distribution="onnx-shape-inference",
        packages=("onnx_shape_inference", "onnx_ir", "sympy"),
    ),
    "onnxruntime": Description(
        adapter=f"{__name__}.others:onnxruntime", distribution="onnxruntime", packages=("onnxruntime", "sympy")
    ),
}


def parse_engine(text: str) -> RuntimeSpec:
    """`[LABEL=]ENGINE`."""
    label, _, name = (part.strip() for part in text.rpartition("="))
    if name not in BUILT_IN and not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
        raise unknown("inference engine", name, [*BUILT_IN, "module:function", NONE])
    if not label.isprintable() or "," in label or (label == ONNX and name != ONNX):
        raise UsageError(f"{label!r} cannot be the label of an inference engine")
    return RuntimeSpec(label or name, name, BUILT_IN.get(name) or Description(adapter=name))
