"""What each file of this package says of its operators."""

import math
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from onnx.defs import OpSchema

from ..values.types import Array
from .use import Use

LONG = 131  # fills the widest vector loops, unrolled twice, and leaves a remainder
INT32, INT64 = np.iinfo(np.int32), np.iinfo(np.int64)
NAN, INF = math.nan, math.inf


class Feature(NamedTuple):
    """A departure from the everyday use."""

    words: str
    changes: Use


def use(**arguments: Any) -> Use:
    return arguments


def feature(words: str, /, **changes: Any) -> Feature:
    return Feature(words, changes)


def setting(**attributes: Any) -> Feature:
    """A feature that its attributes name."""
    return Feature(" with ".join(f"{name}={value}" for name, value in attributes.items()), attributes)


def floats(*values: Any) -> Array:
    return np.array(values, np.float32)


def integers(*values: Any, dtype: Any = np.int64) -> Array:
    return np.array(values, dtype)


def texts(*values: Any) -> Array:
    return np.array(values, object)


class Family:
    """One version of one of `ops`. A feature that names what the version lacks, or a type it refuses, is left out."""

    ops: ClassVar[tuple[str, ...]]
    changed_at: ClassVar[tuple[int, ...]] = ()  # the versions that mean something new, with the same signature

    def __init__(self, schema: OpSchema) -> None:
        self.schema, self.op, self.version = schema, schema.name, schema.since_version
        self.random = np.random.default_rng(zlib.crc32(self.op.encode()))

    def everyday(self) -> Use:
        """The operator as exporters emit it for inference, in float where it allows that."""
        raise NotImplementedError

    def other_uses(self) -> Iterator[Use]:
        """Changes to the everyday use that let the matrix reach the type parameters and types that it does not."""
        yield from ()

    def features(self) -> Iterator[Feature]:
        """Each is legal, has a result that the specification settles, and fails a runtime that ignores it."""
        yield from ()

    def data(self, *shape: int) -> Array:
        """Distinct floats between -4 and 4, none of them whole. Halves hold them exactly if there are few."""
        size = math.prod(shape)
        step = 2.0 ** -max(1, math.ceil(math.log2(max(size, 1) / 8)))
        return np.asarray((self.random.permutation(size) - size // 2 + 0.5) * step, np.float32).reshape(shape)

    def positive(self, *shape: int) -> Array:
        return np.asarray(np.abs(self.data(*shape)) + np.float32(0.25))

    def small(self, *shape: int) -> Array:
        """Between -1 and 1."""
        return np.asarray(self.data(*shape) / np.float32(4))

    def whole(self, low: int, high: int, *shape: int, dtype: Any = np.int64) -> Array:
        """Integers from `low` up to, but not including, `high`, spread evenly."""
        values = np.resize(self.random.permutation(np.arange(low, high)), math.prod(shape))
        return np.asarray(self.random.permutation(values), dtype).reshape(shape)

    def flags(self, *shape: int) -> Array:
        return self.whole(0, 2, *shape, dtype=bool)

    def holding(self, array: Array, *values: Any) -> Array:
        """The array with the values spread among its elements."""
        result = array.copy()
        result.flat[np.linspace(0, array.size - 1, len(values)).astype(int)] = values
        return result

    def axes(self, rank: int, but: int | None = None) -> list[int]:
        """Each axis, and the first and last from the end where the version allows that."""
        negative = [-1, -rank] if self.version >= 11 else []
        return [axis for axis in dict.fromkeys([*range(rank), *negative]) if axis != but]


SHAPES = {
    "a scalar": (),
    "an empty tensor": (2, 0, 3),
    "sizes of 1": (1, 1, 1),
    "rank 1": (5,),
    "rank 2": (3, 5),
    "rank 4": (2, 3, 2, 3),
    "rank 5": (2, 1, 3, 2, 2),
    "rank 6": (2, 1, 2, 3, 1, 2),
    f"a length of {LONG}": (2, LONG),
}
# Pairs of shapes. In these the second is broadcast to the first.
ONE_WAY = {
    "broadcasting a scalar": ((2, 3, 4), ()),
    "broadcasting one element": ((2, 3, 4), (1,)),
    "broadcasting a row": ((2, 3, 4), (4,)),
    "broadcasting a column": ((2, 3, 4), (3, 1)),
    "broadcasting by channel": ((2, 3, 3, 3), (1, 3, 1, 1)),
    "broadcasting a middle axis": ((2, 3, 4), (2, 1, 4)),
    "broadcasting to an empty tensor": ((0, 3), (1, 3)),
}
BOTH_WAYS = ONE_WAY | {
    "broadcasting the first input from a scalar": ((), (2, 3, 4)),
    "broadcasting the first input from a row": ((4,), (2, 3, 4)),
    "broadcasting both inputs": ((2, 1, 4), (3, 1)),
    "broadcasting that raises the rank": ((3,), (1, 1, 1)),
    "broadcasting at rank 6": ((2, 1, 2, 1, 2, 1), (1, 2, 1, 2, 1, 2)),
}
