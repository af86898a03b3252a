"""The skip, simplified and embed layer normalizations."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto

from ...values.types import Array
from ..kernels.node import Node, double
from ..kernels.normalization import layer_normalization
from .fused import biased
from .operator import Operator, require

_LAYER = {"axis": -1, "epsilon": 1e-5, "stash_type": TensorProto.FLOAT}


def _normalized(node: Node, x: Array, scale: Array, bias: Array | None) -> tuple[Array, ...]:
    """The result, the mean and the inverse deviation. The simplified forms do not subtract the mean."""
    op = "RMSNormalization" if "Simplified" in node.op else "LayerNormalization"
    plain = replace(node, op=op, attributes=_LAYER | node.attributes, outputs=["y", "mean", "inverse"])
    return layer_normalization(plain, x, scale, bias)


def simplified(node: Node, x: Array, scale: Array) -> tuple[Array, ...]:
    y, _, inverse = _normalized(node, x, scale, None)
    return y, inverse


def skip(
    node: Node, x: Array, skipped: Array, gamma: Array, beta: Array | None = None, bias: Array | None = None
) -> tuple[Array, ...]:
    require(not any(node.outputs[1:3]), f"the training outputs of {node.op}")
    total = biased(x, bias) + double(skipped)
    return *_normalized(node, total, gamma, beta), total.astype(x.dtype)


def skip_simplified(node: Node, x: Array, skipped: Array, gamma: Array, bias: Array | None = None) -> tuple[Array, ...]:
    return skip(node, x, skipped, gamma, None, bias)


def embed(
    node: Node,
    ids: Array,
    segment_ids: Array | None,
    words: Array,
    positions: Array,
    segments: Array | None,
    gamma: Array,
    beta: Array,
    mask: Array | None = None,
    position_ids: Array | None = None,
) -> tuple[Array, ...]:
    total = double(words[ids]) + double(positions[np.arange(ids.shape[1]) if position_ids is None else position_ids])
    if segments is not None:
        total += double(segments[segment_ids])
    lengths = np.zeros(len(ids)) if mask is None else np.count_nonzero(mask, axis=1)
    return _normalized(node, total, gamma, beta)[0], lengths.astype(np.int32), total.astype(words.dtype)


OPERATORS = {
    "EmbedLayerNormalization": Operator(embed, {"epsilon": 1e-12, "mask_index_type": None}),
    "SkipLayerNormalization": Operator(skip, {"epsilon": 1e-12}),
    "SkipSimplifiedLayerNormalization": Operator(skip_simplified, {"epsilon": 1e-12}),
}
# onnxruntime puts these in the default domain, the first at opsets before onnx had it.
IN_DEFAULT_DOMAIN = {
    "LayerNormalization": Operator(layer_normalization, _LAYER),
    "SimplifiedLayerNormalization": Operator(simplified, _LAYER),
}
