"""Operators that map each element on its own."""

from collections.abc import Iterator

import numpy as np

from ..values.types import Array
from .family import (
    INF,
    INT32,
    INT64,
    LONG,
    NAN,
    ONE_WAY,
    SHAPES,
    Family,
    Feature,
    feature,
    floats,
    integers,
    setting,
    use,
)
from .use import Constant, Use


class Elementwise(Family):
    def values(self, *shape: int) -> Array:
        """Values in the operator's domain."""
        return self.data(*shape)

    def everyday(self) -> Use:
        return use(x=self.values(2, 3, 4))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=self.values(*shape))

    def special(self, words: str, *values: float) -> Feature:
        """Among ordinary values, so that both a vector loop and its remainder meet them."""
        return feature(words, x=self.holding(self.values(LONG), *values, *values))


class Mathematics(Elementwise):
    ops = (
        *("Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Expm1"),
        *("Floor", "Log", "Log1p", "Neg", "Reciprocal", "Round", "Sign", "Sin", "Sinh", "Sqrt", "Tan", "Tanh"),
    )

    def values(self, *shape: int) -> Array:
        if self.op in ("Acos", "Asin", "Atanh", "Tan"):
            return self.small(*shape)
        if self.op in ("Acosh", "Log", "Log1p", "Sqrt"):
            return np.asarray(self.positive(*shape) + np.float32(self.op == "Acosh"))
        return self.data(*shape)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield self.special("zeros", 0.0, -0.0)
        if self.op != "Sign":
            yield self.special("NaN", NAN)
        yield self.special("infinities", INF, -INF)
        if self.op in ("Cos", "Sin", "Tan"):
            yield self.special("large numbers", 100, -1000, 30000)
        elif self.op in ("Acos", "Acosh", "Asin", "Atanh", "Log", "Log1p", "Sqrt"):
            yield self.special("the ends of its domain", 1, -1)
            yield self.special("numbers outside its domain", 1.5, -1.5)
        if self.op in ("Cosh", "Exp", "Expm1", "Sinh"):
            yield self.special("large numbers", 20, 87)
            yield self.special("very negative numbers", -20, -87, -1000)
            yield self.special("overflow", 100, 1e30)
        elif self.op not in ("Acos", "Asin", "Atanh", "Cos", "Sin", "Tan"):
            yield self.special("large numbers", 20, 100, 3e9, 1e30)
            yield self.special("very negative numbers", -20, -100, -3e9, -1e30)
        if self.op in ("Asin", "Asinh", "Atan", "Atanh", "Expm1", "Log1p", "Sinh", "Sqrt"):
            yield feature("tiny numbers", x=self.positive(9) * np.float32(1e-6))
        if self.op in ("Ceil", "Floor", "Round"):
            yield feature("exact ties", x=np.arange(-9, 10, dtype=np.float32) / 2)
            yield feature("numbers next to a tie", x=floats(0.49999997, -0.49999997, 0.50000006, 1.4999999, 2.5000002))
        if self.op in ("Abs", "Neg", "Sign"):
            yield feature("int32 at its limits", x=integers(INT32.max, -INT32.max, 0, dtype=np.int32))
            yield feature("int64 past 2^31", x=integers(2**31 + 1, -(2**32) - 1, 2**32, 0))
            yield feature("int64 past 2^53", x=integers(2**53 + 1, -(2**53) - 1, INT64.max, -INT64.max))


