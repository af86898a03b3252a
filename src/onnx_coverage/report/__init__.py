"""The report and all that is computed from it. Nothing here imports onnx or a runtime."""
