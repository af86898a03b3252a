#!/usr/bin/env python3
"""A tiny runtime that stays running: onnx-coverage run --runtime mine=command,run=./numpy_server.py,protocol=1"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

KERNELS = {"Abs": np.abs, "Add": np.add, "Mul": np.multiply, "Neg": np.negative}


def run(model, inputs, outputs):
    graph = onnx.load(model).graph
    if missing := {node.op_type for node in graph.node} - KERNELS.keys():
        return {"status": "unsupported", "reason": f"no kernel for {', '.join(sorted(missing))}"}
    tensors = [*graph.initializer, *map(onnx.load_tensor, Path(inputs).glob("input_*.pb"))]
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
    for node in graph.node:
        values[node.output[0]] = np.asarray(KERNELS[node.op_type](*(values[name] for name in node.input)))
    for index, output in enumerate(graph.output):
        onnx.save_tensor(numpy_helper.from_array(values[output.name]), Path(outputs, f"output_{index}.pb"))
    return {"status": "done"}


print(json.dumps({"protocol": 1, "name": "numpy-server", "version": "1.0"}), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = run(request["model"], request["inputs"], request["outputs"])
    except Exception as error:
        reply = {"status": "error", "reason": str(error)}
    print(json.dumps(reply), flush=True)
