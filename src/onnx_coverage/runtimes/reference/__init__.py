"""onnx's reference evaluator, unmended: its faults are what this column measures."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime", distribution="onnx", packages=("onnx", "PIL", "re2", "scipy")
)
