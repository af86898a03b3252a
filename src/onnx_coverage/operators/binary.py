"""Operators that combine tensors element by element, with broadcasting."""

from collections.abc import Iterator

import numpy as np

from ..values.types import Array
from .family import BOTH_WAYS, INF, INT32, INT64, NAN, SHAPES, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use

Shape = tuple[int, ...]


class Binary(Family):
    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return self.data(*first), self.data(*second)

    def given(self, first: Array | Constant, second: Array | Constant) -> Use:
        return use(x=first, x2=second)

    def pair(self, words: str, first: Array | Constant, second: Array | Constant) -> Feature:
        return Feature(words, self.given(first, second))

    def everyday(self) -> Use:
        return self.given(*self.operands((2, 3, 4), (2, 3, 4)))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield self.pair(words, *self.operands(shape, shape))
        for words, shapes in BOTH_WAYS.items():
            yield self.pair(words, *self.operands(*shapes))
        for words, shape in (("scalar", ()), ("row", (3,)), ("column", (3, 1, 1))):
            first, second = self.operands((2, 3, 3, 3), shape)
            yield self.pair(f"a constant {words} as the second input", first, Constant(second))
            first, second = self.operands(shape, (2, 3, 3, 3))
            yield self.pair(f"a constant {words} as the first input", Constant(first), second)


class Arithmetic(Binary):
    ops = ("Add", "Div", "Mul", "Sub")

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield self.pair("NaN", floats(NAN, 1, NAN, 2), floats(1, NAN, 0, 3))
        yield self.pair("infinities", floats(INF, INF, -INF, 2, 0), floats(INF, -INF, 2, INF, INF))
        yield self.pair("zeros", floats(0, 1, -1, 0), floats(0, 0, 0, 2))
        for number in (0, 1):  # which optimizers take for no work at all
            yield self.pair(f"the constant {number}", floats(2, -3, INF, NAN), Constant(floats(number)))
            yield self.pair(f"the constant {number} first", Constant(floats(number)), floats(2, -3, INF, NAN))
            yield self.pair(
                f"a constant of {number}s that broadcasts", self.data(3), Constant(np.full((2, 3), number, np.float32))
            )
        yield self.pair("negative integers", integers(-7, 7, -7, -1, 6), integers(2, -2, -2, 3, -3))
        yield self.pair("negative integers and a constant", integers(-7, 7, -8, -1), Constant(4))
        factors = [3, 1, -1] if self.op in ("Div", "Mul") else [2, -1, 1]
        past_24 = integers(2**24 + 1, 2**30 + 1, -(2**30) - 3, dtype=np.int32)
        yield self.pair("int32 past 2^24", past_24, integers(*factors, dtype=np.int32))
        yield self.pair("int64 past 2^31", integers(2**31 + 5, 2**40 + 1, -(2**33) - 1), integers(*factors))
        yield self.pair("int64 past 2^53", integers(2**53 + 3, 2**62 + 1, -(2**62) - 3), integers(*factors))


class Mod(Binary):
    ops = ("Mod",)
    changed_at = (28,)

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return np.asarray(self.data(*first) * np.float32(3)), self.data(*second)

    def given(self, first: Array | Constant, second: Array | Constant) -> Use:
        element = first.array.dtype if isinstance(first, Constant) else first.dtype
        return use(x=first, x2=second, fmod=int(element.kind == "f"))

    def other_uses(self) -> Iterator[Use]:
        yield self.given(self.whole(1, 9, 2, 3, 4), self.whole(2, 5, 2, 3, 4))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        dividends, divisors = integers(-7, 7, -7, 7, -6, 0), integers(3, -3, -3, 3, 3, -3)
        yield self.pair("negative integers", dividends, divisors)
        yield self.pair("negative integers and a constant", dividends, Constant(4))
        yield self.pair("int64 past 2^31", integers(2**31 + 5, 2**40 + 1, -(2**33) - 1), integers(7, 2**32 + 1, 10))
        yield self.pair("int64 past 2^53", integers(2**53 + 1, INT64.max, -(2**62) - 3), integers(2, 10, 7))
        yield self.pair("a large quotient", floats(1e10, -3e9, 16777216), floats(3, 7, 3))
        yield self.pair("NaN, infinities and zeros", floats(NAN, 1, INF, 2, 2), floats(1, NAN, 2, INF, 0))
        if self.version >= 28:
            yield feature("fmod=0 on floats", fmod=0)
            yield feature("fmod=1 on integers", x=dividends, x2=divisors)
            yield feature("fmod=1 on int64 past 2^53", x=integers(2**53 + 1, INT64.max), x2=integers(2, 10))


