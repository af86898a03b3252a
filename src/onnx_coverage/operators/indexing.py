"""Operators that pick or place elements by their position."""

from collections.abc import Iterator

import numpy as np

from .family import (
    INF,
    INT32,
    INT64,
    LONG,
    NAN,
    SHAPES,
    Family,
    Feature,
    feature,
    floats,
    integers,
    setting,
    texts,
    use,
)
from .layout import Moving
from .use import Constant, Use


class Slice(Moving):
    ops = ("Slice",)
    changed_at = (11, 13)

    def everyday(self) -> Use:
        return use(x=self.data(2, 5, 4), starts=[1], ends=[4], axes=[1], steps=[1])

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        ranges = {
            "negative starts and ends": (-4, -1, 1),
            "an end of INT64_MAX": (2, INT64.max, 1),
            "an end of INT32_MAX": (2, INT32.max, 1),
            "a start of INT64_MIN": (INT64.min, 3, 1),
            "one element": (0, 1, 1),
            "the whole axis": (0, INT64.max, 1),
            "the whole axis in steps of 2": (0, INT64.max, 2),
            "a step larger than the axis": (1, 5, 9),
            "a step of INT64_MAX": (1, 5, INT64.max),
            "a start past the end": (4, 2, 1),
            "a start past the axis": (9, 12, 1),
            "a negative step": (3, 0, -1),
            "a step of -2": (4, 0, -2),
            "a negative step and a start before the end": (1, 3, -1),
            "a negative step and an end of INT64_MIN": (-1, INT64.min, -1),
            "a negative step and an end just before the axis": (-1, -6, -1),
            "a negative step and an end of -1": (3, -1, -1),
        }
        if self.version >= 13:  # which first says how a backward slice is clamped
            ranges["a negative step and a start of INT64_MAX"] = (INT64.max, 1, -1)
            ranges["a negative step and an end of INT64_MAX"] = (-1, INT64.max, -1)
            ranges["a negative step and a start before the axis"] = (-9, INT64.min, -1)
        for words, (start, end, step) in ranges.items():
            yield feature(words, starts=[start], ends=[end], steps=[step])
        for axis in self.axes(3, but=1):
            yield setting(axes=[axis])
        yield feature("no steps", steps=None)
        yield feature("no axes", starts=[1, 0, 1], ends=[2, 3, 3], axes=None, steps=None)
        yield feature("steps but no axes", starts=[1, 0, 3], ends=[2, 5, 0], axes=None, steps=[1, 2, -1])
        yield feature("axes out of order", starts=[3, 1], ends=[0, 2], axes=[2, 0], steps=[-2, 1])
        yield feature(
            "int32 indices",
            **{k: Constant([v], np.int32) for k, v in use(starts=-4, ends=INT32.max, axes=1, steps=2).items()},
        )
        yield feature("an empty tensor", x=self.data(2, 0, 4))
        yield feature(
            "an empty tensor with a negative step", x=self.data(2, 0, 4), starts=[-1], ends=[INT64.min], steps=[-1]
        )
        yield feature(
            f"reversing a length of {LONG}", x=self.data(LONG), starts=[-1], ends=[INT64.min], axes=[0], steps=[-1]
        )
        yield feature("an end of INT64_MAX on a symbolic axis", starts=[2], ends=[INT64.max], symbols="all")
        yield feature("negative bounds on a symbolic axis", starts=[-4], ends=[-1], symbols="all")
        yield feature("reversing a symbolic axis", starts=[-1], ends=[INT64.min], steps=[-1], symbols="all")
        yield feature("an end past a symbolic axis", starts=[2], ends=[9], symbols="all")


class Gather(Moving):
    ops = ("Gather",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(4, 3, 3), indices=[2, 0], axis=0)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axis in self.axes(3, but=0):
            yield setting(axis=axis)
        for axis in (0, 2):
            yield feature(f"a scalar index on axis {axis}", indices=1, axis=axis)
            yield feature(f"indices of rank 2 on axis {axis}", indices=[[2, 0], [1, 1]], axis=axis)
        yield feature("a scalar result", x=self.data(5), indices=3)
        yield feature("a constant table", x=Constant(self.data(4, 3)), indices=integers([3, 0, 3], [1, 2, 0]))
        yield feature("int32 indices", indices=Constant([2, 0], np.int32))
        yield feature("no index", indices=Constant([], np.int64))
        yield feature("an empty tensor", x=self.data(4, 0))
        yield feature(f"{LONG} indices", x=self.data(7), indices=self.whole(0, 7, LONG))
        if self.version >= 11:
            yield feature("negative indices", indices=[-1, -4, 1])
            yield feature("negative indices that are fed", indices=integers(-1, -4, 1))
            yield feature("a negative scalar index", indices=-1, axis=1)


