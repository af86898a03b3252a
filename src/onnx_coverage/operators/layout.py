"""Operators that rearrange a tensor without looking at its values."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..values.types import Array
from .family import BOTH_WAYS, INF, INT64, LONG, NAN, SHAPES, Family, Feature, feature, floats, setting, use
from .use import Constant, Maybe, Sequence, Use


class Moving(Family):
    """An operator that only moves the values of `x`. They must arrive unchanged."""

    def features(self) -> Iterator[Feature]:
        x = self.everyday()["x"]
        yield feature("NaN and infinities", x=self.unusual(x))
        yield feature("int64 past 2^53", x=self.huge(x))

    def unusual(self, like: Array) -> Array:
        return np.where(
            np.arange(like.size).reshape(like.shape) % 2, np.resize(floats(NAN, INF, -INF), like.shape), like
        )

    def huge(self, like: Array) -> Array:
        return INT64.max - self.whole(0, like.size, *like.shape)


class Identity(Moving):
    ops = ("Identity",)
    changed_at = (14, 16)  # sequences; optionals

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for words, shape in SHAPES.items():
            yield feature(words, x=self.data(*shape))
        if self.version >= 14:
            yield feature("a sequence", x=Sequence(self.data(2), self.data(3)))
        if self.version >= 16:
            yield feature("an optional", x=Maybe(self.data(2)))


class Reshape(Moving):
    ops = ("Reshape",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), shape=[2, -1])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for shape in ([4, 6], [-1], [0, -1], [0, 0, 2, 2], [-1, 0, 2], [1, 2, 1, 3, 2, 2]):
            yield setting(shape=shape)
        yield feature("to a scalar", x=self.data(1, 1), shape=Constant([], np.int64))
        yield feature("from a scalar", x=self.data(), shape=[1, -1])
        yield feature("an empty tensor", x=self.data(0, 3, 4), shape=[0, 12])
        yield feature("an empty tensor with -1", x=self.data(2, 0, 4), shape=[-1, 4])
        yield feature("allowzero=1", allowzero=1, x=self.data(0, 3, 4), shape=[3, 4, 0])
        yield feature("a shape that copies symbolic sizes", shape=[0, 0, 2, 2], symbols="all")


class Flatten(Moving):
    ops = ("Flatten",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 2, 2), axis=1)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axis in (*self.axes(4, but=1), 4):
            yield setting(axis=axis)
        yield feature("axis at its default", axis=None)
        yield feature("rank 1", x=self.data(5))
        yield feature("a scalar", x=self.data(), axis=0)
        yield feature("an empty tensor", x=self.data(2, 0, 3))
        yield feature("an empty batch", x=self.data(0, 2, 3))


class Squeeze(Moving):
    ops = ("Squeeze",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 1, 3, 1), axes=[1])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield setting(axes=[1, 3])
        if self.version >= 11:
            yield setting(axes=[3, 1])
            yield setting(axes=[-1])
            yield setting(axes=[-3, 3])
        yield feature("no axes", axes=None)
        yield feature("no axes, and nothing to remove", axes=None, x=self.data(2, 3))
        yield feature("no axes, with a symbolic dimension", axes=None, symbols="batch")
        yield feature("to a scalar", x=self.data(1, 1), axes=[0, 1])
        yield feature("an empty tensor", x=self.data(0, 1, 3))


class Unsqueeze(Moving):
    ops = ("Unsqueeze",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3), axes=[1])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axes in ([0], [2], [0, 2, 4]):
            yield setting(axes=axes)
        if self.version >= 11:
            for axes in ([3, 0], [-1], [-3], [-1, -2], [-1, 1]):
                yield setting(axes=axes)
        yield feature("a scalar", x=self.data(), axes=[0])
        yield feature("an empty tensor", x=self.data(0, 3))


class Transpose(Moving):
    ops = ("Transpose",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), perm=[0, 2, 1])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for perm in itertools.permutations(range(3)):
            if perm != (0, 2, 1):
                yield setting(perm=list(perm))
        for words, shape in SHAPES.items():
            yield feature(f"no perm, on {words}", x=self.data(*shape), perm=None)
        yield feature("channels last", x=self.data(2, 3, 4, 5), perm=[0, 2, 3, 1])
        yield feature("channels first", x=self.data(2, 4, 5, 3), perm=[0, 3, 1, 2])
        yield feature("moving only sizes of 1", x=self.data(1, 3, 1, 4), perm=[2, 1, 3, 0])
        yield feature("rank 7", x=self.data(2, 1, 2, 3, 1, 2, 2), perm=[5, 0, 3, 1, 6, 2, 4])


class Concat(Moving):
    ops = ("Concat",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=(self.data(2, 2, 3), self.data(2, 3, 3)), axis=1)

    def features(self) -> Iterator[Feature]:
        x = self.data(2, 2, 3)
        for axis in self.axes(3, but=1):
            yield feature(f"axis={axis}", x=(x, self.data(2, 2, 3)), axis=axis)
        yield feature("one input", x=(x,))
        yield feature("nine inputs", x=tuple(self.data(2, 1 + index % 2) for index in range(9)))
        yield feature("rank 1", x=(self.data(2), self.data(LONG)), axis=0)
        yield feature("rank 6", x=(self.data(2, 1, 2, 1, 2, 2), self.data(2, 1, 2, 2, 2, 2)), axis=3)
        yield feature("an empty input", x=(self.data(2, 0, 3), x))
        yield feature("an empty constant", x=(x, Constant(self.data(2, 0, 3))))
        yield feature("only empty inputs", x=(self.data(0, 2, 3), self.data(0, 1, 3)))
        yield feature("a constant input", x=(Constant(self.data(2, 1, 3)), x))
        yield feature("NaN and infinities", x=(self.unusual(x), x))
        yield feature("int64 past 2^53", x=(self.huge(x), self.huge(x)))


class Split(Moving):
    ops = ("Split",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 6, 4), split=[2, 4], axis=1, outputs=2)

    def equally(self, count: int) -> Use:
        return use(split=None, outputs=count, num_outputs=count if self.version >= 18 else None)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axis in self.axes(3, but=1):
            yield feature(f"axis={axis}", axis=axis, x=self.data(3, 2, 3), split=[1, 2])
        yield feature("axis at its default", axis=None, split=[1, 1])
        yield Feature("equal parts", self.equally(3))
        yield feature("equal parts of a symbolic axis", symbols="all", **self.equally(3))
        yield feature("one output", split=[6], outputs=1)
        yield feature("rank 1", x=self.data(LONG), axis=0, split=[LONG - 3, 3])
        yield feature("an empty part", split=[2, 0, 4], outputs=3)
        yield feature("an empty tensor", x=self.data(0, 6, 4))
        if self.version >= 18:
            yield feature("num_outputs with a smaller last part", x=self.data(2, 7), **self.equally(3))
            yield feature("num_outputs with a last part of 1", x=self.data(2, 10), **self.equally(4))


class Expand(Moving):
    ops = ("Expand",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 1, 4), shape=[2, 3, 4])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for words, (shape, source) in BOTH_WAYS.items():
            yield feature(words, x=self.data(*source), shape=Constant(shape, np.int64))
        yield feature("a shape of ones", shape=[1, 1, 1])
        yield feature("a shape of ones with a higher rank", shape=[1, 1, 1, 1])
        yield feature(f"a length of {LONG}", shape=[2, LONG, 4])


class Tile(Moving):
    ops = ("Tile",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3), repeats=[2, 2])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for repeats in ([1, 1], [3, 1], [1, 3], [0, 2]):
            yield setting(repeats=repeats)
        yield feature("a scalar", x=self.data(), repeats=Constant([], np.int64))
        yield feature("rank 1", x=self.data(1), repeats=[LONG])
        yield feature("rank 5", x=self.data(2, 1, 2, 1, 3), repeats=[1, 2, 2, 1, 2])
        yield feature("an empty tensor", x=self.data(0, 3))


class Blocks(Moving):
    ops = ("DepthToSpace", "SpaceToDepth")

    def sized(self, block: int, batch: int = 1, channels: int = 2) -> Use:
        if self.op == "DepthToSpace":
            return use(x=self.data(batch, channels * block**2, 2, 3), blocksize=block)
        return use(x=self.data(batch, channels, 2 * block, 3 * block), blocksize=block)

    def everyday(self) -> Use:
        return self.sized(2)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield Feature("blocksize=1", self.sized(1))
        yield Feature("blocksize=3", self.sized(3))
        yield Feature("a batch of 2", self.sized(2, batch=2))
        yield Feature("an empty batch", self.sized(2, batch=0))
        yield setting(mode="CRD")
        yield feature("mode=CRD with blocksize=3", mode="CRD", **self.sized(3, batch=2))


class Pad(Moving):
    ops = ("Pad",)
    changed_at = (19,)

    def everyday(self) -> Use:
        return use(x=self.data(1, 2, 3, 4), pads=[0, 0, 1, 1, 0, 0, 1, 2], mode="constant")

    def other_uses(self) -> Iterator[Use]:
        yield use(pads=[1, 1, 1, 2], axes=[2, 3])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("a value to pad with", value=1.5)
        yield feature("a value to pad with", constant_value=1.5)
        yield feature("minus infinity to pad with", constant_value=-INF)
        yield feature("int64 past 2^53 to pad with", x=self.whole(0, 9, 1, 2, 3, 4), constant_value=2**53 + 1)
        yield feature("an empty tensor", x=self.data(1, 2, 0, 4))
        yield feature("pads of 0", pads=[0] * 8)
        yield feature("pads that remove everything", pads=[0, 0, -1, 0, 0, 0, -2, 0])
        yield feature("pads that remove and add on one axis", pads=[0, 0, -1, 2, 0, 0, 2, -1])
        yield feature("axes", pads=[1, 0, 2, 1], axes=[3, 1])
        yield feature("negative axes", pads=[1, 0, 2, 1], axes=[-1, -3])
        modes = ["constant", "reflect", "edge", *(["wrap"] if self.version >= 19 else [])]
        for mode in modes:
            if mode != "constant":
                yield setting(mode=mode)
            departures = {
                "rank 1": use(x=self.data(4), pads=[2, 3]),
                "rank 5": use(x=self.data(1, 2, 3, 3, 3), pads=[0, 0, 1, 2, 0, 0, 0, 1, 0, 2]),
                "pads on the batch and the channels": use(x=self.data(2, 3, 2, 2), pads=[1, 2, 0, 0, 0, 1, 0, 0]),
                "negative pads": use(pads=[0, 0, -1, 0, 0, 0, 0, -2]),
                "negative pads beside positive ones": use(pads=[0, 0, -1, 2, 0, 0, 0, 1]),
                "pads longer than the axis": use(x=self.data(2, 3), pads=[0, 5, 0, 4]),
            }
            if mode == "reflect":  # whether it may mirror more than once is open
                del departures["pads longer than the axis"]
            for words, changes in departures.items():
                yield feature(f"mode={mode} with {words}", mode=mode, **changes)


class CenterCropPad(Moving):
    ops = ("CenterCropPad",)

    def everyday(self) -> Use:
        return use(x=self.data(6, 5, 2), shape=[4, 3, 2])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("an odd crop", shape=[3, 2, 1])
        yield feature("odd padding", shape=[9, 6, 2])
        yield feature("cropping and padding", shape=[3, 8, 2])
        yield feature("axes", shape=[8, 3], axes=[1, 0])
        yield feature("negative axes", shape=[3, 3], axes=[-1, -3])


class Measure(Family):
    ops = ("Shape", "Size")

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=self.data(*shape))
        for start, end in (
            (1, None),
            (None, 2),
            (-1, None),
            (None, -1),
            (1, 2),
            (-9, 2),
            (1, 9),
            (2, 1),
            (None, 0),
            (9, None),
        ):
            yield setting(**{name: value for name, value in (("start", start), ("end", end)) if value is not None})
