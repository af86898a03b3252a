"""Attention in its three fused forms, and rotary embedding. Heads are laid out as [batch, head, position, size]."""

import math

import numpy as np

from ...values.types import Array
from ..kernels.activations import softmax
from ..kernels.node import Node, double
from .fused import biased
from .operator import Operator, require


def _split_heads(x: Array, heads: int) -> Array:
    return double(x).reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def _joined_heads(x: Array) -> Array:
    batch, heads, length, size = x.shape
    return x.swapaxes(1, 2).reshape(batch, length, heads * size)


def _scores(node: Node, query: Array, key: Array) -> Array:
    return np.asarray(query @ key.swapaxes(-1, -2) * (node["scale"] or 1 / math.sqrt(query.shape[-1])))


def _visible(mask: Array | None, batch: int, total: int) -> Array:
    """Which keys a padding mask leaves, to broadcast against the scores."""
    keys = np.arange(total)
    if mask is None:
        return np.ones(total, bool)
    if mask.ndim == 1:  # the ends, then perhaps the starts
        require(len(mask) in (batch, 2 * batch), "a mask of cumulative lengths")
        starts = mask[batch:, None] if len(mask) > batch else 0
        return np.asarray((keys < mask[:batch, None]) & (keys >= starts))[:, None, None]
    require(mask.ndim < 4, "a mask of rank 4")
    return np.asarray(mask > 0).reshape(batch, 1, -1, mask.shape[-1])


def _attend(node: Node, query: Array, key: Array, value: Array, mask: Array | None, bias: Array | None) -> Array:
    length, total = query.shape[2], key.shape[2]
    visible = _visible(mask, len(query), total)
    scores = biased(_scores(node, query, key), bias) + np.where(visible, 0, node["mask_filter_value"])
    if node["unidirectional"]:
        earlier = np.tri(length, total, total - length, dtype=bool)
        scores, visible = np.where(earlier, scores, -np.inf), visible & earlier
    if not visible.any(-1).all():  # a query that sees no key
        node.distrust()
    return _joined_heads(softmax(scores) @ value)


def attend_projected(
    node: Node, projected: Array, mask: Array | None, past: Array | None, bias: Array | None
) -> tuple[Array, Array]:
    """The output and the present state, from the query, key and value side by side."""
    require(not node["do_rotary"] and not node["past_present_share_buffer"], f"{node.op} with rotation or a buffer")
    sizes = node.get("qkv_hidden_sizes") or [projected.shape[-1] // 3] * 3
    parts = np.split(projected, np.cumsum(sizes[:2]), -1)
    query, key, value = (_split_heads(part, node["num_heads"]) for part in parts)
    if past is not None:
        key, value = np.concatenate([past[0], key], 2), np.concatenate([past[1], value], 2)
    present = np.stack([key, value]) if any(node.outputs[1:]) else np.zeros(0)
    return _attend(node, query, key, value, mask, bias), present


def attention(
    node: Node,
    x: Array,
    weights: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    attention_bias: Array | None = None,
) -> tuple[Array, ...]:
    results = attend_projected(node, biased(double(x) @ double(weights), bias), mask, past, attention_bias)
    return tuple(result.astype(x.dtype) for result in results)


def multi_head_attention(
    node: Node,
    query: Array,
    key: Array | None = None,
    value: Array | None = None,
    bias: Array | None = None,
    mask: Array | None = None,
    attention_bias: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
) -> tuple[Array, ...]:
    if key is None:  # all three are packed
        parts = [query[:, :, :, index].reshape(*query.shape[:2], -1) for index in range(3)]
    elif value is None:
        parts = [query, *(key[:, :, :, index].reshape(*key.shape[:2], -1) for index in range(2))]
    else:
        parts = [query, key, value]
    hidden = parts[0].shape[-1]
    biases = [None] * 3 if bias is None else np.split(bias, [hidden, 2 * hidden])
    # A key or value of rank 4 is a cache: it has its heads and its bias already.
    q, k, v = (
        double(part) if part.ndim == 4 else _split_heads(biased(part, added), node["num_heads"])
        for part, added in zip(parts, biases, strict=True)
    )
    require(not node["unidirectional"] or q.shape[2] == k.shape[2], "causal attention across sequences")
    if past_key is not None and past_value is not None:
        k, v = np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2)
    return tuple(result.astype(query.dtype) for result in (_attend(node, q, k, v, mask, attention_bias), k, v))


def _rotated(x: Array, positions: Array, cosines: Array, sines: Array, is_interleaved: bool) -> Array:
    """The caches say how many pairs of each head turn. `positions` is [batch, position]."""
    cosine, sine = double(cosines[positions])[:, None], double(sines[positions])[:, None]
    pairs = cosine.shape[-1]
    real = slice(0, 2 * pairs, 2) if is_interleaved else slice(0, pairs)
    imaginary = slice(1, 2 * pairs, 2) if is_interleaved else slice(pairs, 2 * pairs)
    y = x.copy()
    y[..., real] = x[..., real] * cosine - x[..., imaginary] * sine
    y[..., imaginary] = x[..., real] * sine + x[..., imaginary] * cosine
    return y


