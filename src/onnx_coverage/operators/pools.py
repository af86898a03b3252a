"""Pools."""

import math
from collections.abc import Iterator

import numpy as np

from .family import INF, LONG, NAN, Family, Feature, feature, setting, use
from .use import Use
from .windows import Shape, Sliding


class Pool(Sliding):
    ops = ("AveragePool", "LpPool", "MaxPool")
    changed_at = (11, 22)

    def shaped(self, image: Shape, kernel: Shape, channels: int = 4, batch: int = 1) -> Use:
        return use(x=self.data(batch, channels, *image), kernel_shape=list(kernel), pads=[1] * 4, strides=[2, 2])

    def everyday(self) -> Use:
        return self.shaped((6, 7), (3, 3), channels=2) | (use(p=2) if self.op == "LpPool" else {})

    def other_uses(self) -> Iterator[Use]:
        if self.op == "MaxPool":
            yield use(outputs=2)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        aspects = self.aspects()
        uneven = self.plain((8, 9), (3, 2)) | use(strides=[2, 2])
        extras: dict[str, Use] = {"ceil_mode=1": use(ceil_mode=1)}
        if self.op == "AveragePool":
            extras["count_include_pad=1"] = use(count_include_pad=1)
        if self.op == "MaxPool":
            extras["the Indices output"] = use(outputs=2)
        for words, extra in extras.items():
            yield Feature(words, uneven | use(pads=[1, 0, 1, 0]) | extra)
            yield Feature(
                f"{words} with one spatial axis", self.plain((8,), (3,)) | use(strides=[2], pads=[1, 1]) | extra
            )
            cube = self.plain((4, 4, 6), (3, 3, 3)) | use(strides=[2, 2, 2], pads=[1] * 6)
            yield Feature(f"{words} with three spatial axes", cube | extra)
            for name in ("dilations", "uneven pads", "auto_pad=SAME_UPPER", "auto_pad=SAME_LOWER", "auto_pad=VALID"):
                changes = uneven | aspects[name] | extra
                if name == "uneven pads":
                    changes["pads"] = [2, 0, 0, 0]
                if name == "dilations":
                    changes["pads"] = [1, 0, 1, 0]
                if self.is_settled(changes) and ("count_include_pad" not in extra or name != "auto_pad=VALID"):
                    yield Feature(f"{words} with {name}", changes)
        yield Feature("ceil_mode=1 on symbolic dimensions", uneven | use(ceil_mode=1, symbols="all"))
        if self.version >= 22 and self.op != "LpPool":
            ends_in_padding = self.plain((5, 5), (2, 2)) | use(strides=[2, 2], pads=[1] * 4, ceil_mode=1)
            yield Feature("ceil_mode=1 where the last window would start in the padding", ends_in_padding)
        yield feature("only negative numbers, with pads", x=-self.positive(1, 2, 6, 7))
        yield feature("infinities", x=self.holding(self.data(1, 2, 6, 7), INF, -INF))
        yield from self.particular()

    def particular(self) -> Iterator[Feature]:
        wide_pads = self.plain((6,), (2,)) | use(strides=[2], pads=[2, 0])
        if self.op == "AveragePool":
            yield Feature("count_include_pad=1 with pads as large as the window", wide_pads | use(count_include_pad=1))
            yield feature("count_include_pad=1 with ceil_mode=1", count_include_pad=1, ceil_mode=1)
            yield feature("NaN", x=self.holding(self.data(1, 2, 6, 7), NAN))
        elif self.op == "LpPool":
            yield setting(p=1)
            yield setting(p=3)
            yield Feature("pads as large as the window", wide_pads)
        else:
            yield feature("storage_order=1", storage_order=1, outputs=2, x=self.data(1, 1, 6, 7))
            cube = self.plain((3, 4, 5), (2, 2, 2), channels=1)
            yield Feature("storage_order=1 with three spatial axes", cube | use(storage_order=1, outputs=2))
            yield feature("the Indices output with a batch of 2", outputs=2, x=self.data(2, 2, 6, 7))
            yield feature("nothing but minus infinity", x=np.full((1, 1, 4, 4), -INF, np.float32))
            yield feature("int8 at its lowest, with pads", x=np.full((1, 1, 4, 4), -128, np.int8))


class GlobalPool(Family):
    ops = ("GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool")

    def everyday(self) -> Use:
        return use(x=self.data(1, 3, 4, 4))

    def features(self) -> Iterator[Feature]:
        shapes = {
            "one spatial axis": (2, 3, 5),
            "three spatial axes": (2, 3, 2, 3, 2),
            "four spatial axes": (1, 2, 2, 3, 2, 2),
            "one pixel": (2, 3, 1, 1),
            "an empty batch": (0, 3, 2, 2),
            f"a width of {LONG}": (1, 2, 1, LONG),
            "32 channels": (2, 32, 2, 3),
        }
        for words, shape in shapes.items():
            yield feature(words, x=self.data(*shape))
        yield feature("only negative numbers", x=-self.positive(1, 3, 4, 4))
        yield feature("infinities", x=self.holding(self.data(1, 3, 4, 4), INF, -INF))
        yield setting(p=1)
        yield setting(p=3)


class MaxUnpool(Family):
    ops = ("MaxUnpool",)
    changed_at = (11,)

    def placed(self, pooled: Shape, unpooled: Shape) -> Use:
        positions = np.sort(self.random.choice(math.prod(unpooled), math.prod(pooled), replace=False))
        return use(x=self.data(*pooled), I=positions.reshape(pooled))

    def everyday(self) -> Use:
        return use(x=self.data(1, 1, 2, 2), I=np.array([[[[0, 3], [9, 14]]]]), kernel_shape=[2, 2], strides=[2, 2])

    def features(self) -> Iterator[Feature]:
        yield feature("output_shape", output_shape=[1, 1, 4, 4])
        yield feature("pads", pads=[1, 0, 1, 0], kernel_shape=[3, 2], **self.placed((1, 1, 2, 2), (1, 1, 3, 4)))
        for words, shape in (("a batch of 2", (2, 1, 1, 1)), ("two channels", (1, 2, 1, 1))):
            yield feature(words, x=self.data(*shape), I=np.reshape([1, 6], shape))
        yield feature(
            "one spatial axis", kernel_shape=[2], strides=[2], x=self.data(1, 1, 3), I=np.array([[[1, 2, 5]]])
        )
        yield feature(
            "three spatial axes",
            kernel_shape=[2] * 3,
            strides=[2] * 3,
            x=self.data(1, 1, 1, 1, 2),
            I=np.array([[[[[5, 14]]]]]),
        )
        if self.version >= 11:
            yield feature("no strides", strides=None, **self.placed((1, 1, 2, 2), (1, 1, 3, 3)))
