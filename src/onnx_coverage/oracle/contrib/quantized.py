"""The operators that onnxruntime's quantizers emit."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from ...values.types import Array, element_name, is_float
from ..kernels.activations import sigmoid
from ..kernels.node import Node, double
from ..kernels.quantized import requantized
from ..kernels.recurrent import recurrent
from .attention import PROJECTED, attend_projected
from .fused import PRODUCT, biased, operand
from .normalization import embed
from .operator import Operator, require


def _real(values: Array, scale: Array, zero_point: Array | None) -> Array:
    centred = double(values) if zero_point is None else double(values) - double(zero_point)
    return np.asarray(centred * double(scale))


def _through_uint8(x: Array) -> Array:
    """What is left of the values after DynamicQuantizeLinear, which works in float."""
    x = x.astype(np.float32)
    low, high = x.min(initial=0), x.max(initial=0)
    scale = (high - low) / np.float32(255) if high > low else np.float32(1)
    zero_point = np.rint(-low / scale)
    return _real(np.clip(np.rint(x / scale) + zero_point, 0, 255), np.asarray(scale), zero_point)


def _unpacked(packed: Array, bits: int) -> Array:
    """Each byte along the last axis as its several values, the lowest bits first."""
    require(bits in (2, 4, 8), f"weights of {bits} bits")
    values = np.stack([(packed >> shift) & (2**bits - 1) for shift in range(0, 8, bits)], -1)
    return values.reshape(*packed.shape[:-1], packed.shape[-1] * 8 // bits)


def matmul_n_bits(
    node: Node,
    a: Array,
    b: Array,
    scales: Array,
    zero_points: Array | None = None,
    groups: Array | None = None,
    bias: Array | None = None,
) -> Array:
    require(groups is None and b.size and not node["weight_prepacked"], "reordered, omitted or prepacked weights")
    columns, bits = node["N"], node["bits"]
    blocks = _unpacked(b.reshape(columns, -1), bits).reshape(columns, -1, node["block_size"]).astype(np.float32)
    if zero_points is None:
        blocks -= 2 ** (bits - 1)
    elif is_float(element_name(zero_points.dtype)):
        blocks -= zero_points.reshape(columns, -1, 1)
    else:
        blocks -= _unpacked(zero_points.reshape(columns, -1), bits)[:, : blocks.shape[1], None]
    blocks *= scales.reshape(columns, -1, 1)
    weights = blocks.reshape(columns, -1)[:, : node["K"]]
    return node.narrowed(biased(a.astype(np.float32) @ weights.T, bias), a)


def gather_block_quantized(
    node: Node, data: Array, indices: Array, scales: Array, zero_points: Array | None = None
) -> Array:
    is_table = data.ndim == 2 and node["gather_axis"] in (0, -2) and node["quantize_axis"] in (1, -1)
    require(is_table and not is_float(element_name(data.dtype)), "other data than rows of integers")
    require(np.all((indices >= -len(data)) & (indices < len(data))), "indices out of range")
    rows, zeros = data[indices], np.zeros(scales.shape[1]) if zero_points is None else zero_points[indices]
    if data.dtype == np.uint8:
        rows = _unpacked(rows, node["bits"])
        zeros = zeros + 2 ** (node["bits"] - 1) if zero_points is None else _unpacked(zeros, node["bits"])
    block = np.arange(rows.shape[-1]) // node["block_size"]
    return _real(rows, scales[indices][..., block], zeros[..., block]).astype(scales.dtype)


def matmul_integer_to_float(
    node: Node,
    a: Array,
    b: Array,
    a_scale: Array,
    b_scale: Array,
    a_zero: Array | None = None,
    b_zero: Array | None = None,
    bias: Array | None = None,
) -> Array:
    require(a_scale.size == 1 or a_scale.ndim > 1, "a scale for each column of the first matrix")
    return node.narrowed(biased(_real(a, a_scale, a_zero) @ _real(b, b_scale, b_zero), bias), a_scale)


def dynamic_quantize_matmul(
    node: Node, a: Array, b: Array, b_scale: Array, b_zero: Array | None = None, bias: Array | None = None
) -> Array:
    return node.narrowed(biased(_through_uint8(a) @ _real(b, b_scale, b_zero), bias), a)


def dynamic_quantize_lstm(
    node: Node,
    x: Array,
    w: Array,
    r: Array,
    bias: Array | None,
    lengths: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    peepholes: Array | None,
    w_scale: Array,
    w_zero: Array,
    r_scale: Array,
    r_zero: Array,
) -> tuple[Array, ...]:
    """The weights are transposed. The input is quantized as a whole, and the state at each step."""
    require(lengths is None or np.all(lengths == len(x)), "how padded sequences are quantized")
    w, r = (
        _real(values, scale.reshape(len(values), 1, -1), zero.reshape(len(values), 1, -1)).swapaxes(1, 2)
        for values, scale, zero in ((w, w_scale, w_zero), (r, r_scale, r_zero))
    )
    lstm = replace(node, op="LSTM")
    return recurrent(lstm, x, w, r, bias, lengths, initial_h, initial_c, peepholes, factor=_through_uint8)


def q_attention(
    node: Node,
    x: Array,
    weights: Array,
    bias: Array,
    x_scale: Array,
    weight_scale: Array,
    mask: Array | None = None,
    x_zero: Array | None = None,
    weight_zero: Array | None = None,
    past: Array | None = None,
) -> tuple[Array, ...]:
    projected = biased(_real(x, x_scale, x_zero) @ _real(weights, weight_scale, weight_zero), bias)
    return tuple(result.astype(bias.dtype) for result in attend_projected(node, projected, mask, past, None))


def q_embed(node: Node, ids: Array, segment_ids: Array | None, *rest: Any) -> tuple[Array, ...]:
    """Five tables and the mask are followed by the tables' scales and zero points."""
    tables, mask, scales, zeros = rest[:5], rest[5], rest[6:11], (*rest[11:], None)
    words, positions, segments, gamma, beta = (
        None if table is None else _real(table, scale, zero).astype(np.float32)
        for table, scale, zero in zip(tables, scales, zeros, strict=False)
    )
    assert words is not None and positions is not None and gamma is not None and beta is not None
    return embed(node, ids, segment_ids, words, positions, segments, gamma, beta, mask)[:2]