class Pow(Binary):
    ops = ("Pow",)

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return self.positive(*first), self.small(*second)

    def everyday(self) -> Use:
        return self.given(self.data(2, 3, 4), Constant(2.0))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for exponent in (0.0, 1.0, 3.0, -1.0, -2.0, 0.5, -0.5, 2.5):
            yield self.pair(f"the constant exponent {exponent:g}", floats(2, 0.5, 9, 0, -2, -0.5), Constant(exponent))
        yield self.pair("negative bases", floats(-2, -2, -2, -0.5, -1), floats(2, 3, -1, -3, 0))
        yield self.pair("a negative base with a fractional exponent", floats(-2, -8, 4), floats(0.5, 1 / 3, 0.5))
        yield self.pair("zeros", floats(0, 0, 0, 3), floats(0, 2, -2, 0))
        yield self.pair("NaN and infinities", floats(NAN, 2, INF, 2, 0.5, 2), floats(2, NAN, 2, INF, INF, -INF))
        if self.version >= 12:
            yield self.pair("an integer exponent", self.data(5), integers(2, 3, -1, 0, 1))
            yield self.pair("an integer base with a float exponent", integers(4, 9, 2), floats(0.5, 2, 3))
            yield self.pair("negative integer bases", integers(-2, -3, -1, 0), integers(3, 2, 5, 0))
            yield self.pair("int32 past 2^24", integers(3, 7, dtype=np.int32), integers(19, 11, dtype=np.int32))
            yield self.pair("int64 past 2^31", integers(3, 7), integers(21, 13))
            yield self.pair("int64 past 2^53", integers(3, 7, 2**53 + 1), integers(39, 21, 1))


class Comparison(Binary):
    ops = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        dtype = np.int64 if self.op == "Equal" and self.version < 11 else np.float32
        return self.whole(0, 3, *first, dtype=dtype), self.whole(0, 3, *second, dtype=dtype)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield self.pair("NaN", floats(NAN, 1, NAN, 1, 0, 2), floats(1, NAN, NAN, 1, 1, 1))
        yield self.pair("infinities", floats(INF, -INF, INF, 1, -INF), floats(INF, -INF, 1, INF, INF))
        yield self.pair("zeros of both signs", floats(0.0, -0.0, 1, -1), floats(-0.0, 0.0, 0, 0))
        yield self.pair("neighbouring floats", floats(1, 1.0000001, 1, 1e-20), floats(1.0000001, 1, 1, 2e-20))
        for words, base, dtype in (("int32 past 2^24", 2**24, np.int32), ("int64 past 2^53", 2**53, np.int64)):
            yield self.pair(
                words, integers(base, base + 1, base, dtype=dtype), integers(base + 1, base, base, dtype=dtype)
            )
        yield self.pair("int64 past 2^31", integers(2**32, 0, 2**31, 2**33), integers(0, 2**32, -1, 2**33))
        yield self.pair("int64 at its limits", integers(INT64.min, INT64.max, INT64.max), integers(1, -1, INT64.max))


class Logic(Binary):
    ops = ("And", "Or", "Xor")

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return self.flags(*first), self.flags(*second)


class Bitwise(Binary):
    ops = ("BitwiseAnd", "BitwiseOr", "BitwiseXor")

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return self.whole(1, 100, *first, dtype=np.int32), self.whole(1, 100, *second, dtype=np.int32)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield self.pair(
            "negative integers", integers(-1, -6, INT32.min, dtype=np.int32), integers(5, -3, -1, dtype=np.int32)
        )
        yield self.pair(
            "int64 past 2^53", integers(2**53 + 1, INT64.max, INT64.min), integers(2**53 + 3, 2**40 + 1, -1)
        )


