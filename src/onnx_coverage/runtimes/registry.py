"""Finds a runtime's description by its name."""

from ..errors import UsageError
from . import command, onnxruntime, onnxruntime_web, opencv, openvino, reference, tract, tvm
from .description import Description

ENTRY_POINTS = "onnx_coverage.runtimes"
BUILT_IN = {
    "onnxruntime": onnxruntime.DESCRIPTION,
    "reference": reference.DESCRIPTION,
    "openvino": openvino.DESCRIPTION,
    "tract": tract.DESCRIPTION,
    "opencv": opencv.DESCRIPTION,
    "onnxruntime-web": onnxruntime_web.DESCRIPTION,
    "tvm": tvm.DESCRIPTION,
    "command": command.DESCRIPTION,
}


def find_description(name: str) -> Description | None:
    """That of a built-in runtime, or of one that an installed package adds."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    from importlib.metadata import entry_points  # slow to load, and rarely needed

    entry = next(iter(entry_points(group=ENTRY_POINTS, name=name)), None)
    if entry is None:
        return None
    try:
        description = entry.load()
    except Exception as error:  # another package's code
        raise UsageError(f"runtime {name!r} cannot start: loading {entry.value} raised {error!r}") from error
    if not isinstance(description, Description):
        raise UsageError(f"runtime {name!r} cannot start: {entry.value} is not a Description")
    return description