def q_gemm(
    node: Node,
    a: Array,
    a_scale: Array,
    a_zero: Array,
    b: Array,
    b_scale: Array,
    b_zero: Array,
    bias: Array | None = None,
    y_scale: Array | None = None,
    y_zero: Array | None = None,
) -> Array:
    sums = biased((operand(node, "A", a) - a_zero) @ (operand(node, "B", b) - b_zero), bias)
    y = sums * node["alpha"] * double(a_scale) * double(b_scale)
    if y_scale is None or y_zero is None:
        return np.asarray(y, np.float32)
    return requantized(y / double(y_scale), y_zero)


def q_linear_binary(
    node: Node,
    a: Array,
    a_scale: Array,
    a_zero: Array | None,
    b: Array,
    b_scale: Array,
    b_zero: Array | None,
    y_scale: Array,
    y_zero: Array | None = None,
) -> Array:
    combine = np.add if node.op == "QLinearAdd" else np.multiply
    y = combine(_real(a, a_scale, a_zero), _real(b, b_scale, b_zero))
    return requantized(y / double(y_scale), np.zeros((), a.dtype) if y_zero is None else y_zero)


def q_linear_unary(
    node: Node, x: Array, scale: Array, zero: Array | None, y_scale: Array, y_zero: Array | None = None
) -> Array:
    y = _real(x, scale, zero)
    if node.op == "QLinearSigmoid":
        y = sigmoid(y)
    elif node.op == "QLinearLeakyRelu":
        y = np.where(y < 0, node["alpha"] * y, y)
    else:
        first = 1 if node["channels_last"] else 2
        y = y.mean(tuple(range(first, first + x.ndim - 2)), keepdims=True)
    return requantized(y / double(y_scale), np.zeros((), x.dtype) if y_zero is None else y_zero)


def q_linear_concat(node: Node, y_scale: Array, y_zero: Array, *rest: Array) -> Array:
    """Each tensor is followed by its scale and zero point."""
    parts = [_real(*rest[start : start + 3]) for start in range(0, len(rest), 3)]
    return requantized(np.concatenate(parts, node["axis"]) / double(y_scale), y_zero)


_BLOCKS = {"K": None, "N": None, "bits": 4, "block_size": None, "accuracy_level": 0, "weight_prepacked": 0}
_LSTM = dict.fromkeys(("activations", "activation_alpha", "activation_beta", "clip", "hidden_size", "input_forget"))

OPERATORS = {
    "DynamicQuantizeLSTM": Operator(dynamic_quantize_lstm, _LSTM | {"direction": "forward"}),
    "DynamicQuantizeMatMul": Operator(dynamic_quantize_matmul, {}),
    "GatherBlockQuantized": Operator(
        gather_block_quantized, {"bits": 4, "block_size": 128, "gather_axis": 0, "quantize_axis": 1}
    ),
    "MatMulIntegerToFloat": Operator(matmul_integer_to_float, {}),
    "MatMulNBits": Operator(matmul_n_bits, _BLOCKS),
    "QAttention": Operator(q_attention, PROJECTED),
    "QEmbedLayerNormalization": Operator(q_embed, {"epsilon": 1e-12}, inputs=18),
    "QGemm": Operator(q_gemm, PRODUCT),
    "QLinearAdd": Operator(q_linear_binary, {}),
    "QLinearConcat": Operator(q_linear_concat, {"axis": None}, inputs=sys.maxsize),
    "QLinearGlobalAveragePool": Operator(q_linear_unary, {"channels_last": 0}),
    "QLinearLeakyRelu": Operator(q_linear_unary, {"alpha": 0.01}),
    "QLinearMul": Operator(q_linear_binary, {}),
    "QLinearSigmoid": Operator(q_linear_unary, {}),
}
