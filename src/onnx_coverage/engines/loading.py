"""Imports an engine, in a worker."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from onnx import ModelProto

from ..errors import UsageError
from ..runtimes.base import CannotStartError, package_versions
from ..runtimes.spec import RuntimeSpec


class Engine(NamedTuple):
    function: Callable[[ModelProto], object]
    versions: dict[str, str]

    def infer(self, model: ModelProto) -> ModelProto:
        """It may return the model, or fill it in place."""
        inferred = self.function(model)
        if inferred is not None and not isinstance(inferred, ModelProto):
            raise TypeError(f"the engine returned a {type(inferred).__name__}, not a ModelProto")
        return model if inferred is None else inferred


@cache
def open_engine(spec: RuntimeSpec) -> Engine:
    description = spec.description
    try:
        for package in description.packages:
            import_module(package)
        function = pkgutil.resolve_name(description.adapter)
        if not callable(function):
            raise UsageError("it is not a function")
    except (Exception, SystemExit) as error:
        hint = "; install the `inference` extra" if description.packages and isinstance(error, ImportError) else ""
        raise CannotStartError(f"inference engine {spec.name!r} cannot start: {error}{hint}") from error
    return Engine(function, package_versions(spec.family))
