"""tract, through its Python binding."""

from ..description import Description

_SCRIPT = """\
import tract

onnx.save(model, "model.onnx")
loaded = tract.onnx().load("model.onnx")
for index, value in enumerate(inputs.values()):
    if "?" in (fact := str(loaded.input_fact(index))):
        loaded.set_input_fact(index, ",".join([*map(str, value.shape), fact.rpartition(",")[2]]))
got = [value.to_numpy() for value in loaded.into_model().into_runnable().run(list(inputs.values()))]
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="tract",
    packages=("tract",),
    variables="TRACT_",
    environment=(("RUST_BACKTRACE", "0"),),  # backtraces make it ten times slower
    script=_SCRIPT,
)
