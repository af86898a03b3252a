"""Baseline: onnx's own backend test runner on onnxruntime, collected by pytest.

It runs one scenario (execution) over the node and simple cases.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx.backend.test
import onnxruntime.backend

runner = onnx.backend.test.BackendTest(onnxruntime.backend, __name__)
suites = runner.test_cases
OnnxBackendNodeModelTest = suites["OnnxBackendNodeModelTest"]
OnnxBackendSimpleModelTest = suites["OnnxBackendSimpleModelTest"]
