"""Runs models on onnx's own evaluator, and reads its errors."""

import pickle
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import onnx
from onnx.reference import ReferenceEvaluator

from ...errors import root_cause
from ...report.model import Status
from ...values.types import Value, is_narrow
from .. import base
from .. import model as models
from ..command.exchange import ProgramError
from ..command.programs import Server
from ..model import Model

_NARROW_SINCE = (1, 19)  # before, it held such types as integers


class Runtime(base.Runtime):
    def __init__(self, release: str = "", /) -> None:
        script = str(Path(__file__).with_name("server.py"))
        self._server = Server([sys.executable, "-P", script, release]) if release else None

    def versions(self) -> dict[str, str]:
        return (
            {self._server.greeting.name: self._server.greeting.version} if self._server else {"onnx": onnx.__version__}
        )

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        if self._server:
            return partial(_run_apart, self._server, model)
        evaluator = ReferenceEvaluator(model.whole())
        return lambda inputs: evaluator.run(None, inputs)

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        if match := re.search(r"No (?:registered )?implementation for operator '(\w+)'", str(error)):
            return "unsupported", f"{match[1]} is not implemented at this opset"
        # The evaluator wraps errors in one that lists Python types; the first one says what went wrong.
        return super().explain(root_cause(error), model)


def _run_apart(server: Server, model: Model, inputs: dict[str, Value]) -> object:
    if tuple(map(int, re.findall(r"\d+", server.greeting.version)[:2])) < _NARROW_SINCE:
        tensors = (value for value in model.values if value.type.HasField("tensor_type"))
        models.require_tensors(tensors, "this onnx", lambda dtype: not is_narrow(dtype))
    given, wanted = models.SCRATCH / "inputs.pickle", models.SCRATCH / "outputs.pickle"
    given.write_bytes(pickle.dumps(inputs))
    reply = server.ask(model.file(), given, wanted)
    if reply.status != "done":
        raise (NotImplementedError if reply.status == "unsupported" else ProgramError)(reply.reason)
    return pickle.loads(wanted.read_bytes())
