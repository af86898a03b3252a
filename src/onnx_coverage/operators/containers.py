"""Sequences and optionals."""

from collections.abc import Iterator

from ..values.types import ELEMENT_TYPES, type_of
from .family import Family, Feature, feature, integers, setting, use
from .use import Constant, Maybe, Sequence, Use


class SequenceOperator(Family):
    def items(self) -> Sequence:
        return Sequence(self.data(2, 3), self.data(1, 3), self.data(3, 3))


class Positioned(SequenceOperator):
    ops = ("SequenceAt", "SequenceErase", "SequenceInsert")

    def everyday(self) -> Use:
        inserted = use(tensor=self.data(4, 3)) if self.op == "SequenceInsert" else {}
        return use(x=self.items(), position=1) | inserted

    def features(self) -> Iterator[Feature]:
        for position in (0, 2, -1, -3):
            yield setting(position=position)
        yield feature("an int32 position", position=Constant(-2, "int32"))
        yield feature(
            "scalars",
            x=Sequence(self.data(), -self.data()),
            tensor=self.data() if self.op == "SequenceInsert" else None,
        )
        if self.op != "SequenceAt":
            yield feature("no position", position=None)
        if self.op == "SequenceErase":
            yield feature("the only item", x=Sequence(self.data(2)), position=0)
        if self.op == "SequenceInsert":
            yield feature("the position after the last", position=3)
            yield feature("an empty sequence", x=Sequence(), position=0)


class SequenceConstruct(Family):
    ops = ("SequenceConstruct",)

    def everyday(self) -> Use:
        return use(x=(self.data(2, 3), self.data(2, 3)))

    def features(self) -> Iterator[Feature]:
        yield feature("one input", x=(self.data(3),))
        yield feature(
            "different shapes, with a scalar and an empty tensor", x=(self.data(2, 3), self.data(), self.data(0))
        )
        yield feature("int64 past 2^53", x=(integers(2**53 + 1), integers(-1)))


class SequenceEmpty(Family):
    ops = ("SequenceEmpty",)

    def everyday(self) -> Use:
        return use(dtype=ELEMENT_TYPES["float"])

    def features(self) -> Iterator[Feature]:
        yield feature("no dtype", dtype=None)


class SequenceLength(SequenceOperator):
    ops = ("SequenceLength",)

    def everyday(self) -> Use:
        return use(x=self.items())

    def features(self) -> Iterator[Feature]:
        yield feature("an empty sequence", x=Sequence())


class ConcatFromSequence(SequenceOperator):
    ops = ("ConcatFromSequence",)

    def everyday(self) -> Use:
        return use(x=self.items(), axis=0)

    def features(self) -> Iterator[Feature]:
        alike = use(x=Sequence(self.data(2, 3), self.data(2, 3)))
        for axis in (1, -1, -2):
            yield feature(f"axis={axis}", axis=axis, **alike)
        for axis in (0, 1, 2, -1, -3):
            yield feature(f"new_axis=1 with axis={axis}", new_axis=1, axis=axis, **alike)
        yield feature("new_axis=1 on scalars", new_axis=1, x=Sequence(self.data(), -self.data()))
        yield feature("an empty item", x=Sequence(self.data(0, 3), self.data(2, 3)))


class SplitToSequence(Family):
    ops = ("SplitToSequence",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 5, 3), split=[2, 3], axis=1)

    def features(self) -> Iterator[Feature]:
        yield feature("no split", split=None)
        yield feature("a scalar split, with a smaller last part", split=2)
        yield feature("a scalar split longer than the axis", split=9)
        yield feature("keepdims=0", keepdims=0, split=None)
        yield feature("keepdims=0 with a split, which it must not affect", keepdims=0)
        yield feature("keepdims=0 with a scalar split, which it must not affect", keepdims=0, split=1)
        for axis in (0, 2, -1):
            yield feature(f"axis={axis}", axis=axis, split=1)


class Optional(Family):
    ops = ("Optional",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3))

    def features(self) -> Iterator[Feature]:
        yield feature("a sequence", x=Sequence(self.data(2), self.data(3)))
        yield feature("a type and no input", x=None, type=type_of(self.data(2, 3)))


class OptionalReader(Family):
    ops = ("OptionalGetElement", "OptionalHasElement")
    changed_at = (18,)

    def everyday(self) -> Use:
        return use(x=Maybe(self.data(2, 3)))

    def other_uses(self) -> Iterator[Use]:
        yield use(x=self.data(2, 3))

    def features(self) -> Iterator[Feature]:
        yield feature("a sequence", x=Maybe(Sequence(self.data(2), self.data(3))))
        yield feature("a plain tensor", x=self.data(2, 3))
        if self.op == "OptionalHasElement":
            yield feature("an empty optional", x=Maybe(self.data(2, 3), is_empty=True))
            if self.version >= 18:
                yield feature("no input", x=None)
