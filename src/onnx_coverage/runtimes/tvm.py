"""Apache TVM: the Relax importer, compiled for the CPU. The main process imports this file, so TVM comes later."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..report.model import Status
from . import base
from .description import Description

if TYPE_CHECKING:
    from .model import Model

_SCRIPT = """\
import tvm
from tvm.relax.frontend.onnx import from_onnx

module = tvm.relax.transform.DecomposeOpsForInference()(from_onnx(model))
machine = tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())
result = machine["main"](*map(tvm.runtime.tensor, inputs.values()))
results = result if len(model.graph.output) > 1 else [result]
got = [value.numpy() if hasattr(value, "numpy") else np.array(value) for value in results]
"""

DESCRIPTION = Description(
    adapter=f"{__name__}:Runtime",
    distribution="apache-tvm",
    companions=("apache-tvm-ffi",),
    packages=("tvm", "tvm_ffi"),
    variables="TVM_",
    environment=(("TVM_NUM_THREADS", "1"),),
    script=_SCRIPT,
)


class Runtime(base.Runtime):
    def __init__(self) -> None:
        import tvm
        from tvm.relax.frontend.onnx import from_onnx

        self._tvm, self._from_onnx = tvm, from_onnx

    def versions(self) -> dict[str, str]:
        return {"tvm": self._tvm.__version__}

    def load(self, model: "Model", fed: Sequence[str]) -> base.LoadedModel:
        from .model import is_plain, require_tensors

        tvm, model = self._tvm, model.positional(fed)
        module = tvm.relax.transform.DecomposeOpsForInference()(self._from_onnx(model.whole()))
        machine = tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())
        require_tensors(model.values, "TVM", lambda dtype: is_plain(dtype) or "float" in dtype.name)

        def run(inputs: dict[str, Any]) -> object:
            result = self._plain(machine["main"](*(tvm.runtime.tensor(inputs[name]) for name in fed)))
            return result if len(model.proto.graph.output) > 1 else [result]

        return run

    def _plain(self, value: Any) -> Any:
        """TVM gives shapes and their elements as objects of its own, which ONNX calls tensors of int64."""
        import numpy as np

        if isinstance(value, self._tvm.runtime.Tensor):
            return value.numpy()
        if isinstance(value, self._tvm.runtime.ShapeTuple | int):
            return np.array(value, np.int64)
        return [self._plain(item) for item in value] if isinstance(value, Sequence) else value

    def explain(self, error: Exception, model: "Model") -> tuple[Status, str]:
        if match := re.search(r"The following operators are not supported for frontend ONNX: (.*)", str(error)):
            return "unsupported", f"{', '.join(sorted(match[1].split(', ')))} is not implemented"
        if re.search(r"^\w+ requires the input |^unknown dtype|datatype should be one of", str(error)):
            return "unsupported", base.gist_of(error)
        return super().explain(error, model)
