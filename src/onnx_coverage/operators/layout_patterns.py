"""Patterns of transposes, reshapes and quantization, which runtimes cancel, merge, or push through other nodes."""

from collections.abc import Iterator

import numpy as np

from .family import INT64, Family
from .patterns import Edits, Pattern, varied
from .use import Constant, Use


def patterns(draw: Family) -> Iterator[Pattern]:
    for family in (_transposes, _reshapes, _slices, _quantization):
        yield from family(draw)


def _transposes(draw: Family) -> Iterator[Pattern]:
    values: Use = {"x": draw.data(2, 3, 3, 3), "row": Constant(draw.data(3)), "column": draw.data(3, 1)}
    values |= {
        "one": [1],
        "three": [3],
        "last": [-1],
        "pads": [0, 1, 0, 2, 0, 0, 1, 0],
        "repeats": [1, 2, 1, 3],
        "parts": [1, 2],
    }
    values |= {"scales": [1.0, 2.0, 1.0, 3.0], "pair": [2, 0]}
    there = "t = Transpose <perm = [0, 2, 3, 1]> (x)"
    for words, perm in (("that cancels it", "0, 3, 1, 2"), ("that does not cancel it", "0, 2, 3, 1")):
        yield Pattern("Transpose", f"before another {words}", f"{there} y = Transpose <perm = [{perm}]> (t)", values)
    yield Pattern("Transpose", "before another with no perm", f"{there} y = Transpose(t)", values)
    keeping_rank = [
        *(
            "Relu(t)",
            "Add(t, row)",
            "Mul(t, column)",
            "PRelu(t, row)",
            "Softmax <axis = 1> (t)",
            "Softmax(t)",
            "Pad(t, pads)",
        ),
        *("ReduceSum(t, one)", "ReduceMean <axes = [1, -1]> (t)", "Concat <axis = 1> (t, t)", "Tile(t, repeats)"),
        *("Slice(t, one, three, last)", "Resize(t, , scales)", "Gather <axis = 1> (t, pair)", "ArgMax <axis = 1> (t)"),
    ]
    for node in keeping_rank:
        nodes = f"{there} m = {node} y = Transpose <perm = [0, 3, 1, 2]> (m)"
        yield Pattern("Transpose", f"there and back around {node}", nodes, values)
        if node.startswith("Softmax"):
            yield Pattern("Transpose", f"there and back around {node} at opset 11", nodes, values, 11)
    for node in (
        "ReduceSum <keepdims = 0> (t, one)",
        "ArgMax <axis = 2, keepdims = 0> (t)",
        "Unsqueeze(t, pair)",
        "Flatten(t)",
    ):
        yield Pattern(
            "Transpose", f"before {node} and another Transpose", f"{there} m = {node} y = Transpose(m)", values
        )
    yield Pattern(
        "Transpose", "before a Split", f"{there} a, y2 = Split <axis = 1> (t, parts) y = Transpose(a)", values
    )


