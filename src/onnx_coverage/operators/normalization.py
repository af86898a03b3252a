"""Normalizations, and the losses."""

from collections.abc import Iterator

import numpy as np

from ..values.types import Array
from .family import LONG, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use

_IMAGES = {
    "one spatial axis": (2, 4, 5),
    "three spatial axes": (2, 4, 2, 3, 2),
    "an empty batch": (0, 4, 2, 3),
    f"a width of {LONG}": (1, 4, 1, LONG),
}


class Normalization(Family):
    def numbers(self, *shape: int) -> Iterator[Feature]:
        yield feature("a constant input", x=np.full(shape, 2, np.float32))
        # A larger one would fault the mean of the squares less the square of the mean, which the specification allows.
        yield feature("a large mean", x=self.data(*shape) + np.float32(32))
        yield feature("a tiny variance", x=self.data(*shape) / np.float32(512))


class BatchNormalization(Family):
    ops = ("BatchNormalization",)

    def shaped(self, *shape: int) -> Use:
        channels, prefix = shape[1] if shape[1:] else 1, "input_" if self.version >= 14 else ""
        parameters = {"scale": self.data(channels), "B": self.data(channels)}
        parameters |= {f"{prefix}mean": self.data(channels), f"{prefix}var": self.positive(channels)}
        return use(x=self.data(*shape)) | {name: Constant(array) for name, array in parameters.items()}

    def everyday(self) -> Use:
        return self.shaped(2, 3, 2, 3) | use(epsilon=1e-5, momentum=0.9)

    def features(self) -> Iterator[Feature]:
        shapes = _IMAGES | {"rank 2": (3, 4), "rank 1": (5,), "one pixel": (2, 3, 1, 1), "32 channels": (1, 32, 2, 2)}
        for words, shape in shapes.items():
            yield Feature(words, self.shaped(*shape))
        yield setting(epsilon=0.5)
        yield feature("a variance of 0", var=[0.0, 1.0, 0.0])
        yield feature("a variance of 0", input_var=[0.0, 1.0, 0.0])
        yield feature("training_mode=1", training_mode=1, outputs=3)
        yield feature("training_mode=1 with momentum=0.25", training_mode=1, momentum=0.25, outputs=3)
        yield feature("training_mode=1 on rank 2", training_mode=1, outputs=3, **self.shaped(3, 4))


class InstanceNormalization(Normalization):
    ops = ("InstanceNormalization",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 4, 2, 4), scale=Constant(self.data(4)), B=Constant(self.data(4)), epsilon=1e-5)

    def features(self) -> Iterator[Feature]:
        for words, shape in _IMAGES.items():
            yield feature(words, x=self.data(*shape))
        yield feature("one pixel", x=self.data(2, 4, 1, 1))
        yield setting(epsilon=0.5)
        yield from self.numbers(2, 4, 2, 4)


class GroupNormalization(Normalization):
    ops = ("GroupNormalization",)

    def everyday(self) -> Use:
        weights = use(scale=Constant(self.data(4)), bias=Constant(self.data(4)))
        return use(x=self.data(2, 4, 2, 2), num_groups=2, epsilon=1e-5) | weights

    def features(self) -> Iterator[Feature]:
        for words, shape in _IMAGES.items():
            if shape[0]:
                yield feature(words, x=self.data(*shape))
        yield setting(num_groups=1)
        yield setting(num_groups=4)
        yield setting(epsilon=0.5)
        yield feature("stash_type=11, for more precision", stash_type=11)
        yield feature("a tiny variance", x=self.data(2, 4, 2, 2) / np.float32(512))


class LayerNormalization(Normalization):
    ops = ("LayerNormalization", "RMSNormalization")

    def weights(self, *shape: int) -> Use:
        if self.op == "RMSNormalization":
            return use(x2=Constant(self.data(*shape)))
        return use(x2=Constant(self.data(*shape)), B=Constant(self.data(*shape)))

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), axis=-1, epsilon=1e-5) | self.weights(4)

    def other_uses(self) -> Iterator[Use]:
        if self.op == "LayerNormalization":
            yield use(outputs=3)

    def features(self) -> Iterator[Feature]:
        for axis in (0, 1, 2, -2, -3):
            yield feature(f"axis={axis}", axis=axis, **self.weights(*(2, 3, 4)[axis:]))
        yield setting(epsilon=0.5)
        yield feature("rank 1", x=self.data(4))
        yield feature("rank 2", x=self.data(3, 4))
        yield feature("rank 5", x=self.data(2, 1, 2, 2, 4))
        yield feature("an axis of size 1", x=self.data(2, 3, 1), **self.weights(1))
        yield feature("an empty batch", x=self.data(0, 3, 4))
        yield feature(f"a length of {LONG}", x=self.data(2, LONG), **self.weights(LONG))
        yield feature("weights that broadcast within the normalized axes", axis=1, **self.weights(4))
        yield feature("weights of one element", **self.weights(1))
        yield feature("only zeros", x=np.zeros((2, 3, 4), np.float32))
        yield from self.numbers(2, 3, 4)
        if self.op == "LayerNormalization":
            yield feature("weights for each row", **self.weights(3, 4))
            yield feature("no bias", B=None)
            yield feature("the Mean and InvStdDev outputs", outputs=3)
            yield feature(
                "the InvStdDev output alone, with axis=1", outputs=[True, False, True], axis=1, **self.weights(3, 4)
            )
        else:
            yield feature("stash_type=11, for more precision", stash_type=11)


