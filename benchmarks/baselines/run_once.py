"""Baseline for `check`: import onnx, and run the MiniLM model once in onnxruntime."""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx  # noqa: F401
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
session.run(None, {value.name: np.ones((2, 8), np.int64) for value in session.get_inputs()})