def _reshapes(draw: Family) -> Iterator[Pattern]:
    values: Use = {"x": draw.data(2, 3, 4), "z": draw.data(4, 3, 2), "first": [4, 6], "second": [3, -1]}
    values |= {"zero": [0], "one": [1], "two": [2], "rest": [-1]}
    yield from varied(
        "Reshape",
        "before another",
        "a = Reshape(x, first) y = Reshape(a, second)",
        values,
        {"a 0 in the second": {"second": [0, 2, 3]}},
    )
    computed = "s = Shape(x) g = Gather(s, zero) c = Concat <axis = 0> (g, rest) y = Reshape(x, c)"
    edits: Edits = {"a size from another axis": {"zero": [2]}, "another tensor's shape": {"Shape(x)": "Shape(z)"}}
    yield from varied("Reshape", "to a shape that is computed", computed, values, edits)
    edits = {"a Squeeze of another axis": {"Squeeze(u, one)": "Squeeze(u, zero)", "x": draw.data(1, 3, 4)}}
    yield from varied("Unsqueeze", "before a Squeeze", "u = Unsqueeze(x, one) y = Squeeze(u, one)", values, edits)
    edits = {"a shape that raises the rank": {"first": [1, 1, 1, 1]}}
    yield from varied(
        "Expand",
        "that changes nothing, between two nodes",
        "r = Neg(x) e = Expand(r, first) y = Neg(e)",
        values | {"first": [2, 1, 4]},
        edits,
    )
    blocks = {"x": draw.data(1, 8, 2, 3), "split": [1, 2, 2, 2, 2, 3], "merged": [1, 2, 4, 6]}
    edits = {
        "the channels first": {"0, 3, 4, 1, 5, 2": "0, 1, 4, 2, 5, 3"},
        "the blocks swapped": {"0, 3, 4, 1, 5, 2": "0, 3, 4, 2, 5, 1"},
    }
    shuffle = "a = Reshape(x, split) t = Transpose <perm = [0, 3, 4, 1, 5, 2]> (a) y = Reshape(t, merged)"
    yield from varied("Reshape", "a DepthToSpace", shuffle, blocks, edits)
    channels = blocks | {"split": [1, 2, 4, 2, 3], "merged": [1, 8, 2, 3]}
    edits = {"the image transposed too": {"0, 2, 1, 3, 4": "0, 2, 1, 4, 3"}}
    yield from varied(
        "Reshape", "a channel shuffle", shuffle.replace("0, 3, 4, 1, 5, 2", "0, 2, 1, 3, 4"), channels, edits
    )
    sizes = values | {"end": [INT64.min], "shift": [1, 0, -1], "seed": draw.data(1)}
    for words, node in (
        ("reversed", "Slice(s, rest, end, zero, rest)"),
        ("picked from the end", "Gather(s, rest)"),
        ("added to", "Add(s, shift)"),
        ("halved", "Div(s, two)"),
    ):
        yield Pattern("Expand", f"to a shape that is {words}", f"s = Shape(x) t = {node} y = Expand(seed, t)", sizes)
    squeezed = {"x": draw.data(3, 1, 2), "symbols": "batch"}
    yield Pattern(
        "Squeeze",
        "with no axes, with a symbolic dimension, before another node",
        "s = Squeeze(x) y = Relu(s)",
        squeezed,
    )


def _slices(draw: Family) -> Iterator[Pattern]:
    values: Use = {
        "x": draw.data(2, 3, 4),
        "i": 0,
        "j": 1,
        "k": 2,
        "zero": [0],
        "one": [1],
        "two": [2],
        "end": [INT64.max],
        "step": [1],
    }
    gathers = "r = Neg(x) y = Gather <axis = 1> (r, i) y2 = Gather <axis = 1> (r, j) y3 = Gather <axis = 1> (r, k)"
    edits: Edits = {
        "the indices out of order": {"i": 2, "k": 0},
        "a negative index": {"k": -1},
        "a repeated index": {"k": 1},
        "indices of rank 1": {"i": [0], "j": [1], "k": [2]},
    }
    yield from varied("Gather", "of each slice of an axis", gathers, values, edits)
    edits = {"a negative start": {"i": -2, "k": 0}, "a negative delta": {"i": 2, "k": -1, "j": -1}}
    yield from varied("Gather", "of a Range", "r = Range(i, k, j) y = Gather <axis = 1> (x, r)", values, edits)
    edits = {"a step of 2": {"step": [2]}}
    yield from varied(
        "Slice",
        "of everything, between two nodes",
        "r = Neg(x) s = Slice(r, zero, end, one, step) y = Neg(s)",
        values,
        edits,
    )
    yield from varied(
        "Slice", "before another", "s = Slice(x, one, end, two, step) y = Slice(s, one, end, two, step)", values, edits
    )
    halves = "a = Slice(x, zero, two, two) b = Slice(x, two, end, two) y = Concat <axis = 2> (a, b)"
    yield from varied(
        "Concat",
        "of the two halves of a tensor",
        halves,
        values,
        {"the halves swapped": {"(a, b)": "(b, a)"}, "another axis": {"axis = 2": "axis = 1"}},
    )
    corners = {
        "x": draw.data(1, 2, 4, 4),
        "p": [0, 0],
        "q": [1, 0],
        "r": [0, 1],
        "s": [1, 1],
        "ends": [INT64.max] * 2,
        "axes": [2, 3],
        "steps": [2, 2],
    }
    focus = (
        " ".join(f"{name}2 = Slice(x, {name}, ends, axes, steps)" for name in "pqrs")
        + " y = Concat <axis = 1> (p2, q2, r2, s2)"
    )
    yield from varied(
        "Concat",
        "a SpaceToDepth",
        focus,
        corners,
        {"the corners in another order": {"p2, q2, r2, s2": "s2, p2, r2, q2"}},
    )