def rotary_embedding(node: Node, x: Array, positions: Array, cosines: Array, sines: Array) -> Array:
    require(node["scale"] == 1 and not node["is_packed_batching"], "a scaled or packed RotaryEmbedding")
    pairs = node["rotary_embedding_dim"] // 2 or cosines.shape[1]
    heads = double(x) if x.ndim == 4 else _split_heads(x, node["num_heads"] or x.shape[2] // (2 * pairs))
    if positions.ndim < 2:  # that of the first token
        positions = positions.reshape(1, 1) + np.arange(heads.shape[2])
    y = _rotated(heads, positions, cosines[:, :pairs], sines[:, :pairs], node["interleaved"])
    return (y if x.ndim == 4 else _joined_heads(y)).astype(x.dtype)


def group_query_attention(
    node: Node,
    query: Array,
    key: Array | None,
    value: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    last_positions: Array,
    total_length: Array,
    cosines: Array | None = None,
    sines: Array | None = None,
    position_ids: Array | None = None,
    attention_bias: Array | None = None,
    sinks: Array | None = None,
) -> tuple[Array, ...]:
    heads, shared, length, total = node["num_heads"], node["kv_num_heads"], query.shape[1], total_length.item()
    if key is None or value is None:
        q, k, v = np.split(_split_heads(query, heads + 2 * shared), [heads, heads + shared], 1)
    else:
        q, k, v = _split_heads(query, heads), _split_heads(key, shared), _split_heads(value, shared)
    ends = last_positions.reshape(-1, 1) + 1
    if np.any(ends > total) or total < length:
        raise ValueError(f"a total length of {total} is too short")
    if np.any(ends < length):  # what the padding of a prompt gives is open
        node.distrust()
    places = np.maximum(ends - length, 0) + np.arange(length)  # of the new tokens, in the cache
    if node["do_rotary"]:
        assert cosines is not None and sines is not None
        positions = places if position_ids is None else position_ids
        require(total > length or np.array_equal(positions, places), "a prompt with positions of its own")
        q, k = (_rotated(part, positions, cosines, sines, node["rotary_interleaved"]) for part in (q, k))
    k, v = _cache(node, past_key, k, places, total), _cache(node, past_value, v, places, total)
    keys, values = (np.repeat(cache[:, :, :total], heads // shared, 1) for cache in (k, v))
    weights = _causal_weights(node, _scores(node, q, keys), places, attention_bias, sinks)
    return tuple(result.astype(query.dtype) for result in (_joined_heads(weights @ values), k, v))


def _cache(node: Node, past: Array | None, new: Array, places: Array, total: int) -> Array:
    """The past with the new tokens in their places. What lies after them is open, unless it was zero."""
    held = 0 if past is None else past.shape[2]
    cache = np.zeros((*new.shape[:2], max(held, total), new.shape[3]))
    for row, own in enumerate(places):
        if past is not None:
            if past[row, :, own[-1] + 1 :].any():
                node.distrust()
            cache[row, :, : own[0]] = past[row, :, : own[0]]
        cache[row, :, own[0] : own[-1] + 1] = new[row]
    return cache


def _causal_weights(node: Node, scores: Array, places: Array, bias: Array | None, sinks: Array | None) -> Array:
    if node["softcap"]:
        scores = node["softcap"] * np.tanh(scores / node["softcap"])
    age = places[:, None, :, None] - np.arange(scores.shape[-1])
    window = node["local_window_size"] if node["local_window_size"] >= 0 else np.inf
    scores = np.where((age >= 0) & (age < window), biased(scores, bias), -np.inf)
    if sinks is None and node["smooth_softmax"] != 1:
        return softmax(scores)
    sink = np.zeros(1) if sinks is None else double(sinks)[:, None, None]  # one more score, which has no value
    return softmax(np.concatenate([scores, np.broadcast_to(sink, (*scores.shape[:-1], 1))], -1))[..., :-1]


_MASKED = {"num_heads": None, "scale": 0.0, "mask_filter_value": -10000.0, "unidirectional": 0}
PROJECTED = _MASKED | {"do_rotary": 0, "past_present_share_buffer": 0}
_GROUPED = {"num_heads": None, "kv_num_heads": None, "scale": 0.0, "softcap": 0.0, "local_window_size": -1}
_ROTARY = {"interleaved": 0, "is_packed_batching": 0, "num_heads": 0, "rotary_embedding_dim": 0, "scale": 1.0}

OPERATORS = {
    "Attention": Operator(attention, PROJECTED | {"qkv_hidden_sizes": None, "rotary_embedding_dim": None}),
    "GroupQueryAttention": Operator(
        group_query_attention, _GROUPED | {"do_rotary": 0, "rotary_interleaved": 0, "smooth_softmax": 0, "qk_output": 0}
    ),
    "MultiHeadAttention": Operator(multi_head_attention, _MASKED),
    "RotaryEmbedding": Operator(rotary_embedding, _ROTARY),
}
