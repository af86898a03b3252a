#!/usr/bin/env python3
"""A tiny runtime for the `command` adapter: onnx-coverage run --runtime mine=command,run=./numpy_runner.py"""

import sys
from pathlib import Path

UNSUPPORTED, CANNOT_START = 77, 127

try:
    import numpy as np
    import onnx
    from onnx import numpy_helper
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(CANNOT_START)

KERNELS = {"Abs": np.abs, "Add": np.add, "Mul": np.multiply, "Neg": np.negative}

model_path, inputs, outputs = map(Path, sys.argv[1:])
graph = onnx.load(model_path).graph
if missing := {node.op_type for node in graph.node} - KERNELS.keys():
    print("no kernel for", ", ".join(sorted(missing)), file=sys.stderr)
    sys.exit(UNSUPPORTED)

tensors = [*graph.initializer, *map(onnx.load_tensor, inputs.glob("input_*.pb"))]
values = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
for node in graph.node:
    values[node.output[0]] = np.asarray(KERNELS[node.op_type](*(values[name] for name in node.input)))
for index, output in enumerate(graph.output):
    onnx.save_tensor(numpy_helper.from_array(values[output.name]), outputs / f"output_{index}.pb")
