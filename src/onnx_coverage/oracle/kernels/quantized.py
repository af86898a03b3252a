"""Quantization, and integer matrix products, whose zero points and scales may go by row or by column."""

from typing import Any

import numpy as np

from ...values.types import ELEMENT_NAMES, Array, element_name, is_float, is_integer
from .node import Kernel, Node, double


def _by_row(parameter: Array) -> Array:
    return double(parameter)[:, None] if parameter.ndim == 1 and parameter.size > 1 else double(parameter)


def centred(values: Array, zero_point: Array | None) -> Array:
    """Bytes less their zero point, as floats, whose products numpy sums much faster than those of integers."""
    floats = values.astype(np.float32)
    return floats if zero_point is None else np.asarray(floats - zero_point.astype(np.float32))


def exact_type(weight_sums: Array) -> type[np.floating[Any]]:
    """The narrowest float that holds every partial sum of bytes times weights, whose sizes add up to these."""
    return np.float32 if 255 * weight_sums.max(initial=0) < 2**24 else np.float64


def requantized(values: Array, zero_point: Array) -> Array:
    limits = np.iinfo(zero_point.dtype)
    return np.asarray(np.clip(np.rint(values) + zero_point, limits.min, limits.max), zero_point.dtype)


def quantize_linear(node: Node, x: Array, scale: Array, zero_point: Array | None = None) -> Any:
    """onnx's kernel passes through int32 before it saturates, so what would overflow that is brought nearer first."""
    target = ELEMENT_NAMES[node.get("output_dtype", 0)] if zero_point is None else element_name(zero_point.dtype)
    if x.dtype == np.float32 and not is_float(target):
        bound = np.float32(2**20 * np.abs(double(scale)).max())
        x = np.clip(x, -bound, bound)
    return node.run_onnx(x, scale, zero_point)


def matmul_integer(node: Node, a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None) -> Array:
    left, right = centred(a, None if a_zero is None else _by_row(a_zero)), centred(b, b_zero)
    type_ = exact_type(np.abs(right).sum(max(-2, -b.ndim), np.float64))
    return np.asarray(left.astype(type_, copy=False) @ right.astype(type_, copy=False), np.int32)


def qlinear_matmul(node: Node, *inputs: Array) -> Array:
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = inputs
    if not all(is_integer(element_name(value.dtype)) for value in (a, b, y_zero)):
        return np.asarray(node.run_onnx(*inputs)[0])
    sums = matmul_integer(node, a, b, a_zero, b_zero)
    return requantized(sums * (_by_row(a_scale) * double(b_scale) / double(y_scale)), y_zero)


KERNELS: dict[str, Kernel] = {
    "MatMulInteger": matmul_integer,
    "QLinearMatMul": qlinear_matmul,
    "QuantizeLinear": quantize_linear,
}
