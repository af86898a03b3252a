"""Uses of the quantized operators. Weights keep to 7 bits, past which CPUs without VNNI are documented to saturate."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...operators.family import Family, integers
from ...operators.use import Constant
from ...values.types import Array, dtype_of
from .call import Call, new_draw

_INT8_ROUNDING = 2e-2


def calls() -> Iterator[Call]:
    for uses in (_n_bits, _gathers, _dynamic, _static):
        yield from uses(new_draw())


def _bytes(draw: Family, *shape: int) -> Array:
    return draw.whole(0, 256, *shape, dtype=np.uint8)


def _weights(draw: Family, *shape: int) -> Constant:
    return Constant(draw.whole(-63, 64, *shape, dtype=np.int8))


def _n_bits(draw: Family) -> Iterator[Call]:
    def packed(rows: int, bits: int = 4, block_size: int = 32) -> dict[str, Any]:
        blocks = math.ceil(rows / block_size)
        weights = {"b": Constant(_bytes(draw, 5, blocks, block_size * bits // 8))}
        sizes = {"K": rows, "N": 5, "bits": bits, "block_size": block_size}
        return {"a": draw.small(2, 3, rows), "scales": Constant(draw.positive(5, blocks) / 16)} | weights | sizes

    inputs = dict.fromkeys(("a", "b", "scales", "zero_points", "g_idx", "bias"))
    call = Call("MatMulNBits", inputs).but("everyday use", **packed(96))
    yield from (call, call.in_float16())
    yield call.but("packed zero points", zero_points=Constant(_bytes(draw, 5, 2)))
    yield call.but("float zero points", zero_points=Constant(draw.positive(5, 3) * 2))
    yield call.but("a bias", bias=Constant(draw.data(5)))
    yield call.but("one row", a=draw.small(1, 96))
    yield call.but("a last block that is short", **packed(40, block_size=16))
    yield call.but("blocks of 128", **packed(256, block_size=128))
    yield call.but("2 bits", **packed(64, bits=2))
    yield call.but("8 bits", **packed(64, bits=8))
    yield replace(call.but("accuracy level 4", accuracy_level=4), rounding=_INT8_ROUNDING)


def _gathers(draw: Family) -> Iterator[Call]:
    inputs = {
        "data": Constant(draw.whole(-8, 8, 6, 32, dtype=dtype_of("int4"))),
        "indices": integers([5, 0, -1], [2, 2, 3]),
        "scales": Constant(draw.positive(6, 2)),
        "zero_points": None,
    }
    call = Call("GatherBlockQuantized", inputs, {"block_size": 16})
    data = Constant(_bytes(draw, 6, 16))
    yield from (call, call.in_float16())
    yield call.but("zero points", zero_points=Constant(draw.whole(-8, 8, 6, 2, dtype=dtype_of("int4"))))
    yield call.but("packed in uint8", data=data)
    yield call.but("packed in uint8 with zero points", data=data, zero_points=Constant(_bytes(draw, 6, 1)))


def _dynamic(draw: Family) -> Iterator[Call]:
    scale, zero, signed_zero = Constant(1 / 64), Constant(120, np.uint8), Constant(0, np.int8)
    by_column = {"b_scale": Constant(draw.positive(5) / 64), "b_zero": Constant(np.zeros(5, np.int8))}
    b, x, bias = _weights(draw, 8, 5), _bytes(draw, 2, 3, 8), Constant(draw.data(5))
    scaled = {"a": x, "b": b, "a_scale": scale, "b_scale": scale, "a_zero": zero, "b_zero": signed_zero, "bias": None}
    dynamic = {"a": draw.data(2, 3, 8) + 0.3, "b": b, "b_scale": scale, "b_zero": signed_zero, "bias": None}
    for call in (Call("MatMulIntegerToFloat", scaled), Call("DynamicQuantizeMatMul", dynamic, rounding=_INT8_ROUNDING)):
        yield from (call, call.but("a bias", bias=bias), call.but("a scale for each column", **by_column))

    inputs = {"x": x, "weights": _weights(draw, 8, 24), "bias": Constant(draw.small(24))}
    inputs |= {"x_scale": scale, "weight_scale": scale, "mask": None, "x_zero": zero, "weight_zero": signed_zero}
    attention = Call("QAttention", inputs, {"num_heads": 2})
    yield from (attention, attention.but("a mask of lengths", mask=integers(3, 2, dtype=np.int32)))

    shapes = {"words": (9, 8), "positions": (5, 8), "segments": (2, 8), "gamma": (8,), "beta": (8,)}
    inputs = {"ids": draw.whole(0, 9, 2, 3, dtype=np.int32), "segment_ids": draw.whole(0, 2, 2, 3, dtype=np.int32)}
    inputs |= {name: Constant(_bytes(draw, *shape)) for name, shape in shapes.items()}
    inputs["mask"] = integers([1, 1, 1], [1, 1, 0], dtype=np.int32)
    inputs |= {f"{name}_scale": scale for name in shapes} | {f"{name}_zero": zero for name in shapes}
    yield Call("QEmbedLayerNormalization", inputs, outputs=("y", "lengths"))

    for words, direction, ways in (("everyday use", "forward", 1), ("bidirectional", "bidirectional", 2)):
        inputs = {"x": draw.small(4, 2, 3) + 0.1, "w": _weights(draw, ways, 3, 16), "r": _weights(draw, ways, 4, 16)}
        inputs |= {"b": Constant(draw.small(ways, 32)), **dict.fromkeys(("lengths", "h", "c", "p"))}
        for name in "wr":
            inputs[f"{name}_scale"] = Constant(draw.positive(ways) / 64)
            inputs[f"{name}_zero"] = Constant(np.zeros(ways, np.int8))
        attributes = {"hidden_size": 4, "direction": direction}
        yield Call("DynamicQuantizeLSTM", inputs, attributes, ("y", "y_h", "y_c"), words, _INT8_ROUNDING)


def _static(draw: Family) -> Iterator[Call]:
    """The scales put no result near a tie."""
    zero = Constant(120, np.uint8)
    a = {"a": _bytes(draw, 3, 8), "a_scale": Constant(0.125), "a_zero": zero}
    b = {"b": _bytes(draw, 3, 8), "b_scale": Constant(0.25), "b_zero": Constant(100, np.uint8)}
    for op, y_scale in (("QLinearAdd", 3 / 8), ("QLinearMul", 129 / 32)):
        call = Call(op, a | b | {"y_scale": Constant(y_scale), "y_zero": zero})
        yield from (call, call.but("broadcasting a row", b=_bytes(draw, 8)))

    y = {"y_scale": Constant(3 / 8), "y_zero": zero}
    yield Call("QLinearConcat", y | a | b, {"axis": 1})
    yield Call("QLinearLeakyRelu", a | y, {"alpha": 0.2})
    yield Call("QLinearSigmoid", a | {"y_scale": Constant(1 / 256), "y_zero": Constant(0, np.uint8)})
    pool = Call("QLinearGlobalAveragePool", a | {"a": _bytes(draw, 2, 3, 3, 5)} | y)
    yield from (pool, pool.but("channels last", channels_last=1))

    b |= {"b": _weights(draw, 5, 8), "b_zero": Constant(0, np.int8)}
    rest = {"bias": Constant(draw.whole(-900, 900, 5, dtype=np.int32)), "y_scale": Constant(129 / 32), "y_zero": zero}
    gemm = Call("QGemm", a | b | rest, {"transB": 1})
    yield from (gemm, gemm.but("a float result", y_scale=None, y_zero=None))
