"""Convolutions, and their relatives."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from ..values.types import Array
from .family import LONG, Family, Feature, feature, setting, use
from .use import Constant, Use
from .windows import Shape, Sliding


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
        line = self.plain((4,), (3,)) | use(strides=[3], output_padding=[2], pads=[1, 0])
        yield Feature("output_padding with one spatial axis", line)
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
