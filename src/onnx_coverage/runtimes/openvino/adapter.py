"""Compiles and runs models in OpenVINO, and reads its errors."""

import re
from collections.abc import Sequence

import numpy as np
import openvino as ov
from onnx import TensorProto, numpy_helper

from ...report.model import Status
from ...values.types import ELEMENT_TYPES, Array, Value, element_name, is_narrow
from .. import base
from ..model import Model, require_tensors

# The types that numpy lacks: OpenVINO's names, and ONNX's. Both pack them alike.
_NARROW = {
    "bf16": "bfloat16",
    "f8e4m3": "float8e4m3fn",
    "f8e5m2": "float8e5m2",
    "f8e8m0": "float8e8m0",
    "f4e2m1": "float4e2m1",
    "i4": "int4",
    "u4": "uint4",
    "u2": "uint2",
}
_REFUSALS = {
    r"No conversion rule found for operations: ([^\n]+)": r"no conversion rule for \1",
    r"Unsupported (?:data|element) type:? (\w+)": r"the type \1 is not supported",
    r"Loading input model\nUnsupported type": "an element type is not supported",
}
_NOISE = re.compile(
    r"Exception from |Check '.*' failed at |^(While validating|FrontEnd API failed|Model wasn't fully"
    r"|Loading input model|Errors during ONNX translation|Shape inference input shapes)"
)
_SERIAL = re.compile(r"\b([A-Z][A-Za-z0-9]+)_\d+\b")  # node names count all the nodes that a process has made


class Runtime(base.Runtime):
    def __init__(self) -> None:
        self._core = ov.Core()

    def versions(self) -> dict[str, str]:
        return {"openvino": ov.__version__.partition("-")[0]}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        model = model.positional(fed)
        graph = self._core.read_model(model.path or model.proto.SerializeToString())
        # Without the hint, a CPU that has bfloat16 computes float models in it.
        options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
        compiled = self._core.compile_model(graph, "CPU", options)
        require_tensors(model.values, "OpenVINO", lambda dtype: dtype.kind != "c")
        names = _input_names(compiled.inputs, fed)

        def run(inputs: dict[str, Value]) -> object:
            request = compiled.create_infer_request()
            for index, name in enumerate(names):
                request.set_input_tensor(index, _to_tensor(inputs[name]))
            request.infer()
            return [_from_tensor(request.get_output_tensor(index)) for index in range(len(compiled.outputs))]

        return run

    def message(self, error: Exception) -> str:
        return _SERIAL.sub(r"\1", str(error))

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        for pattern, gist in _REFUSALS.items():
            if match := re.search(pattern, str(error)):
                return "unsupported", match.expand(gist)
        lines = [line.strip() for line in self.message(error).splitlines()]
        telling = [line for line in lines if line and not line.startswith("--") and not _NOISE.search(line)]
        return base.classify(error, base.gist_of("\n".join(telling)) or next(filter(None, reversed(lines)), ""))


def _input_names(ports: Sequence[ov.ConstOutput], fed: Sequence[str]) -> list[str]:
    """Some inputs lose their names, and unused ones may be dropped; those left keep their order."""
    if len(ports) == len(fed):
        return list(fed)
    found = [port.get_names().intersection(fed) for port in ports]
    if not all(found):
        raise base.VerdictError("skipped", "OpenVINO dropped some inputs and renamed others")
    return [min(names) for names in found]


def _to_tensor(array: Array) -> ov.Tensor:
    name = element_name(array.dtype)
    if name == "string":
        return ov.Tensor(array.astype(str))
    if not is_narrow(array.dtype):
        return ov.Tensor(array)
    theirs = {ours: theirs for theirs, ours in _NARROW.items()}
    if name not in theirs:
        raise base.VerdictError("unsupported", f"the type {name.upper()} is not supported")
    tensor = ov.Tensor(getattr(ov.Type, theirs[name]), ov.Shape(array.shape))
    tensor.data.reshape(-1).view(np.uint8)[:] = np.frombuffer(numpy_helper.from_array(array).raw_data, np.uint8)
    return tensor


def _from_tensor(tensor: ov.Tensor) -> Array:
    name = tensor.element_type.get_type_name()
    if name == "string":
        return np.array(tensor.str_data)
    if name not in _NARROW:
        return np.array(tensor.data)
    # The binding labels these with a numpy type of the same width, such as float16 for bfloat16.
    raw = tensor.data.tobytes()
    return numpy_helper.to_array(TensorProto(data_type=ELEMENT_TYPES[_NARROW[name]], dims=tensor.shape, raw_data=raw))
