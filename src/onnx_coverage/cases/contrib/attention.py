"""Uses of the attention operators, and of rotary embedding."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...operators.family import Family, integers
from ...operators.use import Constant
from ...values.types import Array
from .call import Call, new_draw

_CACHES = ("y", "present_key", "present_value")


def calls() -> Iterator[Call]:
    for uses in (_attention, _multi_head, _group_query, _rotary):
        yield from uses(new_draw())


def _int32(*values: Any) -> Array:
    return integers(*values, dtype=np.int32)


def _angles(draw: Family, pairs: int) -> dict[str, Constant]:
    angles = draw.data(12, pairs)
    return {"cos_cache": Constant(np.cos(angles)), "sin_cache": Constant(np.sin(angles))}


def _masked(call: Call, draw: Family) -> Iterator[Call]:
    """What the operators with a padding mask share, for 2 sequences of 3 tokens and 2 heads."""
    yield call
    yield call.in_float16()
    yield call.but("a mask of lengths", mask=_int32(3, 2))
    yield call.but("a mask of keys", mask=_int32([1, 0, 1], [0, 1, 1]))
    yield call.but("a mask for each query", mask=np.stack([np.tri(3, dtype=np.int32), np.tri(3, dtype=np.int32).T]))
    yield call.but("an attention bias", attention_bias=draw.data(2, 2, 3, 3))
    yield call.but("a scale", scale=0.125)
    yield call.but("unidirectional", unidirectional=1)


def _attention(draw: Family) -> Iterator[Call]:
    inputs = {"x": draw.small(2, 3, 6), "weights": Constant(draw.small(6, 24)), "bias": Constant(draw.small(24))}
    call = Call("Attention", inputs | dict.fromkeys(("mask", "past", "attention_bias")), {"num_heads": 2})
    yield from _masked(call, draw)
    yield call.but("a mask of ends and starts", mask=_int32(3, 2, 1, 0))
    yield call.but("a past", outputs=("y", "present"), past=draw.small(2, 2, 2, 2, 4), unidirectional=1)
    yield call.but("a wider value", qkv_hidden_sizes=[6, 6, 12])


def _multi_head(draw: Family) -> Iterator[Call]:
    inputs = {name: draw.data(2, 3, 8) / 2 for name in ("query", "key", "value")}
    optional = dict.fromkeys(("bias", "mask", "attention_bias", "past_key", "past_value"))
    call = Call("MultiHeadAttention", inputs | optional, {"num_heads": 2})
    past = {"past_key": draw.small(2, 2, 4, 4), "past_value": draw.small(2, 2, 4, 4)}
    yield from _masked(call, draw)
    yield call.but("a bias", bias=Constant(draw.small(24)))
    yield call.but("cross attention", key=draw.small(2, 5, 8), value=draw.small(2, 5, 12))
    yield call.but("cached cross attention", key=draw.small(2, 2, 5, 4), value=draw.small(2, 2, 5, 4))
    yield call.but("a past", outputs=_CACHES, **past)
    yield call.but("a past with unidirectional", outputs=_CACHES, unidirectional=1, **past)


def _group_query(draw: Family) -> Iterator[Call]:
    def step(batch: int, past: int, length: int) -> dict[str, Any]:
        return {
            "query": draw.small(batch, length, 64),
            "key": draw.small(batch, length, 32),
            "value": draw.small(batch, length, 32),
            "past_key": draw.small(batch, 2, past, 16),
            "past_value": draw.small(batch, 2, past, 16),
            "seqlens_k": _int32(*[past + length - 1] * batch),
            "total_sequence_length": np.array(past + length, np.int32),
        }

    optional = dict.fromkeys(("cos_cache", "sin_cache", "position_ids", "attention_bias", "head_sink"))
    prompt = Call("GroupQueryAttention", step(2, 0, 4) | optional, {"num_heads": 4, "kv_num_heads": 2}, _CACHES)
    token, rotary = prompt.but("the next token", **step(2, 5, 1)), {"do_rotary": 1, **_angles(draw, 8)}
    yield from (prompt, prompt.in_float16(), token)
    yield prompt.but("a second prompt", **step(1, 3, 3))
    yield prompt.but("packed", query=draw.small(2, 4, 128), key=None, value=None)
    yield prompt.but("rotary", **rotary)
    yield prompt.but("interleaved rotary", rotary_interleaved=1, **rotary)
    yield token.but("the next token with rotary", **rotary)
    yield token.but("given positions", position_ids=integers([7], [2]), **rotary)
    yield prompt.but("a local window", local_window_size=2)
    yield token.but("the next token with a local window", local_window_size=3)
    yield prompt.but("a soft cap", softcap=0.5, scale=1.0)
    yield prompt.but("a smooth softmax", smooth_softmax=1)
    yield prompt.but("head sinks", head_sink=Constant(draw.data(4)))
    yield prompt.but("an attention bias", attention_bias=draw.data(2, 1, 4, 4))


def _rotary(draw: Family) -> Iterator[Call]:
    call = Call("RotaryEmbedding", {"x": draw.data(2, 3, 16), "positions": draw.whole(0, 12, 2, 3)} | _angles(draw, 4))
    yield from (call, call.in_float16())
    yield call.but("interleaved", interleaved=1)
    yield call.but("rank 4", x=draw.data(2, 2, 3, 8))
    yield call.but("an offset", positions=integers(5))
    yield call.but("part of each head", num_heads=2, rotary_embedding_dim=4, **_angles(draw, 2))
