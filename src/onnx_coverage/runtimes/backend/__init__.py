"""Any `onnx.backend.base.Backend`, by import path."""

from ..description import Description

_SCRIPT = """\
import pkgutil

backend = pkgutil.resolve_name(options.pop("backend"))
got = backend.prepare(model, options.pop("device", "CPU"), **options).run(list(inputs.values()))
"""

DESCRIPTION = Description(adapter=f"{__name__}.adapter:Runtime", options=None, script=_SCRIPT)
