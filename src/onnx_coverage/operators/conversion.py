"""Casts, quantization and packing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..values.types import ELEMENT_TYPES, Array, dtype_of
from .family import INF, INT64, LONG, NAN, SHAPES, Family, Feature, feature, floats, integers, setting, texts, use
from .use import Constant, Use


class Cast(Family):
    ops = ("Cast", "CastLike")
    changed_at = (13,)

    def of(self, x: Array, target: str) -> Use:
        if self.op == "Cast":
            return use(x=x, to=ELEMENT_TYPES[target])
        return use(x=x, target_type=texts("a") if target == "string" else np.ones(1, dtype_of(target)))

    def everyday(self) -> Use:
        return self.of(floats(-2, 0, 1, 4), "int32")

    def other_uses(self) -> Iterator[Use]:
        yield self.of(integers(-2, 0, 1, 4), "float")
        yield self.of(texts("-2", "0.5", "1e3"), "float")
        yield self.of(integers(-2, 0, 41), "string")

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield Feature(words, self.of(self.whole(-9, 9, *shape, dtype=np.float32), "int32"))
        casts = {
            "NaN and infinity, float to float": self.of(floats(0.5, NAN, -INF), "float"),
            "NaN and infinity, float to double": self.of(floats(0.1, NAN, INF, 1e30), "double"),
            "float past 2^31 to int64": self.of(floats(3e9, -3e9, 2**62), "int64"),
            "float past 2^31 to uint32": self.of(floats(3e9, 1), "uint32"),
            "int64 past 2^31 to float": self.of(integers(2**31 + 256, -(2**40), INT64.max), "float"),
            "int64 past 2^31 to int64": self.of(integers(2**31 + 1, 2**53 + 1, INT64.min), "int64"),
            "int32 past 2^24 to int64": self.of(integers(2**24 + 1, -(2**31), dtype=np.int32), "int64"),
            "uint32 past 2^31 to int64": self.of(integers(2**32 - 1, 1, dtype=np.uint32), "int64"),
            "uint64 past 2^63 to double": self.of(integers(2**63 + 2048, 1, dtype=np.uint64), "double"),
            "double past 2^24 to int32": self.of(np.array([2.0**24 + 1, -(2.0**31)]), "int32"),
            "text, with infinities, to float": self.of(texts("3.5", "-1e-2", "1E3", "+INF", "-inf", "NaN"), "float"),
            "text past 2^53 to int64": self.of(texts("9007199254740993", "-7"), "int64"),
        }
        if self.version >= 13:  # which first gives the rules for what does not fit
            casts |= {
                "fractions to bool": self.of(floats(0.25, -0.5, 0, -0.0, 256, 1e-30), "bool"),
                "NaN and infinities to bool": self.of(floats(NAN, INF, -INF, 0), "bool"),
                "multiples of 256 to bool": self.of(integers(256, 2**32, 0, -1), "bool"),
                "bool to float": self.of(self.flags(LONG), "float"),
                "int64 that wraps in int32": self.of(integers(2**32 + 5, 2**31, -(2**31) - 1), "int32"),
                "int32 that wraps in int8": self.of(integers(200, -200, 256, dtype=np.int32), "int8"),
                "negative int32 to uint8": self.of(integers(-1, -200, 300, dtype=np.int32), "uint8"),
                "float that overflows float16": self.of(floats(1e5, -1e5, 65504, NAN), "float16"),
                "double that overflows float": self.of(np.array([1e300, -1e300, 1.0]), "float"),
            }
        for words, changes in casts.items():
            yield Feature(words, changes)
        if self.version >= 19:
            beyond = floats(1000, -1e6, 1, NAN)
            yield Feature("saturating to float8", self.of(beyond, "float8e4m3fn"))
            yield feature("saturate=0", saturate=0, **self.of(beyond, "float8e4m3fn"))
            yield feature("saturate=0 to float8e5m2", saturate=0, **self.of(beyond, "float8e5m2"))
        if self.version >= 24 and self.op == "Cast":
            for mode in ("down", "nearest"):
                yield feature(
                    f"round_mode={mode}", round_mode=mode, **self.of(floats(1.25, 1.75, 5, 0.3), "float8e8m0")
                )


class BitCast(Family):
    ops = ("BitCast",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3), to=ELEMENT_TYPES["int32"])

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield feature(words, x=self.data(*shape))
        yield feature("infinities and -0", x=floats(INF, -INF, -0.0))
        yield feature("int64 past 2^53", x=integers(INT64.min, -1, 2**53 + 1), to=ELEMENT_TYPES["uint64"])


class Quantization(Family):
    ops = ("DequantizeLinear", "QuantizeLinear")

    def of(self, shape: tuple[int, ...], scale: Any = 0.5, zero: Any = 0, element: str = "uint8") -> Use:
        """No value lies at a tie."""
        parameters = use(x2=Constant(scale, np.float32))
        zero_point = None if zero is None else Constant(np.asarray(zero).astype(dtype_of(element)))
        if self.op == "QuantizeLinear":
            return parameters | use(x=self.whole(0, 4, *shape, dtype=np.float32), y_zero_point=zero_point)
        return parameters | use(x=self.whole(0, 4, *shape, dtype=dtype_of(element)), x_zero_point=zero_point)

    def everyday(self) -> Use:
        return self.of((2, 3, 4))  # int32 and the float types allow no other zero point than 0

    def features(self) -> Iterator[Feature]:
        for words, shape in SHAPES.items():
            yield Feature(words, self.of(shape))
        yield Feature("a zero point", self.of((2, 3), zero=128))
        yield Feature("no zero point", self.of((2, 3), zero=None))
        yield Feature("int8 with a negative zero point", self.of((2, 3), zero=-100, element="int8"))
        if self.version >= 13:
            for axis in (0, 1, 2, -1):
                yield feature(
                    f"a scale for each slice of axis {axis}", axis=axis, **self.of((3, 3, 3), [0.5, 0.25, 1], [1, 9, 4])
                )
            yield Feature("a scale for each channel, and no zero point", self.of((2, 3, 3), [0.5, 0.25, 1], None))
        scales = np.exp2(-self.whole(0, 3, 2, 3).astype(np.float32))
        yield feature("block_size=2", block_size=2, axis=1, **self.of((2, 6), scales, self.whole(0, 6, 2, 3)))
        yield feature("block_size=2 with a short last block", block_size=2, axis=1, **self.of((2, 5), scales, None))
        yield feature(
            "block_size=3 on the first axis", block_size=3, axis=0, **self.of((6, 3), scales, self.whole(0, 6, 2, 3))
        )
        yield Feature("an odd number of int4 values", self.of((3, 3), 1, -3, "int4"))
        yield feature(
            "int4 in blocks of an odd size",
            block_size=3,
            axis=1,
            **self.of((2, 9), scales + 1.125, self.whole(-3, 3, 2, 3), "int4"),
        )
        yield from self.quantizing() if self.op == "QuantizeLinear" else self.dequantizing()

    def quantizing(self) -> Iterator[Feature]:
        ties = np.arange(-LONG, LONG, 2, dtype=np.float32) / 4
        yield feature("exact ties", x=ties, y_zero_point=Constant(128, np.uint8))
        yield feature("exact ties with an odd zero point", x=ties, y_zero_point=Constant(1, np.int8))
        yield feature("numbers that saturate", x=np.resize(floats(1000, -1000, 127.5, -0.5, 1), LONG))
        yield feature("numbers past 2^31", x=np.resize(floats(1e10, -1e10, 1), LONG))
        yield feature("infinities", x=np.resize(floats(INF, -INF, 1), LONG))
        yield feature("output_dtype=int8", output_dtype=ELEMENT_TYPES["int8"], y_zero_point=None, x=floats(-3, 100, 1))
        yield feature(
            "precision=float16",
            precision=ELEMENT_TYPES["float16"],
            x=floats(1.2501, 3),
            y_zero_point=Constant(0, np.int8),
        )
        narrow = use(x=floats(1000, -1000, 1), y_zero_point=Constant(np.zeros((), dtype_of("float8e4m3fn"))))
        yield Feature("saturating to float8", narrow)
        yield feature("saturate=0", saturate=0, **narrow)

    def dequantizing(self) -> Iterator[Feature]:
        yield feature("int8 at its limits", x=integers(-128, 127, dtype=np.int8), x_zero_point=Constant(127, np.int8))
        yield feature("uint8 at its limits", x=integers(0, 255, dtype=np.uint8), x_zero_point=Constant(255, np.uint8))
        yield feature("int32", x=integers(2**30, -7, dtype=np.int32), x_zero_point=None)
        yield feature("output_dtype=float16", output_dtype=ELEMENT_TYPES["float16"])


class DynamicQuantizeLinear(Family):
    ops = ("DynamicQuantizeLinear",)

    def spanning(self, low: int, *shape: int) -> Array:
        """From `low` to 255 more, in quarters, so that the scale is exact and nothing lies at a tie."""
        return np.asarray(self.holding(self.whole(low + 1, low + 255, *shape), low, low + 255) / 4, np.float32)

    def everyday(self) -> Use:
        return use(x=self.spanning(-100, 2, 3, 4))

    def features(self) -> Iterator[Feature]:
        yield feature("only positive numbers", x=floats(1, 20.25, 63.75))
        yield feature("only negative numbers", x=floats(-1, -20.25, -63.75))
        yield feature("exact ties", x=floats(0, 0.125, 0.375, 0.625, 63.75))
        yield feature("a scalar", x=np.array(63.75, np.float32))
        yield feature(f"a length of {LONG}", x=self.spanning(-31, LONG))


class Packing(Family):
    ops = ("Pack", "Unpack")

    def everyday(self) -> Use:
        if self.op == "Pack":
            return use(x=self.whole(0, 8, 2, 8, dtype=np.uint8), bits=3)
        return use(x=self.whole(0, 100, 2, 3, dtype=np.uint8), count=8, bits=3)

    def other_uses(self) -> Iterator[Use]:
        if self.op == "Unpack":
            yield use(x=self.whole(0, 100_000, 2, 1, dtype=np.uint32))

    def features(self) -> Iterator[Feature]:
        grouped = use(bits=None, radix=3, group_size=5)
        if self.op == "Pack":
            yield setting(bits=5)
            yield setting(axis=0)
            yield setting(output_type=ELEMENT_TYPES["uint32"])
            yield feature("radix=3 with group_size=5", x=self.whole(0, 3, 2, 7, dtype=np.uint8), **grouped)
        else:
            yield feature("bits=5", bits=5, count=4)
            yield feature("axis=0", axis=0, count=5)
            yield feature("radix=3 with group_size=5", count=15, **grouped)


class DequantizePacked(Family):
    ops = ("DequantizePacked",)

    def block(self, size: int) -> Array:
        """A float16 scale of 0.5, and then codes."""
        return np.concatenate([np.array([0.5], np.float16).view(np.uint8), self.whole(0, 100, size, dtype=np.uint8)])

    def everyday(self) -> Use:
        return use(x=self.block(32), format="gguf:q8_0", shape=[1, 32])

    def features(self) -> Iterator[Feature]:
        yield feature("format=gguf:q4_0", format="gguf:q4_0", x=self.block(16))
        yield feature("output_dtype=float16", output_dtype=ELEMENT_TYPES["float16"])