def _quantization(draw: Family) -> Iterator[Pattern]:
    """Results are in quarters and the output's scale is 0.75, so that nothing lies at a tie."""
    values: Use = {
        "x": draw.whole(0, 40, 1, 2, 4, 4, dtype=np.uint8),
        "z": draw.whole(14, 26, 1, 2, 4, 4, dtype=np.uint8),
    }
    values |= {
        "s": 0.5,
        "p": Constant(20, np.uint8),
        "out": 0.75,
        "zero": Constant(100, np.uint8),
        "lo": -2.0,
        "hi": 3.0,
        "flat": [2, -1],
    }
    values |= {
        "w": Constant(draw.whole(-2, 3, 2, 2, 3, 3, dtype=np.int8)),
        "m": Constant(draw.whole(-2, 3, 4, 4, dtype=np.int8)),
    }
    values |= {"ws": 0.5, "wp": Constant(0, np.int8), "b": Constant([1.25, -3.0])}
    edits: Edits = {"a zero point of 0": {"zero": Constant(0, np.uint8)}, "results that saturate": {"out": 0.0234375}}
    second = "e = DequantizeLinear(z, s, p)"
    middles = {
        "nothing": "r = Identity(d)",
        "a Relu": "r = Relu(d)",
        "a LeakyRelu": "r = LeakyRelu <alpha = 0.5> (d)",
        "a Clip": "r = Clip(d, lo, hi)",
        "a MaxPool": "r = MaxPool <kernel_shape = [2, 2], pads = [1, 1, 1, 1]> (d)",
        "a Transpose": "r = Transpose(d)",
        "a Reshape": "r = Reshape(d, flat)",
        "an Add": f"{second} r = Add(d, e)",
        "a Mul": f"{second} r = Mul(d, e)",
        "a Concat": f"{second} r = Concat <axis = 1> (d, e)",
        "a MatMul": "e = DequantizeLinear(m, ws, wp) r = MatMul(d, e)",
        "a Conv": "e = DequantizeLinear(w, ws, wp) r = Conv <pads = [1, 1, 1, 1]> (d, e, b)",
    }
    for words, middle in middles.items():
        nodes = f"d = DequantizeLinear(x, s, p) {middle} y = QuantizeLinear(r, out, zero)"
        yield from varied("QuantizeLinear", f"after a DequantizeLinear and {words}", nodes, values, edits)
    for axis in (0, 1):
        scaled = values | {"ws": [0.5, 1.0, 1.5, 2.0], "wp": Constant([0] * 4, np.int8)}
        nodes = (
            f"d = DequantizeLinear(x, s, p) e = DequantizeLinear <axis = {axis}> (m, ws, wp) "
            "r = MatMul(d, e) y = QuantizeLinear(r, out, zero)"
        )
        yield Pattern("QuantizeLinear", f"after a MatMul whose weights are scaled along axis {axis}", nodes, scaled)
    real = values | {"x": draw.whole(-40, 40, 2, 8, dtype=np.float32) / np.float32(2)}
    pair = "q = QuantizeLinear(x, s, p) d = DequantizeLinear(q, s, p)"
    yield from varied(
        "QuantizeLinear", "before a DequantizeLinear", f"{pair} y = Neg(d)", real, {"a coarse scale": {"s": 1.5}}
    )
    twice = f"{pair} r = QuantizeLinear(d, out, zero) y = DequantizeLinear(r, out, zero)"
    yield from varied(
        "QuantizeLinear", "two pairs in a row", twice, real, edits | {"a coarse first scale": {"s": 1.5, "out": 0.5}}
    )
