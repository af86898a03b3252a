"""onnx's reference evaluator, unmended: its faults are what this column measures."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="onnx",
    runs_apart=True,
    packages=("onnx", "PIL", "re2", "scipy"),
)
