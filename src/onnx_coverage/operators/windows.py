"""The geometry that convolutions and pools share."""

import itertools
from collections.abc import Iterator

from .family import LONG, Family, Feature, use
from .use import Use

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
        for name in ("strides", "auto_pad=SAME_UPPER"):
            if self.is_settled(changes := aspects["strides"] | aspects[name] | use(symbols="all")):
                yield Feature(f"{name} on symbolic dimensions", self.plain((8, 10), (3, 2)) | changes)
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
