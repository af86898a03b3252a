"""Imports a Backend, and runs models through it."""

import inspect
import pkgutil
from collections.abc import Sequence
from unittest import SkipTest

from onnx import ModelProto

from ...errors import UsageError
from ...graphs.walk import copy_of
from ...report.model import Status
from ...values.types import Value
from .. import base
from ..model import Model
from ..registry import BUILT_IN


class Runtime(base.Runtime):
    def __init__(self, name: str, /, device: str = "CPU", **options: str) -> None:
        self._package = name.partition(":")[0].partition(".")[0]
        try:
            self._backend = pkgutil.resolve_name(name)
        except ModuleNotFoundError as error:
            if not name.startswith(error.name or ""):
                raise
            raise UsageError(
                f"there is no such module on the Python path; the built-in runtimes are {', '.join(BUILT_IN)}"
            ) from error
        if not hasattr(self._backend, "prepare"):
            raise UsageError("it has no prepare(); name an onnx.backend.base.Backend as module:attribute")
        if isinstance(self._backend, type) and inspect.isfunction(inspect.getattr_static(self._backend, "prepare")):
            self._backend = self._backend()  # its methods take self
        if hasattr(self._backend, "supports_device") and not self._backend.supports_device(device):
            raise UsageError(f"it does not support the device {device}; choose one with device=NAME")
        self._device, self._options = device, options

    def versions(self) -> dict[str, str]:
        return base.package_versions(self._package)

    def _is_compatible(self, model: ModelProto) -> bool:
        ask = getattr(self._backend, "is_compatible", None)
        if ask is None:
            return True
        try:
            inspect.signature(ask).bind(model, self._device)
        except TypeError:  # many take only the model, which is all that onnx's runner gives
            return bool(ask(model))
        return bool(ask(model, self._device))

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        proto = copy_of(model.positional(fed).whole())
        if not self._is_compatible(proto):
            raise base.VerdictError("unsupported", "the backend's is_compatible() declines the model")
        prepared = self._backend.prepare(proto, self._device, **self._options)
        if prepared is None:
            raise base.VerdictError("error", "the backend's prepare() returned None")

        def run(inputs: dict[str, Value]) -> object:
            return prepared.run([inputs[name] for name in fed])

        return run

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        status, gist = super().explain(error, model)
        if isinstance(error, SkipTest):  # onnx's own refusal is one too; importing it would load its whole runner
            is_refusal = any(kind.__name__ == "BackendIsNotSupposedToImplementIt" for kind in type(error).__mro__)
            status = "unsupported" if is_refusal else "skipped"
        return status, gist
