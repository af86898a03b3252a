"""onnxruntime-web's WebAssembly build, under Node."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    npm="onnxruntime-web",
    runs_apart=True,
    family="onnxruntime",
    variables="NODE_OPTIONS",
)
