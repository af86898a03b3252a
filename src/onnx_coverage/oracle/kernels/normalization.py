"""Normalizations, in double."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...values.types import ELEMENT_NAMES, Array, dtype_of
from .node import Kernel, Node, double


def batch_normalization(node: Node, x: Array, *parameters: Array) -> tuple[Array, ...]:
    if node.version < 14 and any(node.outputs[1:]):  # the old training mode, whose outputs are not defined
        node.distrust()
    values = double(x) if x.ndim > 1 else double(x)[:, None]
    scale, bias, mean, variance = (double(p).reshape(*p.shape, *[1] * (values.ndim - 1 - p.ndim)) for p in parameters)
    running = []
    if node.get("training_mode") or any(node.outputs[1:]):
        axes, momentum = (0, *range(2, values.ndim)), node["momentum"]
        seen = values.mean(axes).reshape(mean.shape), values.var(axes).reshape(mean.shape)
        for before, now in zip((mean, variance), seen, strict=True):
            running.append((before * momentum + now * (1 - momentum)).reshape(-1).astype(parameters[2].dtype))
        mean, variance = seen
    y = (values - mean) / np.sqrt(variance + node["epsilon"]) * scale + bias
    return (y.reshape(x.shape).astype(x.dtype), *running, *running)[: len(node.outputs)]


def layer_normalization(node: Node, x: Array, scale: Array, bias: Array | None = None) -> tuple[Array, ...]:
    """Also RMSNormalization, which does not subtract the mean, and gives the type of its scale."""
    values, axes = double(x), tuple(range(node["axis"] % x.ndim, x.ndim))
    mean = values.mean(axes, keepdims=True) if node.op == "LayerNormalization" else np.zeros(1)
    inverse = 1 / np.sqrt(np.square(values - mean).mean(axes, keepdims=True) + node["epsilon"])
    y = (values - mean) * inverse * double(scale) + (0 if bias is None else double(bias))
    stashed = dtype_of(ELEMENT_NAMES[node["stash_type"]])
    return (y.astype(scale.dtype), mean.astype(stashed), inverse.astype(stashed))[: len(node.outputs)]


def lrn(node: Node, x: Array) -> Array:
    size = node["size"]
    padding = [(0, 0), ((size - 1) // 2, size // 2), *[(0, 0)] * (x.ndim - 2)]
    sums = sliding_window_view(np.pad(np.square(double(x)), padding), size, axis=1).sum(-1)
    return node.narrowed(double(x) / (node["bias"] + node["alpha"] / size * sums) ** node["beta"], x)


def lp_normalization(node: Node, x: Array) -> Array:
    norms = (np.abs(double(x)) ** node["p"]).sum(node["axis"], keepdims=True) ** (1 / node["p"])
    return node.narrowed(double(x) / np.where(norms, norms, 1), x)


def mean_variance_normalization(node: Node, x: Array) -> Array:
    values, axes = double(x), tuple(node["axes"]) or None
    deviation = values.std(axes, keepdims=True) + node.get("epsilon", 1e-9)
    return node.narrowed((values - values.mean(axes, keepdims=True)) / deviation, x)


KERNELS: dict[str, Kernel] = {
    "BatchNormalization": batch_normalization,
    "LRN": lrn,
    **dict.fromkeys(("LayerNormalization", "RMSNormalization"), layer_normalization),
    "LpNormalization": lp_normalization,
    "MeanVarianceNormalization": mean_variance_normalization,
}
