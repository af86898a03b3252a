"""Starts the runtime that a SPEC names."""

from functools import lru_cache
from importlib import import_module

from ..errors import UsageError
from ..settings import BACKEND, RuntimeSpec
from .base import CannotStartError, Runtime


@lru_cache(maxsize=32)
def open_runtime(spec: RuntimeSpec) -> Runtime:
    try:
        adapter = import_module(f"{__package__}.{spec.adapter.module}").Runtime
        runtime: Runtime = adapter(*[spec.name] * (spec.adapter is BACKEND), **dict(spec.options))
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        if isinstance(error, ImportError) and spec.adapter is not BACKEND:
            package = "opencv-python-headless" if spec.name == "opencv" else spec.name
            cause += f"; install it with `pip install {package}`"
        raise CannotStartError(f"runtime {spec.name!r} cannot start: {cause}") from error
    return runtime
