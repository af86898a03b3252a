"""The Gelu family, and products and convolutions with something folded in."""

import math

import numpy as np

from ...values.types import Array
from ..kernels.activations import erf, sigmoid
from ..kernels.node import Node, double
from ..kernels.windows import conv
from .operator import Operator, require


def biased(x: Array, bias: Array | None) -> Array:
    return double(x) if bias is None else np.asarray(double(x) + double(bias))


def gelu(node: Node, x: Array, bias: Array | None = None) -> Array:
    values = biased(x, bias)
    return node.narrowed(values * (1 + erf(values / math.sqrt(2))) / 2, x)


def fast_gelu(node: Node, x: Array, bias: Array | None = None) -> Array:
    values = biased(x, bias)
    inner = math.sqrt(2 / math.pi) * values * (1 + 0.044715 * np.square(values))
    return node.narrowed(values * (1 + np.tanh(inner)) / 2, x)


def quick_gelu(node: Node, x: Array) -> Array:
    return node.narrowed(double(x) * sigmoid(node["alpha"] * double(x)), x)


def operand(node: Node, name: str, value: Array) -> Array:
    """`transBatch` moves the first axis to be the rows, before `trans` swaps rows and columns."""
    if node.get(f"transBatch{name}"):
        value = np.moveaxis(value, 0, -2)
    return double(value.swapaxes(-1, -2) if node[f"trans{name}"] and value.ndim > 1 else value)


def fused_matmul(node: Node, a: Array, b: Array) -> Array:
    return node.narrowed(node["alpha"] * (operand(node, "A", a) @ operand(node, "B", b)), a)


def _activated(x: Array, name: str, first: float, second: float) -> Array:
    match name:
        case "Relu":
            return np.asarray(np.maximum(x, 0))
        case "Tanh":
            return np.asarray(np.tanh(x))
        case "Sigmoid":
            return sigmoid(x)
        case "LeakyRelu":
            return np.where(x < 0, first * x, x)
        case "HardSigmoid":
            return np.asarray(np.clip(first * x + second, 0, 1))
        case "Clip":
            return np.asarray(np.clip(x, first, second))
    require(not name, f"the fused activation {name}")
    return x


def fused_gemm(node: Node, a: Array, b: Array, c: Array | None = None) -> Array:
    y = node["alpha"] * (operand(node, "A", a) @ operand(node, "B", b))
    if c is not None:
        y += node["beta"] * double(c)
    return node.narrowed(_activated(y, node["activation"], node["activation_alpha"], node["activation_beta"]), a)


def fused_conv(node: Node, x: Array, w: Array, bias: Array | None = None, added: Array | None = None) -> Array:
    first, second = (*node["activation_params"], 0.0, 0.0)[:2]
    return node.narrowed(_activated(biased(conv(node, x, w, bias), added), node["activation"], first, second), x)


PRODUCT = {"alpha": 1.0, "transA": 0, "transB": 0}
_WINDOW = {"auto_pad": "NOTSET", "group": 1, **dict.fromkeys(("dilations", "kernel_shape", "pads", "strides"))}
_ACTIVATION = {"activation": "", "activation_alpha": 0.0, "activation_beta": 0.0}

OPERATORS = {
    "BiasGelu": Operator(gelu, {}),
    "FastGelu": Operator(fast_gelu, {}),
    "FusedConv": Operator(fused_conv, _WINDOW | {"activation": "", "activation_params": ()}),
    "FusedGemm": Operator(fused_gemm, PRODUCT | _ACTIVATION | {"beta": 1.0}),
    "FusedMatMul": Operator(fused_matmul, PRODUCT | {"transBatchA": 0, "transBatchB": 0}),
    "Gelu": Operator(gelu, {}),
    "QuickGelu": Operator(quick_gelu, {"alpha": 1.702}),
}
