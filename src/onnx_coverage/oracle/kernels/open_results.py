"""onnx's kernels, with a warning where the specification leaves the result open."""

from typing import Any

import numpy as np
from onnx import TensorProto

from ...values.types import Array, element_name, is_float
from .node import Kernel, Node


def cast(node: Node, x: Array, like: Array | None = None) -> Any:
    """How many digits a float gets as text is open."""
    to_text = node["to"] == TensorProto.STRING if like is None else element_name(like.dtype) == "string"
    if to_text and is_float(element_name(x.dtype)):
        node.distrust()
    if like is not None and node.get("round_mode", "up") != "up":  # onnx's CastLike ignores it
        node.distrust()
    return node.run_onnx(x) if like is None else node.run_onnx(x, like)


def top_k(node: Node, *inputs: Array) -> Any:
    """Unsorted, any order is right."""
    values, indices = node.run_onnx(*inputs)
    if not node.get("sorted", 1) and values.shape[node["axis"]] > 1:
        node.distrust()
    return values, indices


def center_crop_pad(node: Node, x: Array, shape: Array) -> Any:
    """What pads text is open."""
    if x.dtype.kind in "OU" and np.any(shape > np.take(x.shape, node.get("axes", range(x.ndim)))):
        node.distrust()
    return node.run_onnx(x, shape)


def multinomial(node: Node, x: Array) -> Array:
    """onnx has none. The largest of the log-probabilities plus Gumbel noise is a fair draw."""
    noise = np.random.default_rng(0).gumbel(size=(len(x), node["sample_size"], x.shape[1]))
    drawn = (x[:, None].astype(np.float64) + noise).argmax(-1)
    return np.asarray(drawn, np.int32 if node["dtype"] == TensorProto.INT32 else np.int64)


KERNELS: dict[str, Kernel] = {
    "Cast": cast,
    "CastLike": cast,
    "CenterCropPad": center_crop_pad,
    "Multinomial": multinomial,
    "TopK": top_k,
}
