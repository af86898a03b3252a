"""Measure what ONNX runtimes support.

The public names are imported on first use: importing onnx takes half a second, and whatever only
reads a report must not pay for it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import shape_inference
    from .diagnose.check import check
    from .errors import UsageError
    from .graphs.pretty import pretty_onnx
    from .library.backend_test import OnnxBackendTest, enumerate_onnx_tests
    from .library.hooks import NodeCall, analyze
    from .library.strings import assert_almost_equal_string
    from .oracle.evaluator import ReferenceEvaluator
    from .report.model import Report
    from .runner.measure import run
    from .site.extension import setup

__version__ = "0.1.0"

__all__ = [
    "NodeCall",
    "OnnxBackendTest",
    "ReferenceEvaluator",
    "Report",
    "UsageError",
    "analyze",
    "assert_almost_equal_string",
    "check",
    "enumerate_onnx_tests",
    "pretty_onnx",
    "run",
    "setup",
    "shape_inference",
]

_HOMES = {
    "NodeCall": "library.hooks",
    "OnnxBackendTest": "library.backend_test",
    "ReferenceEvaluator": "oracle.evaluator",
    "Report": "report.model",
    "UsageError": "errors",
    "analyze": "library.hooks",
    "assert_almost_equal_string": "library.strings",
    "check": "diagnose.check",
    "enumerate_onnx_tests": "library.backend_test",
    "pretty_onnx": "graphs.pretty",
    "run": "runner.measure",
    "setup": "site.extension",
}


def __getattr__(name: str) -> Any:
    if name == "shape_inference":
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
