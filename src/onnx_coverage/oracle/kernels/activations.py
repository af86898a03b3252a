"""Activations and softmaxes, by formulas that do not overflow."""

import math
from typing import Any

import numpy as np

from ...values.types import Array
from .node import Kernel, Node, double


def sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))


def erf(x: Array) -> Array:
    return np.fromiter(map(math.erf, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def softmax(x: Array, axis: int = -1) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(powers / powers.sum(axis, keepdims=True))


def softplus(node: Node, x: Array) -> Array:
    return node.narrowed(np.logaddexp(0, double(x)), x)


def softsign(node: Node, x: Array) -> Array:
    return node.narrowed(double(x) / (1 + np.abs(double(x))), x)


def mish(node: Node, x: Array) -> Array:
    return node.narrowed(double(x) * np.tanh(np.logaddexp(0, double(x))), x)


def attention(node: Node, *inputs: Array | None) -> Any:
    """onnx's kernel applies the soft cap even to the scores that it should give raw."""
    outputs = node.run_onnx(*inputs)
    if len(node.outputs) > 3 and node["softcap"] and node["qk_matmul_output_mode"] == 0:
        return (*outputs[:3], node.run_onnx(*inputs, softcap=0.0)[3])
    return outputs


def along_axis(node: Node, x: Array) -> Array:
    """Softmax, LogSoftmax and Hardmax. Before opset 13 they took all the axes from `axis` on as one."""
    if not x.size:
        return x
    values, axis = double(x), node["axis"]
    if node.version < 13:
        values, axis = values.reshape(*x.shape[:axis], -1), -1
    if node.op == "Softmax":
        y = softmax(values, axis)
    elif node.op == "LogSoftmax":
        shifted = values - values.max(axis, keepdims=True)
        others = np.exp(shifted)  # without the largest, whose 1 would swallow tiny terms
        np.put_along_axis(others, values.argmax(axis, keepdims=True), 0, axis)
        y = shifted - np.log1p(others.sum(axis, keepdims=True))
    else:
        y = np.zeros_like(values)
        np.put_along_axis(y, values.argmax(axis, keepdims=True), 1, axis)
    return y.reshape(x.shape).astype(x.dtype)


KERNELS: dict[str, Kernel] = {
    "Attention": attention,
    "Mish": mish,
    "Softplus": softplus,
    "Softsign": softsign,
    **dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax"), along_axis),
}
