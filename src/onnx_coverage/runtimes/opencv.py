"""OpenCV's dnn module."""

import re
from collections.abc import Sequence

import cv2

from ..report.model import Status
from ..values.types import Value
from . import base


class Runtime(base.Runtime):
    def __init__(self) -> None:
        cv2.setNumThreads(1)

    def versions(self) -> dict[str, str]:
        return {"opencv": cv2.__version__}

    def load(self, model: base.Model, fed: Sequence[str]) -> base.Session:
        model = model.positional(fed)
        network = cv2.dnn.readNetFromONNX(str(model.file()))
        # A refused model comes back as an empty network, which only setInput would complain of.
        if network.empty():
            raise base.VerdictError("unsupported", "OpenCV's importer refuses the model")
        base.require_tensors(model, "OpenCV")
        outputs = [output.name for output in model.proto.graph.output]

        def run(inputs: dict[str, Value]) -> object:
            for name, value in inputs.items():
                network.setInput(value, name)
            return network.forward(outputs)

        return run

    def explain(self, error: Exception, model: base.Model) -> tuple[Status, str]:
        match = re.search(r"error: \(-?\d+:(.*?)\) (.*)", str(error), re.DOTALL)
        if not match:
            return super().explain(error, model)
        return base.classify(error, f"{match[1]}: {' '.join(match[2].replace('> ', ' ').split())}")
