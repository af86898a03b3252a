"""Questions about ONNX graphs."""