class LRN(Family):
    ops = ("LRN",)

    def everyday(self) -> Use:
        return use(x=self.data(1, 6, 2, 3), size=3, alpha=0.5, beta=0.75, bias=1)

    def features(self) -> Iterator[Feature]:
        for size in (1, 2, 4, 5, 9):
            yield setting(size=size)
        yield setting(alpha=2)
        yield setting(beta=0.5)
        yield setting(beta=1.25)
        yield setting(bias=3)
        yield feature(
            "alpha, beta and bias at their defaults",
            alpha=None,
            beta=None,
            bias=None,
            x=self.data(1, 6, 2, 3) * np.float32(32),
        )
        for words, shape in _IMAGES.items():
            yield feature(words, x=self.data(*shape))
        yield feature("a batch larger than the channels", x=self.data(5, 2, 2, 2))
        x = self.data(1, 9, 1, 2)
        x[0, 0] = 1e6
        yield feature("one large value, far from other channels", x=x)


class LpNormalization(Family):
    ops = ("LpNormalization",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 4), axis=-1, p=2)

    def features(self) -> Iterator[Feature]:
        for p in (1, 2):
            for axis in (0, 1, 2):
                yield setting(p=p, axis=axis)
            yield feature(f"p={p} with a row of zeros", p=p, x=floats([0, 0], [3, -4]))
            yield feature(f"p={p} with tiny numbers", p=p, x=self.data(2, 3) * np.float32(1e-10))
        yield feature("rank 1", x=self.data(LONG))
        yield feature("an empty batch", x=self.data(0, 3))


class MeanVarianceNormalization(Family):
    ops = ("MeanVarianceNormalization",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3, 2, 2), axes=[0, 2, 3])

    def features(self) -> Iterator[Feature]:
        yield feature("axes at their default", axes=None)
        for axes in ([1], [2, 3], [1, 2, 3], [0, 1, 2, 3]):
            yield setting(axes=axes)
        yield feature("rank 2", x=self.data(3, 5), axes=[1])
        yield setting(epsilon=0.5)


class Loss(Family):
    ops = ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")

    def weighted(self, weights: Array) -> Use:
        return {self.schema.inputs[2].name: Constant(weights)}

    def everyday(self) -> Use:
        return use(x=self.data(4, 3), x2=integers(2, 0, 1, 2), reduction="mean")

    def features(self) -> Iterator[Feature]:
        aspects = {
            "weights": self.weighted(floats(0.5, 2, 3)),
            "ignore_index": use(ignore_index=1),
            "weights and ignore_index": self.weighted(floats(0.5, 2, 3)) | use(ignore_index=0),
            "a negative ignore_index": use(ignore_index=-100, x2=integers(2, -100, 1, 2)),
            "spatial axes": use(x=self.data(2, 3, 2, 2), x2=self.whole(0, 3, 2, 2, 2)),
        }
        for reduction in ("mean", "sum", "none"):
            if reduction != "mean":
                yield setting(reduction=reduction)
            for words, changes in aspects.items():
                yield feature(f"reduction={reduction} with {words}", reduction=reduction, **changes)
        yield feature("int32 labels", x2=integers(2, 0, 1, 2, dtype=np.int32))
        if self.op == "SoftmaxCrossEntropyLoss":
            yield feature("the log_prob output", outputs=2)
            yield feature("large numbers", x=self.data(4, 3) * np.float32(128))


class Optimizer(Family):
    ops = ("Adagrad", "Adam", "Momentum")

    def everyday(self) -> Use:
        count = 4 if self.op == "Adam" else 3
        given = use(R=0.125, T=1, inputs=tuple(self.positive(3) for _ in range(count)), outputs=count - 1)
        momentum = use(alpha=0.875, beta=1, mode="standard") if self.op == "Momentum" else {}
        return given | use(norm_coefficient=0.125) | momentum
