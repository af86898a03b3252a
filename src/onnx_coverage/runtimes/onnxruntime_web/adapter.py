"""Runs models through `server.cjs`, which speaks the long-lived protocol."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import UsageError
from ...report.model import Status
from ...values.types import element_name
from .. import base
from ..command.exchange import exchange
from ..command.programs import Server
from ..model import Model, is_plain, require_tensors
from ..onnxruntime import messages

SERVER = Path(__file__).with_name("server.cjs")


def _is_carried(dtype: np.dtype[Any]) -> bool:
    return is_plain(dtype) or element_name(dtype) in ("string", "int4", "uint4")


class Runtime(base.Runtime):
    device = "WASM"

    def __init__(self, package: str, /) -> None:
        node = shutil.which("node")
        if node is None:
            raise UsageError("node is not on the PATH; install Node.js")
        if not Path(package).is_dir():
            raise UsageError("it is in no node_modules folder; run `npm install onnxruntime-web`, or add version=X")
        self._server = Server([node, str(SERVER), package])

    def versions(self) -> dict[str, str]:
        return {self._server.greeting.name: self._server.greeting.version}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        model = model.positional(fed)
        model.whole()  # it has no way to find external data
        try:
            require_tensors(model.values, "onnxruntime-web", _is_carried, language="JavaScript")
        except base.VerdictError:
            exchange(partial(self._server.ask, onlyLoad=True), model, {})  # a refusal says more than a skip
            raise
        return partial(exchange, self._server.ask, model)

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        if re.match(r"unsupported (data )?type: ", str(error)):  # from its JavaScript, not from a kernel
            return "skipped", f"onnxruntime-web's JavaScript binding cannot carry a value: {error}"
        return messages.explain(error, model)
