"""Operators that work along an axis: reductions, running totals, softmaxes and rankings."""

from collections.abc import Iterator

import numpy as np

from ..values.types import Array
from .family import INF, INT64, LONG, NAN, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use


class Reduce(Family):
    ops = tuple(
        f"Reduce{name}"
        for name in ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")
    )
    changed_at = (11, 13)  # negative axes; scalars and empty sets

    def values(self, *shape: int) -> Array:
        if self.op == "ReduceProd":  # near 1, so that long products stay in range
            return np.asarray(np.exp2(self.small(*shape)) * np.where(self.flags(*shape), 1, -1), np.float32)
        return self.positive(*shape) if self.op == "ReduceLogSum" else self.data(*shape)

    def everyday(self) -> Use:
        x = self.data(2, 3, 4) if self.op == "ReduceProd" else self.values(2, 3, 4)
        return use(x=x, axes=[1], keepdims=1)

    def other_uses(self) -> Iterator[Use]:
        """Whole numbers whose norms and means are whole too."""
        if self.op in ("ReduceL2", "ReduceMean"):
            yield use(x=integers([[6, 12], [8, 16]], [[0, 8], [4, 6]]))

    def features(self) -> Iterator[Feature]:
        for axis in self.axes(3, but=1):
            yield setting(axes=[axis])
        for axes in ([0, 2], [2, 1], [0, 1, 2]):
            yield setting(axes=axes)
            yield setting(axes=axes, keepdims=0)
        if self.version >= 11:
            yield setting(axes=[-1, 0], keepdims=0)
        yield setting(keepdims=0)
        yield feature("keepdims at its default", keepdims=None)
        yield feature("no axes", axes=None)
        yield feature("no axes, with keepdims=0", axes=None, keepdims=0)
        if "noop_with_empty_axes" in self.schema.attributes:
            nothing = Constant([], np.int64)
            yield feature("an empty list of axes", axes=nothing)
            yield feature("an empty list of axes, fed", axes=integers())
            yield feature(
                "noop_with_empty_axes=1 with an empty list of axes, fed", noop_with_empty_axes=1, axes=integers()
            )
            yield feature("noop_with_empty_axes=1 with keepdims=0", noop_with_empty_axes=1, axes=None, keepdims=0)
            yield feature("axes fed, with keepdims=0", axes=integers(2, 0), keepdims=0)
            yield feature("noop_with_empty_axes=1 with no axes", noop_with_empty_axes=1, axes=None)
            yield feature("noop_with_empty_axes=1 with an empty list of axes", noop_with_empty_axes=1, axes=nothing)
            yield feature("noop_with_empty_axes=1 with axes, which it must not affect", noop_with_empty_axes=1)
        yield from self.shapes()
        yield from self.numbers()

    def shapes(self) -> Iterator[Feature]:
        yield feature("rank 1", x=self.values(5), axes=[0], keepdims=0)
        yield feature("rank 4, over height and width", x=self.values(2, 3, 2, 4), axes=[2, 3])
        yield feature("rank 6, over every other axis", x=self.values(2, 2, 1, 3, 2, 2), axes=[1, 3, 5], keepdims=0)
        yield feature("an axis of size 1", x=self.values(2, 1, 4))
        yield feature("a single element", x=-self.positive(1, 1) if self.op != "ReduceLogSum" else self.positive(1, 1))
        yield feature(f"a length of {LONG}", x=self.values(2, LONG))
        yield feature(f"a length of {LONG} beside the axis", x=self.values(2, 3, LONG))
        yield feature("an empty axis that is not reduced", x=self.values(0, 3, 2))
        yield feature("an empty axis that is not reduced, with keepdims=0", x=self.values(2, 3, 0), keepdims=0)
        yield feature("no axes, on symbolic dimensions", axes=None, symbols="all")
        if self.version >= 13:
            yield feature("a scalar", x=self.values(), axes=None)
        if self.version >= 13 and self.op != "ReduceMean":
            yield feature("reducing an empty axis", x=self.values(3, 0, 2))
            yield feature("reducing an empty axis, with keepdims=0", x=self.values(3, 0, 2), keepdims=0)
            yield feature("reducing an empty axis that is counted from the end", x=self.values(3, 0), axes=[-1])
            yield feature("reducing all of an empty tensor", x=self.values(3, 0, 2), axes=None)

    def numbers(self) -> Iterator[Feature]:
        yield feature("infinity", x=floats([1, INF, 2], [INF, INF, INF], [1, 2, 3]))
        yield feature("minus infinity", x=floats([1, -INF, 2], [-INF, -INF, -INF], [1, 2, 3]))
        yield feature("zeros", x=floats([0, 0, 0], [0, 2, 1]))
        yield feature("large numbers", x=floats([100, 90, 1], [1000, 1001, 999], [1e9, 1, 2]))
        yield feature("very negative numbers", x=floats([-200, -190, -210], [-1000, -1001, -999], [-1e9, -1e9, -2e9]))
        if self.op not in ("ReduceMax", "ReduceMin"):  # for those it is open
            yield feature("NaN", x=floats([1, NAN, 2], [1, 2, 3]))
        if self.op in ("ReduceL1", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum"):
            for words, base in (("2^31", 2**31), ("2^53", 2**53)):
                rows = [
                    [base + 1, 1, 1, 3],
                    [-base - 3, 1, -1, 1],
                    [2 * base + 1, 2 * base + 3, 2 * base, 2 * base + 2],
                ]
                yield feature(f"int64 past {words}", x=integers(*rows[: 2 if self.op == "ReduceProd" else 3]))
            yield feature("int32 past 2^24", x=integers([2**24 + 1, 1, 3], [-(2**24) - 1, 1, 1], dtype=np.int32))
        if self.op == "ReduceSumSquare":
            yield feature("int64 past 2^53", x=integers([2**27 + 1, 2], [-(2**30) - 1, 0]))
        if self.op == "ReduceMean":
            yield feature("int64 past 2^31", x=integers([2**33 + 1, 2**33 + 5], [-(2**32), 2]))
        if self.op in ("ReduceMax", "ReduceMin"):
            yield feature("int64 at its limits", x=integers([INT64.min, INT64.min + 1], [INT64.max, INT64.max - 1]))
            if self.version >= 13:
                yield feature("reducing an empty axis of integers", x=np.zeros((2, 0), np.int32))


class AlongAxis(Family):
    """Those that take one axis."""

    usual_axis = 1

    def values(self, *shape: int) -> Array:
        return self.data(*shape)

    def features(self) -> Iterator[Feature]:
        for axis in self.axes(3, but=self.usual_axis):
            yield setting(axis=axis)
        yield feature("rank 1", x=self.values(5), axis=0)
        yield feature("rank 2", x=self.values(3, 5), axis=1)
        yield feature("rank 4, along the channels", x=self.values(2, 3, 2, 4), axis=1)
        yield feature("rank 6", x=self.values(2, 1, 2, 3, 1, 2), axis=3)
        yield feature(f"a length of {LONG}", x=self.values(2, LONG), axis=1)
        yield feature(f"a length of {LONG} beside the axis", x=self.values(3, LONG), axis=0)


class ArgExtreme(AlongAxis):
    ops = ("ArgMax", "ArgMin")
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), axis=1, keepdims=0)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield setting(keepdims=1)
        yield feature("axis and keepdims at their defaults", axis=None, keepdims=None)
        yield feature("an axis of size 1", x=self.data(2, 1, 3))
        yield feature("infinities", x=floats([1, INF, -INF], [-INF, 2, INF]))
        yield feature("only negative numbers", x=-self.positive(1, 1) - np.arange(6, dtype=np.float32).reshape(2, 3))
        yield feature("int64 past 2^31", x=integers([1, 2**32, -(2**32)], [-1, -(2**31) - 1, 2**31]))
        yield feature("int64 past 2^53", x=integers([2**53 + 1, 2**53, 2**53 + 1 + 1], [2**60 + 1, 2**60 + 2, 2**60]))
        ties = self.whole(0, 3, 2, LONG, dtype=np.float32)
        if self.version >= 12:  # before, which of them it picks was open
            yield feature("exact ties", x=ties)
            yield feature("exact ties along the first axis", x=ties.T.copy(), axis=0)
            yield feature("nothing but infinities", x=floats([-INF, -INF], [INF, INF]))
        yield feature("select_last_index=1", select_last_index=1, x=ties)
        yield feature("select_last_index=1 along the first axis", select_last_index=1, x=ties.T.copy(), axis=0)