class BitShift(Binary):
    ops = ("BitShift",)
    changed_at = (28,)

    def operands(self, first: Shape, second: Shape) -> tuple[Array, Array]:
        return self.whole(8, 100, *first, dtype=np.uint32), self.whole(0, 3, *second, dtype=np.uint32)

    def everyday(self) -> Use:
        return super().everyday() | use(direction="RIGHT")

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield setting(direction="LEFT")
        for direction in ("LEFT", "RIGHT"):
            wide = use(x=integers(2**53 + 1, 3, 2**40, dtype=np.uint64), x2=integers(1, 40, 20, dtype=np.uint64))
            yield feature(f"direction={direction} on uint64 past 2^53", direction=direction, **wide)
            if self.version >= 28:
                x, shifts = integers(-8, -1, 5, -5, dtype=np.int32), integers(1, 31, 32, -1, dtype=np.int32)
                yield feature(
                    f"direction={direction} with negative and oversized values", direction=direction, x=x, x2=shifts
                )


class Variadic(Binary):
    ops = ("Max", "Mean", "Min", "Sum")

    def given(self, first: Array | Constant, second: Array | Constant) -> Use:
        return use(x=(first, second))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("one input", x=(self.data(2, 3),))
        yield feature("five inputs", x=tuple(self.data(2, 3) for _ in range(5)))
        yield feature("three inputs that broadcast", x=(self.data(4), self.data(3, 1), self.data(2, 1, 1)))
        yield self.pair("infinities", floats(INF, -INF, 1, INF), floats(1, 2, -INF, INF))
        if self.op in ("Mean", "Sum"):
            yield self.pair("NaN", floats(NAN, 1, 2), floats(1, NAN, 3))
        yield self.pair("int64 past 2^31", integers(2**32, 1, 2**31, -(2**31) - 1), integers(1, 2**32, 5, 5))
        yield self.pair("int64 past 2^53", integers(2**53 + 1, 2**53, INT64.min), integers(2**53, 2**53 + 1, INT64.max))


class Gated(Family):
    ops = ("GeGLU", "SwiGLU")

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), x2=self.data(2, 3, 4))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=self.data(*shape), x2=self.data(*shape))
        yield setting(alpha=0.25)
        yield setting(approximate="tanh")
        yield feature("large numbers", x=floats(100, -100, 1), x2=floats(2, 2, 2))


class Where(Family):
    ops = ("Where",)

    def everyday(self) -> Use:
        return self.shaped((2, 3, 4), (2, 3, 4), (2, 3, 4))

    def shaped(self, condition: Shape, first: Shape, second: Shape) -> Use:
        return use(condition=self.flags(*condition), X=self.data(*first), Y=self.data(*second))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield Feature(words, self.shaped(shape, shape, shape))
        for words, (first, second) in BOTH_WAYS.items():
            yield Feature(words, self.shaped(np.broadcast_shapes(first, second), first, second))
        yield Feature("broadcasting the condition", self.shaped((3, 1), (2, 3, 4), (2, 3, 4)))
        yield Feature("broadcasting a scalar condition", self.shaped((), (2, 3), (2, 3)))
        yield Feature("broadcasting two scalars to the condition", self.shaped((2, 3), (), ()))
        yield Feature("broadcasting all three inputs", self.shaped((2, 1, 1), (3, 1), (4,)))
        yield feature("a constant condition", condition=Constant(self.flags(3, 4)))
        yield feature("a constant of -inf", Y=Constant(-INF))
        choice = np.array([True, False, True, False])
        yield feature(
            "NaN and infinities on the side not taken",
            condition=choice,
            X=floats(1, NAN, 2, INF),
            Y=floats(NAN, 3, -INF, 4),
        )
        yield feature(
            "int64 past 2^53",
            condition=choice,
            X=integers(2**53 + 1, 0, INT64.min, 0),
            Y=integers(0, 2**31, 0, INT64.max),
        )