class Activation(Elementwise):
    ops = (
        *("Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Relu", "Selu", "Shrink"),
        *("Sigmoid", "Softplus", "Softsign", "Swish", "ThresholdedRelu"),
    )

    def everyday(self) -> Use:
        usual = {
            "Celu": use(alpha=1),
            "Elu": use(alpha=1),
            "Gelu": use(approximate="none"),
            "HardSigmoid": use(alpha=1 / 6, beta=0.5),
            "LeakyRelu": use(alpha=0.125),
            "Shrink": use(bias=1, lambd=1),
            "Swish": use(alpha=1),
            "ThresholdedRelu": use(alpha=1),
        }
        return super().everyday() | usual.get(self.op, {})

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        for name, attribute in sorted(self.schema.attributes.items()):
            if attribute.type == attribute.type.FLOAT:
                yield feature(f"{name} at its default", **{name: None})
                yield setting(**{name: 0.25})
                yield setting(**{name: 2.5})
        if self.op in ("Elu", "HardSigmoid", "LeakyRelu", "ThresholdedRelu"):
            yield setting(alpha=-0.5)
            yield setting(alpha=0)
        if self.op == "Gelu":
            yield setting(approximate="tanh")
            yield feature("approximate=tanh with large numbers", approximate="tanh", x=floats(-100, -12, 1, 12, 100))
        yield self.special("zeros and thresholds", 0, 1, -1, 3, -3)
        yield self.special("large numbers", 20, 100, 1e4, 1e30)
        yield self.special("very negative numbers", -20, -100, -1e4, -1e30)
        # What a maximum makes of NaN is open, and so is an infinity times or over another limit.
        if self.op in ("Gelu", "Mish", "Sigmoid", "Softplus", "Softsign", "Swish"):
            yield self.special("NaN", NAN)
        if self.op not in ("Gelu", "HardSwish", "Mish", "Softsign", "Swish"):
            yield self.special("infinities", INF, -INF)
        if self.op == "Relu":
            yield feature("int64 past 2^53", x=integers(2**53 + 1, -(2**53), INT64.max, INT64.min))


class Clip(Elementwise):
    ops = ("Clip",)
    changed_at = (13,)

    def everyday(self) -> Use:
        return super().everyday() | use(min=1.0, max=2.0)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("no min", min=None)
        yield feature("no max", max=None)
        yield feature("neither min nor max", min=None, max=None)
        yield feature("negative bounds", min=-2.0, max=-0.5)
        yield feature("min equal to max", min=0.5, max=0.5)
        yield feature("infinite bounds", min=-INF, max=INF, x=floats(-1e30, 1, 1e30))
        yield self.special("infinities", INF, -INF)
        if self.version >= 13:
            yield feature("min above max", min=2.0, max=1.0)
        yield feature("int64 past 2^31", x=integers(2**33 + 1, -(2**33), 5, 2**31), min=-(2**32) - 1, max=2**32 + 1)
        yield feature("int64 past 2^53", x=integers(2**53 + 1, INT64.min, INT64.max), min=-(2**60) - 1, max=2**60 + 1)


class PRelu(Family):
    ops = ("PRelu",)

    def everyday(self) -> Use:
        return use(x=self.data(1, 3, 4, 5), slope=Constant(self.positive(3, 1, 1)))

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=self.data(*shape), slope=Constant(self.data(*shape)))
        for words, (shape, slope) in ONE_WAY.items():
            yield feature(words, x=self.data(*shape), slope=Constant(self.data(*slope)))
        yield feature("a row of slopes as long as the channels", x=self.data(2, 3, 3, 3), slope=Constant(self.data(3)))
        yield feature("infinities", x=self.holding(self.data(1, 3, 4, 5), INF, -INF))


class Tests(Elementwise):
    ops = ("IsInf", "IsNaN")

    def values(self, *shape: int) -> Array:
        return np.resize(floats(INF, 1, NAN, -INF, 0), shape)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield self.special("the largest finite numbers", 3.4e38, -3.4e38)
        if self.op == "IsInf":
            yield setting(detect_negative=0)
            yield setting(detect_positive=0)
            yield setting(detect_negative=0, detect_positive=0)


class Negation(Elementwise):
    ops = ("BitwiseNot", "Not")

    def values(self, *shape: int) -> Array:
        return self.flags(*shape) if self.op == "Not" else self.whole(1, 100, *shape, dtype=np.int32)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("int64 at its limits", x=integers(INT64.min, INT64.max, 2**53 + 1, -1))


class Dropout(Elementwise):
    ops = ("Dropout",)

    def everyday(self) -> Use:
        return super().everyday() | use(ratio=0.25)

    def other_uses(self) -> Iterator[Use]:
        yield use(training_mode=Constant(False))

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("no ratio", ratio=None)
        yield feature("training_mode false", training_mode=Constant(False))
        yield feature("training_mode true, with a ratio of 0", training_mode=Constant(True), ratio=0.0, outputs=2)
        yield feature("training_mode true, with a seed", training_mode=Constant(True), seed=3, outputs=2)
        if self.version >= 12:  # before, the mask was defined only in training
            yield feature("the mask output", outputs=2)
