"""The plainest models there are, to ask a runtime which opsets and IR versions it takes at all."""

import numpy as np
import onnx

from ...graphs.stamp import stamped
from ..case import Case, DataSet

_X = np.array([1, -2], np.float32)
_RESULTS = {"Relu": np.maximum(_X, 0), "Neg": -_X, "Abs": np.abs(_X)}  # several, since a runtime may lack any one


def probes(opset: int, ir_version: int | None = None) -> list[Case]:
    cases = []
    for op, y in _RESULTS.items():
        model = stamped(onnx.parser.parse_graph(f"probe (float[2] x) => (float[2] y) {{ y = {op}(x) }}"), {"": opset})
        model.ir_version = ir_version or model.ir_version
        cases.append(Case(op, model, [DataSet({"x": _X}, [y])]))
    return cases
