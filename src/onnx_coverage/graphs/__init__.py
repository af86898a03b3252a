"""Questions about ONNX graphs, and the reference evaluator."""
