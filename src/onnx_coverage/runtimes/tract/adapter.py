"""Runs models in tract, and reads its errors."""

import re
from collections.abc import Sequence

import tract
from onnx import TensorShapeProto

from ...report.model import Status
from ...values.types import ELEMENT_NAMES, Value
from .. import base
from ..model import Model, is_plain, require_tensors

_REFUSES = re.compile(r"Unknown \w+ reduction|Mask must be floating point|Expected .* to be determined")
_IS_OLD = hasattr(tract.Onnx, "model_for_path")  # before 0.23


class Runtime(base.Runtime):
    def versions(self) -> dict[str, str]:
        return {"tract": tract.version()}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        model = model.positional(fed)
        declared = {value.name: value.type.tensor_type.shape.dim for value in model.proto.graph.input}
        unsized = [name for name in fed if any(map(_is_unnamed, declared[name]))]

        def run(inputs: dict[str, Value]) -> object:
            reader = tract.onnx()
            loaded = (reader.model_for_path if _IS_OLD else reader.load)(model.file())
            for name in unsized:  # tract must be told the sizes that have neither a number nor a symbol
                element = str(loaded.input_fact(fed.index(name))).rpartition(",")[2]
                loaded.set_input_fact(fed.index(name), ",".join([*map(str, inputs[name].shape), element]))
            runnable = (loaded.into_optimized() if _IS_OLD else loaded.into_model()).into_runnable()
            require_tensors(model.values, "tract", is_plain)
            if _IS_OLD:  # it gives every output as floats
                require_tensors(model.proto.graph.output, "this tract", lambda dtype: dtype.name == "float32")
            if _IS_OLD and any(not value.ndim for value in inputs.values()):
                raise base.VerdictError("skipped", "this tract's Python binding gives scalars an axis")
            return [output.to_numpy() for output in runnable.run([inputs[name] for name in fed])]

        return run

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        message = str(error)
        if re.search(r"Unsupported DatumType in the public API|is not a valid DatumType", message):
            return ("skipped", f"tract's binding cannot return the output's type: {message.strip().splitlines()[-1]}")
        if match := re.search(r"Unimplemented\((\w+)\)", message):
            return "unsupported", f"{match[1]} is not implemented"
        if match := re.search(r"Unknown DatumType (\w+)|unknown ONNX TensorProto.DataType \((\d+)\)", message):
            element = match[1].lower() if match[1] else ELEMENT_NAMES[int(match[2])]
            return "unsupported", f"the type {element} is not supported"
        if "Neither sizes nor scales makes sense" in message:
            return "unsupported", "Resize needs constant sizes or scales"
        if re.search(r"graph input `.*` has no type value", message):
            return "unsupported", "inputs that are not tensors are not supported"
        # The innermost cause comes last.
        status, gist = base.classify(error, re.sub(r"^\s*\d+: ", "", message.strip().rpartition("\n")[2]).strip())
        return "unsupported" if _REFUSES.match(gist) else status, gist


def _is_unnamed(dim: TensorShapeProto.Dimension) -> bool:
    return dim.dim_value < 0 if dim.HasField("dim_value") else not dim.dim_param
