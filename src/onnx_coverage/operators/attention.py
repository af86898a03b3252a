"""Attention, and what goes with it."""

import itertools
from collections.abc import Iterator

import numpy as np

from .family import INF, LONG, Family, Feature, feature, integers, setting, use
from .use import Constant, Use


class Attention(Family):
    ops = ("Attention",)

    def shaped(self, *, heads: int = 2, shared: int = 2, queries: int = 3, keys: int = 3, width: int = 4) -> Use:
        return use(
            Q=self.small(2, heads, queries, 4), K=self.data(2, shared, keys, 4), V=self.data(2, shared, keys, width)
        )

    def everyday(self) -> Use:
        return self.shaped()

    def other_uses(self) -> Iterator[Use]:
        yield use(attn_mask=self.data(3, 3))
        yield use(attn_mask=np.tri(3, dtype=bool))

    def features(self) -> Iterator[Feature]:
        aspects = {
            "is_causal=1": use(is_causal=1),
            "scale": use(scale=2),
            "softcap": use(softcap=0.5),
            "grouped queries": self.shaped(heads=4),
            "a float mask": use(attn_mask=self.data(3, 3)),
            "a boolean mask": use(attn_mask=np.array([[1, 0, 1], [1, 0, 0], [1, 1, 0]], bool)),
            "left_window_size": use(left_window_size=1),
        }
        for count in (1, 2):
            for names in itertools.combinations(aspects, count):
                if sum("mask" in name for name in names) < 2:
                    yield Feature(" with ".join(names), {k: v for name in names for k, v in aspects[name].items()})
        packed = use(Q=self.small(2, 3, 16), K=self.data(2, 3, 8), V=self.data(2, 3, 8))
        yield feature("rank 3", q_num_heads=4, kv_num_heads=2, **packed)
        yield Feature("one head of keys", self.shaped(shared=1))
        yield Feature("values of another width", self.shaped(width=3))
        yield Feature("one query", self.shaped(queries=1))
        yield Feature(f"{LONG} keys", self.shaped(keys=LONG))
        yield feature("is_causal=1 with more keys than queries", is_causal=1, **self.shaped(keys=5))
        past = use(past_key=self.data(2, 2, 2, 4), past_value=self.data(2, 2, 2, 4), outputs=3)
        yield Feature("a past", past)
        yield feature("is_causal=1 with a past", is_causal=1, **past)
        yield feature("an empty past", past_key=self.data(2, 2, 0, 4), past_value=self.data(2, 2, 0, 4), outputs=3)
        yield feature("a mask for each head", attn_mask=self.data(2, 3, 3))
        yield feature("a mask for each batch", attn_mask=self.data(2, 1, 3, 3))
        yield feature("a mask that broadcasts over the queries", attn_mask=self.data(2, 1, 1, 3))
        yield feature("a mask of -inf", attn_mask=np.where(np.tri(3), 0, -INF).astype(np.float32))
        yield feature("large numbers", Q=self.data(2, 2, 3, 4) * np.float32(32))
        yield feature("nonpad_kv_seqlen", nonpad_kv_seqlen=integers(2, 3))
        yield setting(right_window_size=1)
        yield feature("softmax_precision=11, for more precision", softmax_precision=11)
        for mode in range(4):
            shown = use(outputs=[True, False, False, True], softcap=0.5, attn_mask=self.data(3, 3))
            yield feature(f"the scores, with qk_matmul_output_mode={mode}", qk_matmul_output_mode=mode, **shown)


class FlexAttention(Family):
    ops = ("FlexAttention",)

    def everyday(self) -> Use:
        return use(Q=self.small(1, 2, 3, 4), K=self.data(1, 2, 3, 4), V=self.data(1, 2, 3, 4))


class LinearAttention(Family):
    ops = ("LinearAttention",)

    def gates(self, heads: int = 2, steps: int = 3) -> Use:
        return use(decay=-self.positive(1, steps, heads), beta=np.abs(self.small(1, steps, heads)))

    def everyday(self) -> Use:
        vectors = use(query=self.data(1, 3, 4), key=self.small(1, 3, 4), value=self.data(1, 3, 4))
        return vectors | self.gates() | use(past_state=self.data(1, 2, 2, 2), q_num_heads=2, kv_num_heads=2)

    def features(self) -> Iterator[Feature]:
        yield feature("update_rule=linear", update_rule="linear", decay=None, beta=None)
        yield feature("update_rule=gated", update_rule="gated", beta=None)
        yield feature("update_rule=delta", update_rule="delta", decay=None)
        yield feature("no past_state", past_state=None)
        yield feature("a decay for each element", decay=-self.positive(1, 3, 4))
        yield feature("grouped queries", q_num_heads=4, query=self.data(1, 3, 8))
        yield feature("v_num_heads=4", v_num_heads=4, value=self.data(1, 3, 8), past_state=None, **self.gates(4))
        yield setting(scale=2)
        if self.version >= 29:
            yield feature("the states output", outputs=3)


class RotaryEmbedding(Family):
    ops = ("RotaryEmbedding",)

    def caches(self, *shape: int) -> Use:
        return use(cos_cache=Constant(self.small(*shape)), sin_cache=Constant(self.small(*shape)))

    def everyday(self) -> Use:
        return use(x=self.data(2, 2, 3, 8), position_ids=integers([0, 1, 2], [4, 2, 3])) | self.caches(5, 4)

    def features(self) -> Iterator[Feature]:
        aspects = {
            "interleaved=1": use(interleaved=1),
            "rotary_embedding_dim=4": use(rotary_embedding_dim=4) | self.caches(5, 2),
            "rank 3": use(x=self.data(2, 3, 16), num_heads=2),
        }
        for count in (1, 2):
            for names in itertools.combinations(aspects, count):
                yield Feature(" with ".join(names), {k: v for name in names for k, v in aspects[name].items()})
        yield feature("no position_ids", position_ids=None, **self.caches(2, 3, 4))
