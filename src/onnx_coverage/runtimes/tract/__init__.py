"""tract, through its Python binding."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="tract",
    packages=("tract",),
    variables="TRACT_",
    environment=(("RUST_BACKTRACE", "0"),),  # backtraces make it ten times slower
)
