"""Runs models in OpenCV, and reads its errors."""

import re
from collections.abc import Sequence

import cv2

from ...graphs.walk import required_inputs
from ...report.model import Status
from ...values.types import Value
from .. import base
from ..model import Model, is_plain, require_tensors

_IS_OLD = int(cv2.__version__.partition(".")[0]) < 5


def _require_images(model: Model) -> None:
    """Before release 5, every value is converted to a matrix of floats."""
    values = [*required_inputs(model.proto.graph), *model.proto.graph.output]
    require_tensors(values, "this OpenCV", lambda dtype: dtype.name == "float32")
    if any(len(value.type.tensor_type.shape.dim) < 2 for value in values):
        raise base.VerdictError("skipped", "this OpenCV's Python binding cannot carry tensors of rank 0 or 1")


class Runtime(base.Runtime):
    def __init__(self) -> None:
        cv2.setNumThreads(1)

    def versions(self) -> dict[str, str]:
        return {"opencv": cv2.__version__}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        model = model.positional(fed)
        network = cv2.dnn.readNetFromONNX(str(model.file()))
        # A refused model comes back as an empty network, which only setInput would complain of.
        if network.empty():
            raise base.VerdictError("unsupported", "OpenCV's importer refuses the model")
        require_tensors(model.values, "OpenCV", lambda dtype: dtype.kind not in "cO")
        if _IS_OLD:
            _require_images(model)
        graph = model.proto.graph

        def run(inputs: dict[str, Value]) -> object:
            for name, value in inputs.items():
                try:
                    network.setInput(value, name)
                except cv2.error as error:
                    if "Overload resolution failed" in str(error):  # it takes only some narrow types
                        require_tensors((v for v in graph.input if v.name == name), "OpenCV", is_plain)
                    raise
            outputs = network.forward([output.name for output in graph.output])
            require_tensors(graph.output, "OpenCV", is_plain)  # narrow types come back widened
            return outputs

        return run

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        if unknown := re.search(r'create layer ".*" of type "(\w+)"', str(error)):
            return "unsupported", f"{unknown[1]} is not implemented"
        match = re.search(r".*error: \(-?\d+:(.*?)\) (.*)", str(error), re.DOTALL)  # the innermost
        if not match:
            return super().explain(error, model)
        said = re.sub(r"in function '[^']*'|^(> )+", " ", match[2], flags=re.MULTILINE)
        return base.classify(error, f"{match[1]}: {' '.join(said.split())}")