class Softmax(AlongAxis):
    ops = ("Hardmax", "LogSoftmax", "Softmax")
    changed_at = (11,)
    usual_axis = 2

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), axis=2)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("axis at its default", axis=None)
        yield feature("an axis of size 1", x=self.data(2, 3, 1))
        yield feature("an empty tensor", x=self.data(0, 3, 4))
        yield feature("exact ties", x=floats([[2, 2, 1], [0, 0, 0]]))
        yield feature("large numbers", x=floats([[100, 101, 99], [1e4, 1, 2], [1e30, 0, -1e30]]))
        yield feature("very negative numbers", x=floats([[-200, -201, -199], [-1e4, 1, 2], [-1e9, -1e9, -2e9]]))
        yield feature("a wide range of numbers", x=floats([[0, -50, -120], [60, -60, 0]]))
        yield feature("minus infinity as a mask", x=floats([[1, -INF, 2], [-INF, -INF, 0]]))
        if self.op != "Hardmax":
            yield feature("NaN", x=floats([[1, NAN, 2], [1, 2, 3]]))


class Cumulative(AlongAxis):
    ops = ("CumProd", "CumSum", "LogCumSumExp")

    def values(self, *shape: int) -> Array:
        return np.exp2(self.small(*shape)) if self.op == "CumProd" else self.data(*shape)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), axis=1)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield setting(exclusive=1)
        yield setting(reverse=1)
        yield setting(exclusive=1, reverse=1)
        yield setting(exclusive=1, reverse=1, axis=-1)
        yield feature("exclusive=1 on an axis of size 1", exclusive=1, x=self.data(2, 1, 3))
        yield feature("an empty tensor", x=self.data(2, 0, 3))
        yield feature("infinities and NaN", x=floats([1, INF, 2], [1, NAN, 2], [-INF, 1, 2]))
        yield feature("exclusive=1 with an infinity", exclusive=1, x=floats([1, INF, 2], [1, 2, 3]))
        yield feature("large numbers", x=floats([100, 1000, 1], [1, 2, 1e9]))
        yield feature("int64 past 2^53", x=integers([2**53 + 1, 1, 3], [2**31 + 1, 3, -1]))
        if self.op != "LogCumSumExp":
            yield feature("an int32 axis", axis=Constant(2, np.int32))


class TopK(AlongAxis):
    ops = ("TopK",)

    def everyday(self) -> Use:
        modern = use(largest=1, sorted=1) if self.version >= 11 else {}
        return use(x=self.data(2, 3, 4), K=[2], axis=1) | modern

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("axis at its default", axis=None)
        yield feature("K of 1", K=[1])
        yield feature("K as long as the axis", K=[3])
        yield feature(f"K of 100 among {LONG}", x=self.data(2, LONG), K=[100])
        yield setting(largest=0)
        yield feature("sorted=0 with K of 1, where order cannot matter", sorted=0, K=[1])
        ties = self.whole(0, 3, 2, 40, dtype=np.float32)
        yield feature("exact ties", x=ties, K=[20])
        yield feature("exact ties with K of 1", x=ties, K=[1])
        yield feature("largest=0 with exact ties", x=ties, K=[20], largest=0)
        yield feature("infinities", x=floats([1, INF, -INF], [-INF, -INF, 2]), K=[3])
        yield feature("int64 past 2^53", x=integers([2**53, 2**53 + 1, 2**31], [INT64.min, -1, INT64.max]), K=[3])
