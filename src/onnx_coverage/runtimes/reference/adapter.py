"""Runs models on onnx's own evaluator, and reads its errors."""

import re
from collections.abc import Sequence

import onnx
from onnx.reference import ReferenceEvaluator

from ...errors import root_cause
from ...report.model import Status
from .. import base
from ..model import Model


class Runtime(base.Runtime):
    def versions(self) -> dict[str, str]:
        return {"onnx": onnx.__version__}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        evaluator = ReferenceEvaluator(model.whole())
        return lambda inputs: evaluator.run(None, inputs)

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        if match := re.search(r"No (?:registered )?implementation for operator '(\w+)'", str(error)):
            return "unsupported", f"{match[1]} is not implemented at this opset"
        # The evaluator wraps errors in one that lists Python types; the first one says what went wrong.
        return super().explain(root_cause(error), model)
