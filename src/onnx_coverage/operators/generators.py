"""Operators that make a tensor: constants, ranges and random draws."""

from collections.abc import Iterator

import numpy as np

from ..values.types import ELEMENT_TYPES
from .family import INF, INT64, LONG, NAN, SHAPES, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use


class ConstantNode(Family):
    ops = ("Constant",)

    def everyday(self) -> Use:
        return use(value=self.data(2, 3))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, value=self.data(*shape))
        yield feature("NaN and infinities", value=floats(NAN, INF, -INF))
        yield feature("int64 past 2^53", value=integers(2**53 + 1, INT64.min))
        forms = use(
            value_float=1.5,
            value_floats=[1.5, -2],
            value_int=2**40,
            value_ints=[3, -1],
            value_string="é",
            value_strings=["a", ""],
        )
        for name, value in forms.items():
            yield feature(name, value=None, **{name: value})


class ConstantOfShape(Family):
    ops = ("ConstantOfShape",)

    def everyday(self) -> Use:
        return use(x=[2, 3], value=floats(1))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=Constant(shape, np.int64))
        yield feature("no value", value=None)
        yield feature("a value of -inf", value=floats(-INF))
        yield feature("int64 past 2^53", value=integers(2**53 + 1))


class Range(Family):
    ops = ("Range",)

    def everyday(self) -> Use:
        return use(start=1.0, limit=9.0, delta=2.0)

    def features(self) -> Iterator[Feature]:
        ranges = {
            "a negative delta": (9.0, 2.0, -3.0),
            "a fractional delta": (0.5, 2.0, 0.25),
            "a limit that is no multiple of the delta": (0, 10, 3),
            "integers with a negative delta": (5, -6, -4),
            "one element": (3, 4, 100),
            "no element": (3, 3, 1),
            "a delta that leads away from the limit": (1, 9, -1),
            f"a length of {LONG}": (0.0, float(LONG), 1.0),
            "int64 past 2^31": (2**31 - 2, 2**31 + 3, 1),
            "int64 past 2^53": (2**53 + 1, 2**53 + 4, 1),
        }
        for words, (start, limit, delta) in ranges.items():
            yield feature(words, start=start, limit=limit, delta=delta)
        yield feature("stash_type=11, for more precision", stash_type=11)


class EyeLike(Family):
    ops = ("EyeLike",)

    def everyday(self) -> Use:
        return use(x=self.data(3, 4))

    def features(self) -> Iterator[Feature]:
        for k in (1, -1, 3, 9, -9):
            yield setting(k=k)
        yield feature("dtype=int64", dtype=ELEMENT_TYPES["int64"])
        yield feature("more rows than columns, with k=-2", x=self.data(5, 2), k=-2)
        yield feature("an empty tensor", x=self.data(0, 3))


class Random(Family):
    """Only the type and the shape of a draw are compared, so these features show only that they are accepted."""

    ops = ("Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")

    def everyday(self) -> Use:
        if not self.schema.inputs:
            return use(shape=[2, 3])
        return use(x=np.abs(self.small(2, 3)))

    def features(self) -> Iterator[Feature]:
        yield setting(seed=3)
        yield setting(mean=2, scale=0.5)
        yield setting(low=-2, high=3)
        yield setting(sample_size=5)
        element = "int64" if self.op == "Multinomial" else "double"
        yield feature(f"dtype={element}", dtype=ELEMENT_TYPES[element])
        if self.op != "Multinomial":
            for words in ("an empty tensor", "rank 5"):
                shape = SHAPES[words]
                given = (
                    use(x=np.abs(self.small(*shape))) if self.schema.inputs else use(shape=Constant(shape, np.int64))
                )
                yield Feature(words, given)