class GatherElements(Moving):
    ops = ("GatherElements",)

    def everyday(self) -> Use:
        return use(x=self.data(3, 3, 3), indices=self.whole(0, 3, 3, 2, 3), axis=1)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axis in self.axes(3, but=1):
            yield feature(f"axis={axis}", axis=axis, indices=self.whole(0, 3, 3, 3, 3))
        yield feature("negative indices", indices=self.whole(-3, 3, 3, 2, 3))
        yield feature("int32 indices", indices=self.whole(-3, 3, 3, 2, 3, dtype=np.int32))
        yield feature("constant indices", indices=Constant(self.whole(0, 3, 3, 2, 3)))
        yield feature("indices that are smaller on other axes", indices=self.whole(0, 3, 2, 3, 2))
        yield feature("more indices than the axis is long", indices=self.whole(0, 3, 3, 7, 3))
        yield feature("rank 1", x=self.data(9), indices=self.whole(0, 9, LONG), axis=0)
        yield feature("no index", indices=self.whole(0, 3, 3, 0, 3))


class GatherND(Moving):
    ops = ("GatherND",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), indices=integers([0, 2], [1, 0]))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("indices of single elements", indices=integers([0, 2, 1], [1, 0, 3]))
        yield feature("indices of the first axis", indices=integers([1], [0], [1]))
        yield feature("indices of rank 1", indices=integers(1, 2))
        yield feature("indices of rank 3", indices=self.whole(0, 2, 2, 3, 2))
        yield feature("negative indices", indices=integers([-1, -3], [-2, 1]))
        yield feature("constant indices", indices=[[0, 2], [1, 0]])
        yield feature("no index", indices=self.whole(0, 2, 0, 2))
        yield feature("batch_dims=1", batch_dims=1, indices=integers([[2], [0]], [[1], [1]]))
        yield feature("batch_dims=1 with negative indices", batch_dims=1, indices=integers([-1, -2], [1, -4]))
        yield feature("batch_dims=2", batch_dims=2, indices=self.whole(0, 4, 2, 3, 1))


class Scattering(Family):
    changed_at = (18, 29)

    def reductions(self, repeated: Use) -> Iterator[Feature]:
        """`repeated` names some places twice."""
        since = {"add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
        for name in (name for name, version in since.items() if self.version >= version):
            yield setting(reduction=name)
            yield feature(f"reduction={name} with repeated indices", reduction=name, **repeated)


class ScatterElements(Scattering):
    ops = ("Scatter", "ScatterElements")

    def everyday(self) -> Use:
        return use(
            x=self.data(3, 4),
            indices=integers([1, 3], [0, 2], [3, 0]),
            updates=self.data(3, 2) + np.float32(0.125),
            axis=1,
        )

    def features(self) -> Iterator[Feature]:
        down = use(indices=integers([1, 0, 2, 1], [0, 2, 1, 2]), updates=self.data(2, 4) * np.float32(3))
        yield feature("axis=0", axis=0, **down)
        yield feature("axis at its default", axis=None, **down)
        yield feature("int32 indices", indices=integers([1, 3], [0, 2], [3, 0], dtype=np.int32))
        yield feature("constant indices", indices=[[1, 3], [0, 2], [3, 0]])
        yield feature(
            "indices that are smaller on other axes", indices=integers([1, 3], [0, 2]), updates=self.data(2, 2)
        )
        yield feature("rank 1", x=self.data(5), indices=integers(4, 0), updates=floats(7, 8), axis=0)
        yield feature("rank 3", x=self.data(2, 3, 2), indices=self.whole(0, 3, 2, 1, 2), updates=self.data(2, 1, 2))
        yield feature("no index", indices=self.whole(0, 3, 3, 0), updates=self.data(3, 0))
        yield feature("int64 past 2^53", x=self.whole(0, 9, 3, 4), updates=INT64.max - self.whole(0, 6, 3, 2))
        if self.version >= 11:
            yield setting(axis=-1)
            yield feature("negative indices", indices=integers([-1, -3], [0, -2], [-4, 1]))
        yield from self.reductions(use(indices=integers([1, 1], [0, 2], [3, 3])))


class ScatterND(Scattering):
    ops = ("ScatterND",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), indices=integers([0, 2], [1, 0]), updates=self.data(2, 4))

    def features(self) -> Iterator[Feature]:
        yield feature("indices of single elements", indices=integers([0, 2, 1], [1, 0, 3]), updates=floats(7, 8))
        yield feature("indices of the first axis", indices=integers([1]), updates=self.data(1, 3, 4))
        yield feature("indices of rank 1", indices=integers(1, 2), updates=self.data(4))
        yield feature(
            "indices of rank 3", indices=integers([[0, 2], [1, 0]], [[1, 1], [0, 0]]), updates=self.data(2, 2, 4)
        )
        yield feature("constant indices", indices=[[0, 2], [1, 0]])
        yield feature("no index", indices=self.whole(0, 2, 0, 2), updates=self.data(0, 4))
        yield feature("int64 past 2^53", x=self.whole(0, 9, 2, 3, 4), updates=INT64.max - self.whole(0, 8, 2, 4))
        if self.version >= 18:
            yield feature("negative indices", indices=integers([-1, -3], [-2, 1]))
        yield from self.reductions(use(indices=integers([1, 2], [1, 2])))


