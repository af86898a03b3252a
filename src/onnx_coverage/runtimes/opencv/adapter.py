"""Runs models in OpenCV, and reads its errors."""

import re
from collections.abc import Sequence

import cv2

from ...report.model import Status
from ...values.types import Value
from .. import base
from ..model import Model, is_plain, require_tensors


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
        match = re.search(r"error: \(-?\d+:(.*?)\) (.*)", str(error), re.DOTALL)
        if not match:
            return super().explain(error, model)
        said = re.sub(r"in function '[^']*'|^> ", " ", match[2], flags=re.MULTILINE)
        return base.classify(error, f"{match[1]}: {' '.join(said.split())}")
