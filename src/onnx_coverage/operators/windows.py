"""Operators that slide a window: convolutions and pools."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from ..values.types import Array
from .family import INF, LONG, NAN, Family, Feature, feature, setting, use
from .use import Constant, Use

Shape = tuple[int, ...]


class Sliding(Family):
    """`shaped` gives a use with no padding and unit strides; each aspect of the geometry then departs from it."""

    def shaped(self, image: Shape, kernel: Shape, channels: int = 4, batch: int = 1) -> Use:
        raise NotImplementedError

    def plain(self, image: Shape, kernel: Shape, **sizes: int) -> Use:
        return self.shaped(image, kernel, **sizes) | use(pads=None, strides=None, dilations=None)

    def aspects(self) -> dict[str, Use]:
        return {
            "strides": use(strides=[2, 3]),
            "dilations": use(dilations=[2, 3]),
            "uneven pads": use(pads=[0, 1, 2, 0]),
            "auto_pad=SAME_UPPER": use(auto_pad="SAME_UPPER"),
            "auto_pad=SAME_LOWER": use(auto_pad="SAME_LOWER"),
            "auto_pad=VALID": use(auto_pad="VALID"),
        }

    def is_settled(self, changes: Use) -> bool:
        """Whether the specification says what this geometry gives. Before opset 11, SAME ignored the strides."""
        is_same = changes.get("auto_pad", "").startswith("SAME")
        return not (is_same and "strides" in changes and self.version < 11)

    def features(self) -> Iterator[Feature]:
        aspects = self.aspects()
        for count in (1, 2):
            for names in itertools.combinations(aspects, count):
                changes = {key: value for name in names for key, value in aspects[name].items()}
                is_possible = sum("pads" in aspects[name] or "auto_pad" in aspects[name] for name in names) < 2
                if is_possible and self.is_settled(changes):
                    yield Feature(" with ".join(reversed(names)), self.plain((8, 10), (3, 2)) | changes)
        yield Feature("no pads and no strides", self.plain((5, 6), (3, 2)))
        yield Feature("a window of 1", self.plain((3, 4), (1, 1)))
        yield Feature("a window as large as the image", self.plain((3, 4), (3, 4)))
        yield Feature("a window larger than the image, with pads", self.plain((2, 2), (3, 3)) | use(pads=[1] * 4))
        yield Feature("strides larger than the window", self.plain((7, 8), (2, 2)) | use(strides=[3, 4]))
        if self.is_settled(wide := use(strides=[3, 4], auto_pad="SAME_UPPER")) and self.op != "ConvTranspose":
            yield Feature("auto_pad=SAME_UPPER with strides larger than the window", self.plain((5, 7), (1, 2)) | wide)
        yield Feature("one spatial axis", self.plain((9,), (3,)) | use(pads=[1, 2], strides=[2]))
        yield Feature(
            "three spatial axes", self.plain((4, 5, 4), (2, 3, 2)) | use(pads=[1, 0, 1, 0, 1, 1], strides=[1, 2, 2])
        )
        yield Feature("dilations with one spatial axis", self.plain((9,), (3,)) | use(dilations=[2]))
        yield Feature("dilations with three spatial axes", self.plain((4, 5, 4), (2, 2, 2)) | use(dilations=[2, 3, 1]))
        yield Feature("four spatial axes", self.plain((3, 3, 2, 3), (2, 2, 1, 2), channels=2))
        yield Feature("a batch of 3", self.shaped((5, 6), (3, 3), batch=3))
        yield Feature("an empty batch", self.shaped((5, 6), (3, 3), batch=0))
        yield Feature("one channel", self.shaped((5, 6), (3, 3), channels=1))
        yield Feature(f"a width of {LONG}", self.shaped((3, LONG), (3, 3), channels=1))
        for channels in (19, 32):  # runtimes keep channels in blocks of 8 or 16
            yield Feature(f"{channels} channels", self.shaped((4, 5), (3, 3), channels=channels))
        for name in aspects:
            if self.is_settled(aspects[name]):
                yield Feature(f"{name} with 16 channels", self.plain((8, 10), (3, 2), channels=16) | aspects[name])


class Convolution(Sliding):
    ops: ClassVar[tuple[str, ...]] = ("Conv",)
    changed_at = (11,)

    def image(self, *shape: int) -> Array:
        return self.data(*shape)

    def weights(self, inputs: int, outputs: int, kernel: Shape, group: int) -> Use:
        return use(
            x2=Constant(self.small(outputs, inputs // group, *kernel)), B=Constant(self.data(outputs)), group=group
        )

    def shaped(self, image: Shape, kernel: Shape, channels: int = 4, batch: int = 1) -> Use:
        geometry = use(kernel_shape=list(kernel), pads=[1] * 4, strides=[1, 1], dilations=[1, 1])
        return use(x=self.image(batch, channels, *image)) | self.weights(channels, channels, kernel, 1) | geometry

    def everyday(self) -> Use:
        return self.shaped((5, 6), (3, 3), channels=2)

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        yield feature("no kernel_shape", kernel_shape=None)
        yield feature("no bias", B=None)
        yield Feature("pads larger than the window", self.plain((7, 8), (2, 2)) | use(pads=[3, 2, 2, 3]))
        yield Feature("a window of 1 with pads", self.plain((4, 5), (1, 1)) | use(pads=[1] * 4))
        yield Feature("a window of 1 with strides", self.plain((5, 6), (1, 1)) | use(strides=[2, 2]))
        groups = {
            "group=2": (4, 6, 2),
            "a group for each channel": (4, 4, 4),
            "a group for each channel, with a multiplier": (3, 6, 3),
            "a group for each of 16 channels": (16, 16, 16),
        }
        for words, (inputs, outputs, group) in groups.items():
            grouped = self.plain((8, 10), (3, 2), channels=inputs) | self.weights(inputs, outputs, (3, 2), group)
            yield Feature(words, grouped)
            for name, aspect in self.aspects().items():
                if inputs == 4 and self.is_settled(aspect):
                    yield Feature(f"{words} with {name}", grouped | aspect)
        yield Feature("group=2 with one spatial axis", self.plain((7,), (3,)) | self.weights(4, 6, (3,), 2))
        yield Feature(
            "group=2 with three spatial axes", self.plain((3, 4, 3), (2, 2, 2)) | self.weights(4, 6, (2, 2, 2), 2)
        )


class ConvTranspose(Convolution):
    ops = ("ConvTranspose",)

    def weights(self, inputs: int, outputs: int, kernel: Shape, group: int) -> Use:
        return use(
            x2=Constant(self.small(inputs, outputs // group, *kernel)), B=Constant(self.data(outputs)), group=group
        )

    def everyday(self) -> Use:
        return self.shaped((3, 4), (4, 4), channels=2) | use(strides=[2, 2])

    def aspects(self) -> dict[str, Use]:
        return super().aspects() | {
            "strides": use(strides=[2, 2]),
            "output_padding": use(strides=[2, 2], output_padding=[1, 0]),
        }

    def is_settled(self, changes: Use) -> bool:
        """Before opset 11 its text put the odd pixel of padding on both sides."""
        return self.version >= 11 or not changes.get("auto_pad", "").startswith("SAME")

    def features(self) -> Iterator[Feature]:
        yield from super().features()
        strided = self.plain((3, 4), (3, 3)) | use(strides=[2, 2])  # which gives 7 by 9
        yield Feature("output_shape", strided | use(output_shape=[5, 7]))
        yield Feature("output_shape with output_padding", strided | use(output_shape=[6, 8], output_padding=[1, 1]))
        if self.version >= 11:
            yield Feature("output_shape that leaves odd padding", strided | use(output_shape=[6, 8]))
            yield Feature(
                "output_shape with auto_pad=SAME_UPPER", strided | use(output_shape=[6, 8], auto_pad="SAME_UPPER")
            )


class IntegerConvolution(Convolution):
    ops = ("ConvInteger", "QLinearConv")

    def image(self, *shape: int) -> Array:
        return self.whole(0, 8, *shape, dtype=np.uint8)

    def weights(self, inputs: int, outputs: int, kernel: Shape, group: int) -> Use:
        w = Constant(self.whole(0, 5, outputs, inputs // group, *kernel, dtype=np.uint8))
        common = use(w=w, x_zero_point=Constant(3, np.uint8), w_zero_point=Constant(2, np.uint8), group=group)
        if self.op == "ConvInteger":
            return common
        # The scales multiply to 1, so that no result lies at a tie.
        scales = use(x_scale=0.5, w_scale=4.0, y_scale=2.0, y_zero_point=Constant(64, np.uint8))
        return common | scales | use(B=Constant(self.whole(-4, 5, outputs, dtype=np.int32)))

    def features(self) -> Iterator[Feature]:
        yield from (found for found in super().features() if self.op == "QLinearConv" or found.words != "no bias")
        by_channel = use(w_zero_point=Constant([1, 3], np.uint8))
        signed = use(w=Constant(self.whole(-3, 4, 2, 2, 3, 3, dtype=np.int8)), w_zero_point=Constant(0, np.int8))
        yield Feature("int8 weights with uint8 data", signed)
        if self.op == "ConvInteger":
            yield Feature("a zero point for each channel", by_channel)
            yield feature("no zero points", x_zero_point=None, w_zero_point=None)
            yield feature("only the weights' zero point", x_zero_point=None)
            yield feature("data near 255", x=self.whole(250, 256, 1, 2, 5, 6, dtype=np.uint8))
        else:
            yield feature("a scale for each channel", w_scale=[4.0, 8.0], w_zero_point=Constant([2, 2], np.uint8))
            yield feature("a scale and a zero point for each channel", w_scale=[4.0, 8.0], **by_channel)
            yield feature("results that saturate", y_scale=0.125)
            yield feature("results that round", y_scale=6.0)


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


class Col2Im(Family):
    ops = ("Col2Im",)

    def shaped(self, image: Shape, block: Shape, batch: int = 1, **geometry: Any) -> Use:
        rank = len(image)
        full = use(pads=[0] * 2 * rank, strides=[1] * rank, dilations=[1] * rank) | geometry
        padded = np.add(image, np.reshape(full["pads"], (2, -1)).sum(0))
        counts = (padded - np.multiply(full["dilations"], np.subtract(block, 1)) - 1) // full["strides"] + 1
        x = self.data(batch, 2 * math.prod(block), int(counts.prod()))
        return use(x=x, image_shape=list(image), block_shape=list(block)) | full

    def everyday(self) -> Use:
        return self.shaped((3, 4), (2, 2))

    def features(self) -> Iterator[Feature]:
        aspects: Use = {"strides": [2, 3], "dilations": [2, 1], "pads": [0, 1, 2, 0]}
        for count in (1, 2):
            for names in itertools.combinations(aspects, count):
                yield Feature(
                    " with ".join(names), self.shaped((6, 7), (2, 3), **{name: aspects[name] for name in names})
                )
        yield Feature("three spatial axes", self.shaped((3, 2, 4), (2, 1, 2)))
        yield Feature("a batch of 2", self.shaped((3, 4), (2, 2), batch=2))
        yield feature("no pads, strides or dilations", pads=None, strides=None, dilations=None)


class DeformConv(Family):
    ops = ("DeformConv",)

    def shaped(self, result: Shape = (3, 4), group: int = 1, offset_group: int = 1, batch: int = 1) -> Use:
        return use(
            x=self.data(batch, 4, 4, 5),
            W=Constant(self.small(2, 4 // group, 2, 2)),
            offset=self.small(batch, 8 * offset_group, *result),
            mask=self.positive(batch, 4 * offset_group, *result),
            group=group,
            offset_group=offset_group,
        )

    def everyday(self) -> Use:
        return self.shaped() | use(B=Constant(self.data(2)), kernel_shape=[2, 2])

    def features(self) -> Iterator[Feature]:
        yield feature("no mask", mask=None)
        yield feature("no bias", B=None)
        yield feature("no kernel_shape", kernel_shape=None)
        yield feature("offsets far outside the image", offset=self.data(1, 8, 3, 4) * np.float32(2))
        yield Feature("a batch of 2", self.shaped(batch=2))
        yield Feature("group=2", self.shaped(group=2))
        yield Feature("offset_group=2", self.shaped(offset_group=2))
        yield Feature("group=2 with offset_group=4", self.shaped(group=2, offset_group=4))
        yield feature("strides", strides=[2, 3], **self.shaped((2, 2)))
        yield feature("dilations", dilations=[2, 3], **self.shaped((2, 2)))
        yield feature("pads", pads=[1, 2, 1, 2], **self.shaped((5, 8)))


class CausalConv(Family):
    ops = ("CausalConvWithState",)

    def everyday(self) -> Use:
        weights = use(weight=Constant(self.small(3, 1, 3)), bias=Constant(self.data(3)))
        return use(x=self.data(2, 3, 5), past_state=self.data(2, 3, 2)) | weights

    def features(self) -> Iterator[Feature]:
        yield setting(activation="silu")
        yield setting(activation="swish")
        yield feature("no bias", bias=None)
        yield feature("no past_state", past_state=None)
        yield feature("one step", x=self.data(2, 3, 1))
        yield feature(f"a length of {LONG}", x=self.data(2, 3, LONG))
        yield feature("dilation=2", dilation=2, past_state=self.data(2, 3, 4))
