"""Matrix products, and the determinant."""

from collections.abc import Iterator

import numpy as np

from .family import INF, LONG, NAN, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use

_SHAPES = {
    "two matrices": ((3, 4), (4, 2)),
    "a vector on the left": ((4,), (4, 3)),
    "a vector on the right": ((3, 4), (4,)),
    "two vectors": ((4,), (4,)),
    "a vector and a batch": ((4,), (2, 4, 3)),
    "a batch and a vector": ((2, 3, 4), (4,)),
    "a matrix and a batch": ((3, 4), (2, 4, 3)),
    "two batches": ((2, 3, 4), (2, 4, 2)),
    "batches that broadcast both ways": ((2, 1, 2, 3), (3, 3, 2)),
    "batches at rank 5": ((2, 1, 2, 2, 3), (1, 2, 1, 3, 2)),
    "sizes of 1": ((1, 1), (1, 1)),
    "an inner size of 1": ((3, 1), (1, 4)),
    "an inner size of 0": ((2, 0), (0, 3)),
    "no rows": ((0, 4), (4, 3)),
    "an empty batch": ((0, 2, 4), (4, 3)),
    f"an inner size of {LONG}": ((2, LONG), (LONG, 2)),
    f"{LONG} columns": ((7, 3), (3, LONG)),
}


class MatMul(Family):
    ops = ("MatMul",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), x2=Constant(self.data(4, 5)))

    def features(self) -> Iterator[Feature]:
        for words, (left, right) in _SHAPES.items():
            yield feature(words, x=self.data(*left), x2=Constant(self.data(*right)))
            yield feature(f"{words}, both fed", x=self.data(*left), x2=self.data(*right))
        yield feature("a constant on the left", x=Constant(self.data(3, 4)), x2=self.data(2, 4, 2))
        yield feature("NaN and infinities", x=floats([NAN, 1], [INF, 1], [1, 2]), x2=[[1.0, 0.0], [2.0, 3.0]])
        yield feature(
            "int32 past 2^24", x=integers([2**24 + 1, 1], dtype=np.int32), x2=integers([3], [2], dtype=np.int32)
        )
        yield feature("int64 past 2^53", x=integers([2**53 + 1, 1], [2**31 + 1, -1]), x2=integers([3], [2]))


class Gemm(Family):
    ops = ("Gemm",)
    changed_at = (29,)

    def everyday(self) -> Use:
        return use(x=self.data(2, 4), B=Constant(self.data(3, 4)), C=Constant(self.data(3)), alpha=1, beta=1, transB=1)

    def features(self) -> Iterator[Feature]:
        yield feature("transB=0", transB=0, B=Constant(self.data(4, 3)))
        yield feature("transA=1", transA=1, x=self.data(4, 2))
        yield feature("transA=1 with transB=0", transA=1, transB=0, x=self.data(4, 2), B=Constant(self.data(4, 3)))
        for alpha, beta in ((0.5, 1), (1, -2), (-1.5, 0.25), (0, 1), (1, 0)):
            yield setting(alpha=alpha, beta=beta)
        biases = {"a scalar": (), "one element": (1,), "a row": (1, 3), "a column": (2, 1), "a matrix": (2, 3)}
        for words, shape in biases.items():
            yield feature(f"{words} as C", C=Constant(self.data(*shape)))
            yield feature(f"{words} as C with beta=0.5, fed", C=self.data(*shape), beta=0.5)
        yield feature("a column as C of a square result", x=self.data(3, 4), C=Constant(self.data(3, 1)))
        if self.version >= 11:
            yield feature("no C", C=None)
            yield feature("no C, with alpha=0.5", C=None, alpha=0.5)
        yield feature("one row", x=self.data(1, 4))
        yield feature("no rows", x=self.data(0, 4))
        yield feature("an inner size of 0", x=self.data(2, 0), B=Constant(self.data(3, 0)))
        yield feature("an inner size of 0 with beta=0.5", x=self.data(2, 0), B=Constant(self.data(3, 0)), beta=0.5)
        yield feature(f"an inner size of {LONG}", x=self.data(2, LONG), B=Constant(self.data(3, LONG)))
        if self.version >= 29:
            yield feature("a batch", x=self.data(2, 3, 4))
            yield feature("a vector", x=self.data(4))


