"""Any `onnx.backend.base.Backend`, by import path."""

from ..description import Description

DESCRIPTION = Description(adapter=f"{__name__}.adapter:Runtime", options=None)
