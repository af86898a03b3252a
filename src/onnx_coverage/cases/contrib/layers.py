"""Uses of the fused activations, products and normalizations."""

from collections.abc import Iterator

import numpy as np

from ...operators.family import LONG, Family, floats, integers
from ...operators.use import Constant
from .call import Call, new_draw


def calls() -> Iterator[Call]:
    for uses in (_activations, _products, _normalizations, _embeddings):
        yield from uses(new_draw())


def _activations(draw: Family) -> Iterator[Call]:
    x, bias = draw.data(2, 3, 8), Constant(draw.small(8))
    fast, quick = Call("FastGelu", {"x": x, "bias": None}), Call("QuickGelu", {"x": x})
    for call in (Call("Gelu", {"x": x}), Call("BiasGelu", {"x": x, "bias": bias}), fast, quick):
        yield call
        yield call.in_float16()
        yield call.but("large values", x=draw.holding(x, -100, -12, 0, 12, 100))
    yield fast.but("a bias", bias=bias)
    yield fast.but("a long row", x=draw.data(1, LONG), bias=Constant(draw.small(LONG)))
    yield quick.but("alpha of 1", alpha=1.0)


def _products(draw: Family) -> Iterator[Call]:
    product = Call("FusedMatMul", {"a": draw.data(2, 3, 4), "b": draw.data(2, 4, 5)}, {"alpha": 0.125})
    yield product
    yield product.in_float16()
    yield product.but("transA", a=draw.data(2, 4, 3), transA=1)
    yield product.but("transB", b=draw.data(2, 5, 4), transB=1)
    yield product.but("transBatchA", a=draw.data(3, 2, 4), transBatchA=1)
    yield product.but("transBatchB with transB", b=draw.data(5, 2, 4), transBatchB=1, transB=1)
    yield product.but("stored weights", b=Constant(draw.data(4, 5)))

    inputs = {"a": draw.data(3, 4), "b": Constant(draw.small(5, 4)), "c": Constant(draw.small(5))}
    gemm = Call("FusedGemm", inputs, {"transB": 1, "activation": "Relu"})
    yield gemm
    yield gemm.but("LeakyRelu", activation="LeakyRelu", activation_alpha=0.25, alpha=0.5, beta=2.0)

    inputs = {
        "x": draw.data(1, 2, 5, 5),
        "w": Constant(draw.small(3, 2, 3, 3)),
        "b": Constant(draw.small(3)),
        "z": None,
    }
    conv = Call("FusedConv", inputs, {"pads": [1, 1, 1, 1], "activation": "Relu"})
    yield conv
    yield conv.but("Clip", activation="Clip", activation_params=[0.0, 6.0])
    yield conv.but("an added tensor", z=draw.data(1, 3, 5, 5))


def _normalizations(draw: Family) -> Iterator[Call]:
    x, gamma, bias = draw.data(2, 3, 8), Constant(draw.positive(8)), Constant(draw.small(8))
    shared = {"x": x, "skip": draw.data(2, 3, 8), "gamma": gamma}
    for call in (
        Call("SkipLayerNormalization", shared | {"beta": Constant(draw.small(8)), "bias": None}),
        Call("SkipSimplifiedLayerNormalization", shared | {"bias": None}),
    ):
        yield call
        yield call.in_float16()
        yield call.but("a bias", bias=bias)
        yield call.but("the sum as an output", outputs=("y", "", "", "sum"), bias=bias)
        yield call.but("one skip for the batch", skip=draw.data(1, 3, 8))
        yield call.but("a large epsilon", epsilon=0.5)

    simplified = Call("SimplifiedLayerNormalization", {"x": x, "scale": gamma}, {"axis": -1, "stash_type": 1})
    yield simplified
    yield simplified.in_float16()
    yield simplified.but("two axes", axis=1, scale=Constant(draw.positive(3, 8)))
    yield simplified.but("a large epsilon", epsilon=0.5)
    yield simplified.but("a row of zeros", x=x * floats(1, 0, 1)[:, None])


def _embeddings(draw: Family) -> Iterator[Call]:
    inputs = {
        "ids": draw.whole(0, 9, 2, 3, dtype=np.int32),
        "segment_ids": draw.whole(0, 2, 2, 3, dtype=np.int32),
        "words": Constant(draw.data(9, 8)),
        "positions": Constant(draw.small(5, 8)),
        "segments": Constant(draw.small(2, 8)),
        "gamma": Constant(draw.positive(8)),
        "beta": Constant(draw.small(8)),
        "mask": integers([1, 1, 1], [1, 1, 0], dtype=np.int32),
        "position_ids": None,
    }
    embed = Call("EmbedLayerNormalization", inputs, outputs=("y", "lengths"))
    yield embed
    yield embed.in_float16()
    yield embed.but("no segments", segment_ids=None, segments=None)
    yield embed.but("given positions", position_ids=draw.whole(0, 5, 2, 3, dtype=np.int32))
    yield embed.but("the sum as an output", outputs=("y", "lengths", "sum"))
