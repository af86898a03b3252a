"""The few-node patterns that runtimes fuse: exact, and as near misses that a careless matcher would take too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .family import Family, floats, integers
from .use import Constant, Use

Edits = dict[str, dict[str, Any]]  # by the words for each


class Pattern(NamedTuple):
    op: str  # the operator under which it is listed
    words: str
    nodes: str  # ONNX text. Values whose names start with y are the outputs
    values: Use  # those that the nodes do not read are left out
    opset: int = 13


def patterns(draw: Family) -> Iterator[Pattern]:
    for family in (_normalizations, _activations, _convolutions, _pads, _products, _attention, _algebra, _casts):
        yield from family(draw)


def varied(op: str, name: str, nodes: str, values: Use, edits: Edits, opset: int = 13) -> Iterator[Pattern]:
    """A pattern and its near misses. An edit replaces a value by its name, or else a piece of the text."""
    yield Pattern(op, name, nodes, values, opset)
    for words, edit in edits.items():
        text = nodes
        for old in edit.keys() - values.keys():
            assert old in text, old
            text = text.replace(old, edit[old])
        yield Pattern(op, f"{name}, with {words}", text, values | {k: v for k, v in edit.items() if k in values}, opset)


def _normalizations(draw: Family) -> Iterator[Pattern]:
    """The input is a cube, so that a value on the wrong axis still broadcasts."""
    values: Use = {"x": draw.data(4, 4, 4), "skip": draw.data(4, 4, 4), "two": 2.0, "eps": 1e-5}
    values |= {"g": Constant(draw.data(4)), "b": Constant(draw.data(4))}
    edits: Edits = {
        "keepdims=0": {"axes = [-1]": "axes = [-1], keepdims = 0"},
        "a middle axis": {"axes = [-1]": "axes = [1]"},
        "two axes": {"axes = [-1]": "axes = [1, 2]"},
        "axes that are not adjacent": {"axes = [-1]": "axes = [0, 2]"},
        "another axis for the variance": {"<axes = [-1]> (q)": "<axes = [1]> (q)"},
        "keepdims=0 for the variance": {"<axes = [-1]> (q)": "<axes = [-1], keepdims = 0> (q)"},
        "an exponent of 4": {"two": 4.0},
        "a large epsilon": {"eps": 0.5},
        "an epsilon for each column": {"eps": [0.5, 1.0, 2.0, 4.0]},
        "a scale for each row": {"g": Constant(draw.data(4, 1))},
        "a scalar scale": {"g": 1.5},
        "a scale that raises the rank": {"g": Constant(draw.data(1, 1, 1, 4))},
        "its deviation as an output too": {"s = Sqrt(e)": "s = Sqrt(e) y2 = Identity(s)"},
    }
    tail = "v = ReduceMean <axes = [-1]> (q) e = Add(v, eps) s = Sqrt(e)"
    layer = (
        f"m = ReduceMean <axes = [-1]> (x) c = Sub(x, m) q = Pow(c, two) {tail} "
        "n = Div(c, s) t = Mul(n, g) y = Add(t, b)"
    )
    own: Edits = {
        "the subtraction reversed": {"Sub(x, m)": "Sub(m, x)"},
        "the division reversed": {"Div(c, s)": "Div(s, c)"},
        "a bias for each row": {"b": Constant(draw.data(4, 1))},
        "a product for the square": {"Pow(c, two)": "Mul(c, c)"},
        "another input's mean": {"(x) c": "(skip) c"},
    }
    yield from varied("ReduceMean", "a layer normalization", layer, values, edits | own)
    root = f"q = Pow(x, two) {tail} n = Div(x, s) y = Mul(n, g)"
    own = {
        "another input's mean square": {"Pow(x, two)": "Pow(skip, two)"},
        "the division reversed": {"Div(x, s)": "Div(s, x)"},
    }
    yield from varied("ReduceMean", "an RMS normalization", root, values, edits | own)
    residual = "a = Add(x, skip) y = LayerNormalization <axis = -1> (a, g, b)"
    own = {
        "a skip that broadcasts": {"skip": draw.data(4, 1, 4)},
        "two axes": {"axis = -1": "axis = 1", "g": Constant(draw.data(4, 4)), "b": Constant(draw.data(4, 4))},
        "two axes and a row of weights": {"axis = -1": "axis = 1"},
        "a large epsilon": {"axis = -1": "epsilon = 0.5"},
        "a bias before it": {"a = Add(x, skip)": "p = Add(x, b) a = Add(p, skip)"},
    }
    yield from varied("LayerNormalization", "after a residual Add", residual, values, own, 17)
    unit = "n = ReduceL2 <axes = [-1]> (x) m = Max(n, eps) y = Div(x, m)"
    own = {"keepdims=0": edits["keepdims=0"], "a large epsilon": {"eps": 5.0}}
    yield from varied("ReduceL2", "an L2 normalization", unit, values, own)


def _activations(draw: Family) -> Iterator[Pattern]:
    values: Use = {"x": draw.data(2, 4, 4), "z": draw.data(2, 4, 4), "b": Constant(draw.data(4))}
    values |= {
        "root": 2**0.5,
        "one": 1.0,
        "half": 0.5,
        "three": 3.0,
        "six": 6.0,
        "zero": 0.0,
        "cubic": 0.044715,
        "k": 0.7978846,
    }
    shared: Edits = {
        "2 for its 1": {"one": 2.0},
        "0.25 for its 0.5": {"half": 0.25},
        "a row for its 0.5": {"half": [0.5, 1.0, 0.25, 2.0]},
        "another input as the factor": {"Mul(x, a)": "Mul(z, a)"},
    }
    gelu = "d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)"
    own: Edits = {"another divisor": {"root": 1.5}, "the division reversed": {"Div(x, root)": "Div(root, x)"}}
    yield from varied("Erf", "a GELU", gelu, values, shared | own)
    biased = "p = Add(x, b) " + gelu.replace("(x", "(p")
    yield from varied(
        "Erf", "a GELU after a bias", biased, values, {"a bias for each row": {"b": Constant(draw.data(4, 1))}}
    )
    fast = (
        "p = Pow(x, three) c = Mul(p, cubic) s = Add(x, c) u = Mul(s, k) "
        "t = Tanh(u) a = Add(t, one) m = Mul(x, a) y = Mul(m, half)"
    )
    own = {"an exponent of 2": {"three": 2.0}, "another cubic term": {"cubic": 0.2}, "another factor": {"k": 0.5}}
    yield from varied("Tanh", "a tanh GELU", fast, values, shared | own)
    swish = "u = Mul(x, three) a = Sigmoid(u) y = Mul(x, a)"
    own = {
        "another input as the factor": {"Mul(x, a)": "Mul(z, a)"},
        "a row for its factor": {"three": [1.0, 2.0, 0.5, -1.0]},
    }
    yield from varied("Sigmoid", "a Swish", swish, values, own)
    hard = "s = Add(x, three) a = Clip(s, zero, six) m = Mul(x, a) y = Div(m, six)"
    own = {
        "another shift": {"three": 2.0},
        "another bound": {"Clip(s, zero, six)": "Clip(s, zero, three)"},
        "a floor of 1": {"zero": 1.0},
    }
    yield from varied("Clip", "a HardSwish", hard, values, own)
    own = {"other parameters": {"alpha = 0.16666667": "alpha = 0.4, beta = 0.3"}}
    yield from varied(
        "HardSigmoid", "times its input", "a = HardSigmoid <alpha = 0.16666667> (x) y = Mul(x, a)", values, own
    )
    own = {"a slope above 1": {"half": 3.0}, "a negative slope": {"half": -0.5}}
    yield from varied("Max", "a LeakyRelu", "m = Mul(x, half) y = Max(x, m)", values, own)
    own = {
        "a negative min": {"half": -2.0},
        "negative bounds": {"half": -2.0, "three": -1.0},
        "no min": {"r, half,": "r, ,"},
    }
    yield from varied("Clip", "after a Relu", "r = Relu(x) y = Clip(r, half, three)", values, own)
    own = {"a floor above the ceiling": {"half": 4.0}}
    yield from varied("Max", "before a Min", "r = Max(x, half) y = Min(r, three)", values, own)
    yield from varied("Max", "after a Min", "r = Min(x, three) y = Max(r, half)", values, own)


def _convolutions(draw: Family) -> Iterator[Pattern]:
    """The result is as wide and as high as it has channels."""
    for channels in (4, 16):
        size = f" on {channels} channels"
        values: Use = {
            "x": draw.data(1, channels, channels, channels),
            "w": Constant(draw.small(channels, channels, 3, 3) / np.float32(4)),
        }
        values |= {name: Constant(draw.data(channels)) for name in ("bias", "g", "b", "mean")}
        values |= {
            "var": Constant(draw.positive(channels)),
            "k": Constant(draw.data(channels, 1, 1)),
            "lo": -1.0,
            "hi": 0.5,
        }
        values["z"] = draw.data(1, channels, channels, channels)
        grouped = {"pads =": "group = 2, pads =", "w": Constant(draw.small(channels, channels // 2, 3, 3))}
        constants: Edits = {
            "a scalar": {"k": 1.5},
            "a row": {"k": Constant(draw.data(channels))},
            "a column": {"k": Constant(draw.data(channels, 1))},
            "a constant that raises the rank": {"k": Constant(draw.data(1, 1, channels, 1, 1))},
            "a constant that widens the batch": {"k": Constant(draw.data(2, channels, 1, 1))},
            "no bias": {", bias)": ")"},
            "groups": grouped,
        }
        for op in ("Conv", "ConvTranspose") if channels == 4 else ("Conv",):
            conv = f"c = {op} <pads = [1, 1, 1, 1]> (x, w, bias)"
            edits = {"no bias": constants["no bias"], "groups": grouped, "a large epsilon": {"1e-5": "0.5"}}
            edits["its own result as an output too"] = {"y = ": "y2 = Identity(c) y = "}
            normalized = f"{conv} y = BatchNormalization <epsilon = 1e-5> (c, g, b, mean, var)"
            yield from varied(op, f"before a BatchNormalization{size}", normalized, values, edits)
            for other in ("Add", "Mul"):
                yield from varied(
                    op, f"before a constant {other}{size}", f"{conv} y = {other}(c, k)", values, constants
                )
            for other in ("Sub(k, c)", "Sub(c, k)", "Div(c, k)"):
                yield Pattern(op, f"before {other}{size}", f"{conv} y = {other}", values)
        conv = "c = Conv <pads = [1, 1, 1, 1]> (x, w, bias)"
        for activation in (
            "Relu(c)",
            "Tanh(c)",
            "Clip(c, lo, hi)",
            "Clip(c, , hi)",
            "PRelu(c, k)",
            "LeakyRelu <alpha = 2.5> (c)",
            "HardSigmoid <alpha = 0.4, beta = 0.1> (c)",
        ):
            yield Pattern("Conv", f"before {activation}{size}", f"{conv} y = {activation}", values)
        edits = {
            "a residual that broadcasts": {"z": draw.data(1, channels, 1, 1)},
            "its own input as the residual": {"c, z": "c, x"},
        }
        edits["the Relu first"] = {"a = Add(c, z) y = Relu(a)": "a = Relu(c) y = Add(a, z)"}
        yield from varied(
            "Conv", f"before a residual Add and a Relu{size}", f"{conv} a = Add(c, z) y = Relu(a)", values, edits
        )
        for other in ("Add", "Mul"):
            yield Pattern(
                "Conv",
                f"with pads, after a constant {other}{size}",
                f"p = {other}(x, k) y = Conv <pads = [1, 1, 1, 1]> (p, w)",
                values,
            )


def _pads(draw: Family) -> Iterator[Pattern]:
    """The data is negative, so that padding with zeros shows in a maximum."""
    values: Use = {
        "x": -draw.positive(1, 2, 5, 6),
        "w": Constant(draw.data(2, 2, 3, 3)),
        "pads": [0, 0, 1, 2, 0, 0, 1, 0],
        "fill": 0.0,
    }
    edits: Edits = {
        "another value": {"fill": 1.5},
        "mode=reflect": {"Pad(x": 'Pad <mode = "reflect"> (x'},
        "negative pads": {"pads": [0, 0, -1, 1, 0, 0, 0, -1]},
        "pads on the batch": {"pads": [1, 0, 1, 1, 0, 0, 1, 1]},
        "pads as large as the window": {"pads": [0, 0, 3, 0, 0, 0, 0, 3]},
        "pads of its own": {"strides": "pads = [1, 0, 0, 1], strides"},
        "auto_pad=SAME_UPPER": {"strides": 'auto_pad = "SAME_UPPER", strides'},
        "auto_pad=VALID": {"strides": 'auto_pad = "VALID", strides'},
    }
    for op, inputs in (("Conv", "p, w"), ("MaxPool", "p"), ("AveragePool", "p")):
        nodes = f"p = Pad(x, pads, fill) y = {op} <kernel_shape = [3, 3], strides = [2, 2]> ({inputs})"
        own: Edits = {} if op == "Conv" else {"ceil_mode=1": {"strides": "ceil_mode = 1, strides"}}
        if op == "MaxPool":
            own["the Indices output"] = {
                "y = ": "y, y2 = ",
                "x": draw.positive(1, 2, 5, 6) + draw.small(1, 2, 5, 6) / np.float32(64),
            }
        yield from varied(op, "after a Pad", nodes, values, edits | own)


def _products(draw: Family) -> Iterator[Pattern]:
    values: Use = {
        "x": draw.data(4, 4),
        "z": draw.data(4, 4),
        "w": Constant(draw.data(4, 4)),
        "k": Constant(draw.data(4)),
    }
    values |= {name: Constant(draw.positive(4)) for name in ("g", "b", "mean", "var")}
    shapes: Edits = {
        "a scalar": {"k": 1.5},
        "a column": {"k": Constant(draw.data(4, 1))},
        "a matrix": {"k": Constant(draw.data(4, 4))},
        "a constant that raises the rank": {"k": Constant(draw.data(1, 1, 1))},
        "a batch": {"x": draw.data(2, 4, 4)},
        "a vector as the input": {"x": draw.data(4)},
        "one row that the constant widens": {"x": draw.data(1, 4), "k": Constant(draw.data(4, 4))},
    }
    for other in ("Add(m, k)", "Mul(m, k)", "Div(m, k)", "Div(k, m)"):
        positive = {"x": draw.positive(4, 4), "w": Constant(draw.positive(4, 4))} if other == "Div(k, m)" else {}
        edits = {"a scalar": shapes["a scalar"]} if positive else shapes
        yield from varied("MatMul", f"before {other}", f"m = MatMul(x, w) y = {other}", values | positive, edits)
    yield from varied("MatMul", "after a constant Mul", "m = Mul(x, k) y = MatMul(m, z)", values, shapes)
    normalized = "m = MatMul(x, w) y = BatchNormalization <epsilon = 0.5> (m, g, b, mean, var)"
    yield from varied("MatMul", "before a BatchNormalization", normalized, values, {"a batch": shapes["a batch"]})
    gemm = "m = Gemm <alpha = 0.5, beta = 2.0> (x, w, k)"
    for other in ("Relu(m)", "LeakyRelu <alpha = 2.5> (m)", "Add(m, z)", "Sum(m, z)", "Transpose(m)"):
        yield from varied("Gemm", f"before {other}", f"{gemm} y = {other}", values, {"no C": {", k)": ")"}})
    edits = {"a perm that moves nothing": {"[1, 0]": "[0, 1]"}, "transA=1": {"alpha": "transA = 1, alpha"}}
    yield from varied(
        "Gemm", "after a Transpose", "t = Transpose <perm = [1, 0]> (x) y = Gemm <alpha = 0.5> (t, w, k)", values, edits
    )
    cubes = {"x": draw.data(3, 3, 3), "z": draw.data(3, 3, 3)}
    for perm in ("0, 2, 1", "1, 0, 2", "1, 2, 0", "2, 0, 1", "2, 1, 0"):
        for side, inputs in (("left", "t, z"), ("right", "z, t")):
            yield Pattern(
                "MatMul",
                f"after perm=[{perm}] on the {side}",
                f"t = Transpose <perm = [{perm}]> (x) y = MatMul({inputs})",
                cubes,
            )
    vector = {"x": draw.data(4), "z": draw.data(4, 4)}
    for side, inputs in (("left", "t, z"), ("right", "z, t")):
        yield Pattern(
            "MatMul", f"after the Transpose of a vector on the {side}", f"t = Transpose(x) y = MatMul({inputs})", vector
        )
    yield Pattern("MatMul", "of a transposed matrix and a vector", "t = Transpose(z) y = MatMul(t, x)", vector)


def _attention(draw: Family) -> Iterator[Pattern]:
    values: Use = {name: draw.small(2, 2, 4, 4) for name in ("q", "k", "v")} | {
        "mask": draw.data(2, 1, 1, 4),
        "root": 0.5,
    }
    scores = "t = Transpose <perm = [0, 1, 3, 2]> (k) p = MatMul(q, t) d = Div(p, root) a = Add(d, mask)"
    edits: Edits = {
        "a softmax over the queries": {"axis = 3": "axis = 2"},
        "a mask for each query": {"mask": draw.data(2, 1, 4, 1)},
        "a scale for each head": {"root": Constant(floats([[0.5]], [[0.25]]))},
        "the mask before the scale": {"d = Div(p, root) a = Add(d, mask)": "d = Add(p, mask) a = Div(d, root)"},
    }
    yield from varied(
        "Softmax", "an attention block", f"{scores} s = Softmax <axis = 3> (a) y = MatMul(s, v)", values, edits
    )
    nodes = "m = ReduceMax <axes = [3]> (q) d = Sub(q, m) e = Exp(d) s = ReduceSum(e, last) y = Div(e, s)"
    yield from varied("Exp", "a softmax", nodes, values | {"last": [3]}, {"a sum over another axis": {"last": [2]}})
    yield Pattern("Softmax", "before a Log", "s = Softmax <axis = 1> (q) y = Log(s)", values)


def _algebra(draw: Family) -> Iterator[Pattern]:
    values: Use = {"x": draw.data(3, 3), "z": draw.data(3, 3), "c": draw.flags(3, 3), "one": 1.0, "k": 1.5}
    whole = {"x": integers(2, 3, -5), "z": integers(10, 12, 20), "one": 1, "k": 2}
    edits: Edits = {
        "integers": whole,
        "a 1 that raises the rank": {"one": [[[1.0]]]},
        "a row that starts with 1": {"one": [1.0, 2.0, 3.0]},
    }
    yield from varied("Div", "a reciprocal before a Mul", "r = Div(one, x) y = Mul(r, z)", values, edits)
    yield from varied(
        "Div", "by a constant, before a Mul by it", "r = Div(x, k) y = Mul(r, k)", values, {"integers": whole}
    )
    for op, neutral in (("Add", 0.0), ("Sub", 0.0), ("Mul", 1.0), ("Div", 1.0)):
        edits = {"the constant first": {"(r, k)": "(k, r)"}, "a constant that raises the rank": {"k": [[[neutral]]]}}
        yield from varied(
            op,
            f"{neutral:g} between two nodes",
            f"r = Neg(x) a = {op}(r, k) y = Neg(a)",
            values | {"k": neutral},
            edits,
        )
    yield from varied(
        "Where",
        "after a Not",
        "n = Not(c) y = Where(n, x, z)",
        values,
        {"the Not as an output too": {"y = ": "y2 = Identity(n) y = "}},
    )
    yield Pattern(
        "Not",
        "of a Less, with NaN",
        "l = Less(x, z) y = Not(l)",
        {"x": floats(np.nan, 1, 2), "z": floats(1, 2, np.nan)},
    )
    yield Pattern("Sqrt", "of a square", "p = Mul(x, x) y = Sqrt(p)", values)
    yield Pattern("Pow", "of a Pow", "p = Pow(x, two) y = Pow(p, half)", values | {"two": 2.0, "half": 0.5})
    yield Pattern(
        "LeakyRelu",
        "twice, with different alphas",
        "a = LeakyRelu <alpha = 0.5> (x) b = LeakyRelu <alpha = 2.0> (x) y = Sub(a, b)",
        values,
    )
    yield Pattern("Sub", "twice, with its inputs swapped", "a = Sub(x, z) b = Sub(z, x) y = Mul(a, b)", values)
    yield Pattern(
        "Div", "by constants of 0 and -0", "y = Div(x, zero) y2 = Div(x, minus)", values | {"zero": 0.0, "minus": -0.0}
    )
    yield Pattern(
        "Identity", "twice, from one value to two outputs", "r = Neg(x) y = Identity(r) y2 = Identity(r)", values
    )
    yield Pattern("Dropout", "between two nodes", "r = Neg(x) d = Dropout(r) y = Relu(d)", values)


def _casts(draw: Family) -> Iterator[Pattern]:
    """Each loses something on the way there and back."""
    chains = {
        "float through bool": (floats(0.5, -2, 0), 9, 1),
        "float through float16, which overflows": (floats(1e5, -1e6, 1), 10, 1),
        "float through double": (floats(0.1, 1e30, -2), 11, 1),
        "int64 through int32": (integers(2**32 + 5, -1, 2**31), 6, 7),
        "int64 through float": (integers(2**24 + 1, 2**30 + 1, 3), 1, 7),
        "int32 through uint8": (integers(300, -1, 7, dtype=np.int32), 2, 6),
        "int32 through uint32 to int64": (integers(-1, 7, dtype=np.int32), 12, 7),
        "int32 through bool": (integers(256, -3, 0, dtype=np.int32), 9, 6),
    }
    for words, (x, through, to) in chains.items():
        nodes = f"a = Cast <to = {through}> (x) b = Cast <to = {to}> (a)"
        yield Pattern("Cast", f"a chain from {words}", f"{nodes} y = Add(b, b)", {"x": x})
