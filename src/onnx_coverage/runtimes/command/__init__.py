"""Any program: called once for each data set or, with `protocol=1`, kept running. It gets no shell."""

from ..description import Description

DESCRIPTION = Description(adapter=f"{__name__}.adapter:Runtime", options=("run", "protocol"), command_options=("run",))
