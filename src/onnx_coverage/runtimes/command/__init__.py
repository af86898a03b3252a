"""Any program, called as `PROGRAM MODEL INPUT_FOLDER OUTPUT_FOLDER` with no shell."""

from ..description import Description

DESCRIPTION = Description(adapter=f"{__name__}.adapter:Runtime", options=("run",), path_options=("run",))
