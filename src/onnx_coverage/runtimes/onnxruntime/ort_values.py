"""Carries tensors that numpy has no type for through onnxruntime's binding.

`to_python()` copies these functions into its scripts, so they use only ctypes, numpy, onnx and onnxruntime.
"""

import ctypes
from typing import Any

import onnx
import onnxruntime
from onnx import numpy_helper


def to_ort_value(array: Any) -> Any:
    """Copy an array's packed bytes into memory that onnxruntime owns."""
    tensor = numpy_helper.from_array(array)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(list(array.shape), tensor.data_type)
    ctypes.memmove(value.data_ptr(), tensor.raw_data, len(tensor.raw_data))
    return value


def from_ort_value(value: Any) -> Any:
    if not value.has_value():
        return None
    if value.element_type() == onnx.TensorProto.STRING:
        return value.numpy()
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    tensor = onnx.TensorProto(data_type=value.element_type(), dims=value.shape(), raw_data=data)
    return numpy_helper.to_array(tensor)