class IntegerProduct(Family):
    ops = ("MatMulInteger", "QLinearMatMul")

    def shaped(self, left: tuple[int, ...], right: tuple[int, ...]) -> Use:
        name = "B" if self.op == "MatMulInteger" else "b"
        return {"x": self.whole(0, 8, *left, dtype=np.uint8), name: Constant(self.whole(0, 5, *right, dtype=np.uint8))}

    def everyday(self) -> Use:
        given = self.shaped((2, 3, 4), (4, 2)) | use(
            a_zero_point=Constant(3, np.uint8), b_zero_point=Constant(2, np.uint8)
        )
        if self.op == "MatMulInteger":
            return given
        return given | use(a_scale=0.5, b_scale=4.0, y_scale=2.0, y_zero_point=Constant(64, np.uint8))

    def features(self) -> Iterator[Feature]:
        for words, shapes in _SHAPES.items():
            yield Feature(words, self.shaped(*shapes))
        by_column = use(b_zero_point=Constant([1, 3], np.uint8))
        signed = Constant(self.whole(-3, 4, 4, 2, dtype=np.int8))
        if self.op == "MatMulInteger":
            yield feature("no zero points", a_zero_point=None, b_zero_point=None)
            yield Feature("a zero point for each column", by_column)
            yield feature(
                "a zero point for each row", a_zero_point=Constant([1, 3, 5], np.uint8), **self.shaped((3, 4), (4, 2))
            )
            yield feature("int8 weights with uint8 data", B=signed, b_zero_point=Constant(1, np.int8))
            extremes = use(x=np.full((2, 8), 255, np.uint8), B=Constant(np.full((8, 2), -128, np.int8)))
            yield feature("uint8 and int8 at their limits", a_zero_point=None, b_zero_point=None, **extremes)
        else:
            yield feature("a scale and a zero point for each column", b_scale=[4.0, 8.0], **by_column)
            by_row = use(a_scale=[0.5, 1.0, 1.5], a_zero_point=Constant([1, 3, 5], np.uint8))
            yield feature("a scale and a zero point for each row", **by_row, **self.shaped((3, 4), (4, 2)))
            yield feature("int8 weights with uint8 data", b=signed, b_zero_point=Constant(0, np.int8))
            yield feature("results that saturate", y_scale=0.0625)
            yield feature("results that round", y_scale=6.0)


class GroupedMatMul(Family):
    ops = ("GroupedMatMul",)

    def everyday(self) -> Use:
        return use(
            x=self.data(3, 4), weights=Constant(self.data(2, 4, 3)), group_indices=integers([0, 1], [1, 1], [1, 0])
        )

    def features(self) -> Iterator[Feature]:
        yield feature("a bias", bias=Constant(self.data(2, 3)))
        yield feature("transB=1", transB=1, weights=Constant(self.data(2, 3, 4)))
        yield feature("no token", x=self.data(0, 4), group_indices=self.whole(0, 2, 0, 2))


class Einsum(Family):
    ops = ("Einsum",)

    def of(self, equation: str, *shapes: tuple[int, ...]) -> Use:
        return use(x=tuple(self.data(*shape) for shape in shapes), equation=equation)

    def everyday(self) -> Use:
        return self.of("bij,bjk->bik", (2, 3, 4), (2, 4, 2))

    def features(self) -> Iterator[Feature]:
        uses = {
            "a transpose": self.of("ijk->kij", (2, 3, 4)),
            "a sum over one axis": self.of("ij->j", (2, 3)),
            "a sum over all": self.of("ij->", (2, 3)),
            "a diagonal": self.of("ii->i", (3, 3)),
            "a trace": self.of("ii", (3, 3)),
            "a diagonal across another axis": self.of("iji->ij", (3, 2, 3)),
            "a diagonal in a product": self.of("iij,jk->ik", (2, 2, 3), (3, 4)),
            "an inner product": self.of("i,i", (LONG,), (LONG,)),
            "an outer product": self.of("i,j->ij", (2,), (3,)),
            "an element-wise product": self.of("ij,ji->ij", (2, 3), (3, 2)),
            "an axis that only one input sums": self.of("ij,jk->k", (2, 3), (3, 4)),
            "an implicit output": self.of("kj,ji", (2, 3), (3, 4)),
            "an implicit transpose": self.of("ba", (2, 3)),
            "upper-case letters": self.of("aA,Ab->ab", (2, 3), (3, 4)),
            "spaces": self.of("i j, j k -> i k", (2, 3), (3, 4)),
            "three inputs": self.of("ij,jk,kl->li", (2, 3), (3, 4), (4, 2)),
            "two summed axes": self.of("abcd,dbe->eca", (2, 3, 2, 4), (4, 3, 2)),
            "a scalar input": self.of(",ij->ij", (), (2, 3)),
            "an ellipsis": self.of("...ij,...jk->...ik", (2, 2, 3, 4), (2, 2, 4, 2)),
            "an ellipsis that broadcasts": self.of("...ij,...jk->...ik", (2, 1, 3, 4), (1, 3, 4, 2)),
            "an ellipsis in the middle": self.of("i...j,j->...i", (2, 3, 2, 4), (4,)),
            "an ellipsis with an implicit output": self.of("i...j,j", (2, 3, 4), (4,)),
            "an ellipsis that stands for nothing": self.of("...ij->...ji", (2, 3)),
            "sizes of 1": self.of("bij,bjk->kib", (1, 3, 1), (1, 1, 2)),
            "an empty summed axis": self.of("ij,jk->ik", (2, 0), (0, 3)),
        }
        for words, changes in uses.items():
            yield Feature(f"{words}, as in {changes['equation']}", changes)
        yield feature("a constant input", x=(self.data(2, 3, 4), Constant(self.data(2, 4, 2))))
        yield feature("int64 past 2^53", x=(integers(2**53 + 1, 1), integers(3, 2)), equation="i,i->")


class Det(Family):
    ops = ("Det",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 3))

    def features(self) -> Iterator[Feature]:
        shapes = {
            "one matrix": (2, 2),
            "a size of 1": (2, 1, 1),
            "a size of 5": (5, 5),
            "rank 4": (2, 2, 2, 2),
            "an empty batch": (0, 2, 2),
        }
        for words, shape in shapes.items():
            yield feature(words, x=self.data(*shape))
        yield feature("a singular matrix, and a zero as the first pivot", x=floats([[1, 2], [2, 4]], [[0, 1], [3, 2]]))