class TensorScatter(Family):
    ops = ("TensorScatter",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 1, 4, 3), update=self.data(2, 1, 2, 3), write_indices=integers(1, 2))

    def features(self) -> Iterator[Feature]:
        yield feature("no write_indices", write_indices=None)
        yield feature("mode=circular", mode="circular", write_indices=integers(3, 6))
        yield feature("axis=1", axis=1, x=self.data(2, 4, 2, 3), update=self.data(2, 2, 2, 3))
        yield feature("axis=-1", axis=-1, update=self.data(2, 1, 4, 1))
        yield feature("rank 3", x=self.data(2, 4, 3), update=self.data(2, 2, 3))


class Compress(Moving):
    ops = ("Compress",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=self.data(3, 3, 3), condition=np.array([True, False, True]), axis=0)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for axis in self.axes(3, but=0):
            yield setting(axis=axis)
        yield feature("no axis", axis=None, condition=self.flags(27))
        yield feature("a condition shorter than the axis", condition=np.array([False, True]))
        yield feature("no axis, with a short condition", axis=None)
        yield feature("a condition that is all false", condition=np.zeros(3, bool))
        yield feature("a constant condition", condition=Constant([True, False, True]))


class NonZero(Family):
    ops = ("NonZero",)

    def everyday(self) -> Use:
        return use(x=self.whole(0, 3, 2, 3, 4, dtype=np.float32))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=np.resize(floats(2, 0, -1), shape))
        yield feature("a scalar that is zero", x=np.zeros((), np.float32))
        yield feature("only zeros", x=np.zeros((2, 3), np.float32))
        yield feature("NaN, infinities, -0 and fractions", x=floats(NAN, -0.0, INF, 0, 0.25, 1e-30))
        yield feature("int64 past 2^31", x=integers(2**32, 0, INT64.min))


class Unique(Family):
    ops = ("Unique",)

    def everyday(self) -> Use:
        return use(x=floats(2, 1, 1, 3, 4, 3), sorted=1, outputs=4)

    def features(self) -> Iterator[Feature]:
        slices = floats([[3, 1], [0, 2], [3, 1]], [[1, 1], [2, 0], [1, 1]], [[3, 1], [0, 2], [3, 1]])
        yield setting(sorted=0)
        yield feature("only the values", outputs=1)
        yield feature("only the values, with sorted=0", outputs=1, sorted=0)
        yield feature("only the values and their counts", outputs=[True, False, False, True])
        yield feature("no axis on rank 3", x=slices)
        for axis in (0, 1, 2, -2):
            yield feature(f"axis={axis}", x=slices, axis=axis)
            yield feature(f"axis={axis} with sorted=0", x=slices, axis=axis, sorted=0)
        yield feature("an empty tensor", x=self.data(0))
        yield feature("negative numbers and infinities", x=floats(INF, -1, -INF, -1, INF, -2))
        yield feature("int64 past 2^53", x=integers(2**53 + 1, 2**53, 2**53 + 1, -1))
        yield feature("text", x=texts("b", "a", "b", ""), sorted=0)


class OneHot(Family):
    ops = ("OneHot",)
    changed_at = (11,)

    def everyday(self) -> Use:
        return use(x=integers([0, 2, 1], [3, 1, 0]), depth=4, values=[0.0, 1.0], axis=-1)

    def features(self) -> Iterator[Feature]:
        for axis in self.axes(3, but=-1):
            yield setting(axis=axis)
        yield feature("other values for on and off", values=[-2.5, 7.0])
        yield feature("an off value of -inf", values=[-INF, 0.0])
        yield feature("a depth of rank 1", depth=[4])
        yield feature("a depth of 1", depth=1)
        yield feature("indices past the depth", x=integers(4, 1, 100))
        yield feature("rank 1", x=integers(3, 0))
        yield feature("no index", x=integers())
        yield feature("float indices and depth", x=floats(0, 2, 1), depth=4.0)
        yield feature("int64 values past 2^53", values=[-1, 2**53 + 1])
        if self.version >= 11:
            yield feature("negative indices", x=integers(-1, -4, 2))
            yield feature("negative indices past the depth", x=integers(-5, -100, 2))


class Trilu(Moving):
    ops = ("Trilu",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), k=1, upper=1)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for upper in (0, 1):
            yield feature(f"upper={upper} with no k", upper=upper, k=None)
            for k in (-1, 2, -9, 9):
                yield setting(upper=upper, k=k)
        yield feature("rank 2", x=self.data(4, 2), k=-1)
        yield feature("rank 5", x=self.data(2, 1, 2, 3, 3))
        yield feature("one row", x=self.data(1, LONG))
        yield feature("an empty tensor", x=self.data(2, 0, 3))


class ReverseSequence(Moving):
    ops = ("ReverseSequence",)

    def everyday(self) -> Use:
        return use(x=self.data(4, 3, 2), sequence_lens=integers(4, 1, 3), batch_axis=1, time_axis=0)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("batch_axis=0 with time_axis=1", batch_axis=0, time_axis=1, x=self.data(3, 4, 2))
        yield feature("rank 2", x=self.data(4, 3))
        yield feature("a length of 0", sequence_lens=integers(0, 2, 4))
        yield feature("constant lengths", sequence_lens=[4, 1, 3])
