"""Where cases come from: one source to a module. `catalog` lists them without importing onnx."""
