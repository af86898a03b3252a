"""Operators that resample an image, or pick regions of one."""

from collections.abc import Iterator

import numpy as np

from .family import LONG, Family, Feature, feature, floats, integers, setting, use
from .use import Constant, Use

_MODES = ("nearest", "linear", "cubic")


class Upsample(Family):
    """Also Resize at opset 10."""

    ops = ("Upsample",)

    def everyday(self) -> Use:
        return use(x=self.data(1, 2, 3, 4), scales=[1.0, 1, 2, 2], mode="nearest")

    def features(self) -> Iterator[Feature]:
        """These versions do not say where a pixel lies, so only whole scales of the nearest pixel are settled."""
        yield feature("mode at its default", mode=None)
        yield feature("uneven scales", scales=[1.0, 1, 3, 1])
        yield feature("scaling the batch and the channels", scales=[2.0, 2, 1, 2])
        yield feature("rank 1", x=self.data(3), scales=[2.0])
        yield feature("rank 3", x=self.data(2, 2, 3), scales=[1.0, 1, 2])
        yield feature("rank 5", x=self.data(1, 2, 2, 2, 3), scales=[1.0, 1, 2, 3, 2])
        yield feature("mode=linear, from one pixel", mode="linear", x=self.data(1, 2, 1, 1))


class Resize(Upsample):
    ops = ("Resize",)
    changed_at = (19,)

    def everyday(self) -> Use:
        if self.version < 11:
            return super().everyday()
        modes = use(coordinate_transformation_mode="asymmetric", nearest_mode="floor", cubic_coeff_a=-0.75)
        return super().everyday() | modes | use(roi=Constant([], np.float32) if self.version < 13 else None)

    def other_uses(self) -> Iterator[Use]:
        yield use(roi=[0.0, 0, 0, 0, 1, 1, 1, 1])

    def sized(self, *sizes: int) -> Use:
        return use(sizes=list(sizes), scales=Constant([], np.float32) if self.version < 13 else None)

    def features(self) -> Iterator[Feature]:
        if self.version < 11:
            yield from super().features()
            return
        defaults = use(coordinate_transformation_mode=None, nearest_mode=None, cubic_coeff_a=None)
        yield feature(
            "every attribute at its default", mode=None, scales=[1.0, 1, 1.5, 1.5], x=self.data(1, 2, 4, 6), **defaults
        )
        for mode in _MODES:
            for found in (*self.coordinates(mode), *self.shapes(mode), *self.options(mode)):
                yield Feature(f"mode={mode} with {found.words}", defaults | use(mode=mode) | found.changes)
        for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"):
            for coordinates, scale in (("asymmetric", 4.0), ("half_pixel", 0.5), ("half_pixel", 4.0)):
                words = f"nearest_mode={rounding} with {coordinates} and a scale of {scale:g}"
                changes = use(nearest_mode=rounding, coordinate_transformation_mode=coordinates)
                yield feature(words, x=self.data(1, 1, 4, 6), scales=[1.0, 1, scale, scale], **changes)

            corners = use(
                nearest_mode=rounding, coordinate_transformation_mode="align_corners", x=self.data(1, 1, 4, 3)
            )
            yield Feature(f"nearest_mode={rounding} with align_corners", corners | self.sized(1, 1, 8, 12))

    def coordinates(self, mode: str) -> Iterator[Feature]:
        names = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
        if self.version == 11 and mode == "nearest":
            names.append("tf_half_pixel_for_nn")
        if self.version >= 19:
            names.append("half_pixel_symmetric")
        for name in names:
            chosen = use(coordinate_transformation_mode=name, x=self.data(1, 2, 4, 8))
            yield Feature(f"{name}, enlarging", chosen | use(scales=[1.0, 1, 2, 1.5]))
            yield Feature(f"{name}, shrinking", chosen | use(scales=[1.0, 1, 0.5, 0.75]))
            yield Feature(f"{name}, by sizes", chosen | self.sized(1, 2, 6, 6))
            if name != "align_corners":  # which would divide by zero, and is open for a fractional size
                yield Feature(f"{name}, to one pixel", chosen | self.sized(1, 2, 1, 1))
                yield Feature(f"{name}, to a fractional size", chosen | use(scales=[1.0, 1, 1.625, 0.6875]))
        crop = use(coordinate_transformation_mode="tf_crop_and_resize", x=self.data(1, 2, 4, 6))
        yield Feature("tf_crop_and_resize", crop | self.sized(1, 2, 3, 4) | use(roi=[0, 0, 0.1, 0.23, 1, 1, 0.8, 0.93]))
        yield Feature(
            "tf_crop_and_resize at the same size",
            crop | self.sized(1, 2, 4, 6) | use(roi=[0, 0, 0.1, 0.23, 1, 1, 0.8, 0.91]),
        )
        yield Feature(
            "tf_crop_and_resize to one pixel",
            crop | self.sized(1, 2, 1, 1) | use(roi=[0, 0, 0.1, 0.23, 1, 1, 0.8, 0.93]),
        )
        outside = use(roi=[0, 0, -0.3, 0.23, 1, 1, 0.8, 1.4], extrapolation_value=9)
        yield Feature("extrapolation_value", crop | self.sized(1, 2, 3, 4) | outside)

    def shapes(self, mode: str) -> Iterator[Feature]:
        yield feature("rank 1", x=self.data(4), scales=[2.0])
        yield feature("rank 2", x=self.data(3, 4), scales=[2.0, 2])
        yield feature("one spatial axis", x=self.data(2, 3, 4), scales=[1.0, 1, 2])
        yield feature("three spatial axes", x=self.data(1, 2, 2, 3, 4), scales=[1.0, 1, 2, 2, 0.5])
        yield feature("channels last", x=self.data(1, 3, 4, 2), scales=[1.0, 2, 2, 1])
        yield feature("scales that change the channels", x=self.data(1, 2, 3, 4), scales=[1.0, 2, 2, 2])
        yield feature("sizes that change the batch and the channels", x=self.data(2, 4, 2, 3), **self.sized(4, 2, 4, 6))
        yield feature("scales of 1", scales=[1.0, 1, 1, 1])
        yield feature("a batch of 2 and 16 channels", x=self.data(2, 16, 2, 3))
        yield feature("an input of one pixel", x=self.data(1, 2, 1, 1))
        yield feature("an empty batch", x=self.data(0, 2, 3, 4))
        yield feature(f"a width of {LONG}", x=self.data(1, 1, 2, LONG))

    def options(self, mode: str) -> Iterator[Feature]:
        image = use(x=self.data(1, 2, 4, 8))
        yield feature("axes", axes=[2, 3], scales=[2.0, 0.5], **image)
        yield feature("axes out of order", axes=[3, 2], scales=[2.0, 0.5], **image)
        yield feature("negative axes", axes=[-2, -1], **self.sized(8, 4), **image)
        for policy in ("not_larger", "not_smaller"):
            yield feature(
                f"keep_aspect_ratio_policy={policy}",
                keep_aspect_ratio_policy=policy,
                axes=[2, 3],
                **self.sized(8, 4),
                **image,
            )
        cropped = use(coordinate_transformation_mode="tf_crop_and_resize", roi=[0.23, 0.1, 0.93, 0.8], axes=[3, 2])
        yield Feature("tf_crop_and_resize and axes", image | cropped | self.sized(4, 3))
        yield Feature("sizes, on symbolic dimensions", image | self.sized(1, 2, 8, 4) | use(symbols="all"))
        shrunk = use(x=self.data(1, 2, 8, 12), scales=[1.0, 1, 0.5, 0.25])
        if mode != "nearest":
            yield feature("antialias=1", antialias=1, **shrunk)
            yield feature("antialias=1 and exclude_outside=1", antialias=1, exclude_outside=1, **shrunk)
            yield feature(
                "antialias=1, shrinking one axis and enlarging another", antialias=1, scales=[1.0, 1, 2, 0.5], **image
            )
            yield feature("antialias=1, enlarging, which it must not affect", antialias=1, **image)
            yield Feature("antialias=1, by sizes", shrunk | use(antialias=1) | self.sized(1, 2, 3, 5))
            for name in ("align_corners", "asymmetric", "pytorch_half_pixel"):
                yield feature(f"antialias=1 and {name}", antialias=1, coordinate_transformation_mode=name, **shrunk)
        if mode == "cubic":
            yield feature("exclude_outside=1, shrinking", exclude_outside=1, scales=[1.0, 1, 0.75, 0.75], **image)
            yield feature("antialias=1 and cubic_coeff_a=-0.5", antialias=1, cubic_coeff_a=-0.5, **shrunk)
            yield feature("cubic_coeff_a=-0.5", cubic_coeff_a=-0.5, **image)
            yield feature("exclude_outside=1", exclude_outside=1, **image)


class GridSample(Family):
    ops = ("GridSample",)

    def mode(self, name: str) -> str:
        return name if self.version >= 20 or name == "nearest" else f"bi{name}"

    def everyday(self) -> Use:
        modes = use(mode=self.mode("linear"), padding_mode="zeros", align_corners=0)
        return use(x=self.data(1, 2, 3, 4), grid=self.small(1, 2, 3, 2)) | modes

    def other_uses(self) -> Iterator[Use]:
        """Nothing has to be interpolated, so this serves for any type."""
        yield use(x=self.data(1, 2, 2, 2), grid=floats([[[0.5, 0.5], [-0.5, 0.5], [0.5, -0.5]]]), mode="nearest")

    def features(self) -> Iterator[Feature]:
        yield feature("every attribute at its default", mode=None, padding_mode=None, align_corners=None)
        for name in _MODES:
            mode = self.mode(name)
            for padding in ("zeros", "border", "reflection"):
                for corners in (0, 1):
                    grid = self.data(2, 3, 5, 2) * np.float32(0.43)
                    changes = use(mode=mode, padding_mode=padding, align_corners=corners, x=self.data(2, 2, 4, 5))
                    yield feature(
                        f"mode={mode} with padding_mode={padding} and align_corners={corners}", grid=grid, **changes
                    )
            far = self.data(1, 2, 3, 2) * np.float32(3.3)
            yield feature(f"mode={mode}, reflected many times", mode=mode, padding_mode="reflection", grid=far)
            yield feature(f"mode={mode} on one pixel", mode=mode, padding_mode="border", x=self.data(1, 2, 1, 1))
            if self.version >= 20:
                yield feature(
                    f"mode={mode} with one spatial axis", mode=mode, x=self.data(1, 2, 5), grid=self.small(1, 6, 1)
                )
                volume = use(x=self.data(1, 2, 3, 4, 3), grid=self.small(1, 2, 2, 3, 3))
                yield feature(f"mode={mode} with three spatial axes", mode=mode, **volume)
        if self.version >= 20:
            ties = floats([[[-0.75, -0.25], [-0.25, 0.25], [0.25, 0.75], [0.75, -0.75]]])
            yield feature(
                "mode=nearest at exact ties", mode="nearest", align_corners=1, x=self.data(1, 1, 5, 5), grid=ties
            )


class AffineGrid(Family):
    ops = ("AffineGrid",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 2, 3), size=[2, 1, 2, 4], align_corners=0)

    def features(self) -> Iterator[Feature]:
        yield setting(align_corners=1)
        yield feature("a height of 1", size=[2, 1, 1, 4])
        for corners in (0, 1):
            yield feature(
                f"three spatial axes with align_corners={corners}",
                x=self.data(2, 3, 4),
                size=[2, 1, 2, 3, 4],
                align_corners=corners,
            )


class RoiAlign(Family):
    ops = ("RoiAlign",)

    def everyday(self) -> Use:
        regions = use(rois=floats([1, 1, 5, 4], [0.5, 2, 6.5, 5]), batch_indices=integers(0, 1))
        options = use(mode="avg", output_height=2, output_width=2, sampling_ratio=2, spatial_scale=1)
        shift = use(coordinate_transformation_mode="half_pixel") if self.version >= 16 else {}
        return use(x=self.data(2, 2, 7, 8)) | regions | options | shift

    def features(self) -> Iterator[Feature]:
        """`mode=max` has none: its text interpolates and then takes the maximum, but its official case does not."""
        yield setting(coordinate_transformation_mode="output_half_pixel")
        yield setting(output_height=3, output_width=1)
        yield setting(sampling_ratio=0)
        yield setting(sampling_ratio=3)
        yield setting(spatial_scale=0.5)
        yield feature("regions out of the batch's order", batch_indices=integers(1, 0))
        yield feature("no region", rois=self.data(0, 4), batch_indices=integers())


class MaxRoiPool(Family):
    ops = ("MaxRoiPool",)

    def everyday(self) -> Use:
        return use(
            x=self.data(2, 2, 6, 6), rois=floats([0, 0, 0, 3, 3], [1, 2, 0, 5, 5]), pooled_shape=[2, 2], spatial_scale=1
        )

    def features(self) -> Iterator[Feature]:
        yield setting(pooled_shape=[1, 4])
        yield feature("spatial_scale=0.5", spatial_scale=0.5, rois=floats([0, 0, 0, 6, 6], [1, 4, 0, 10, 10]))
        yield feature("only negative numbers", x=-self.positive(2, 2, 6, 6))


class NonMaxSuppression(Family):
    ops = ("NonMaxSuppression",)
    changed_at = (11,)

    def everyday(self) -> Use:
        boxes = floats([[0, 0, 2, 2], [0, 0.25, 2, 2.25], [0, 5, 2, 7], [0, 6.5, 2, 8.5], [9, 9, 10, 10]])
        limits = use(max_output_boxes_per_class=[10], iou_threshold=[0.5], score_threshold=[0.2])
        return use(boxes=boxes, scores=floats([[0.8, 0.9, 0.7, 0.6, 0.1]])) | limits

    def features(self) -> Iterator[Feature]:
        boxes = self.everyday()["boxes"]
        centres = floats([[10, 10, 2, 2], [14, 10, 2, 2], [14.25, 10, 2, 2], [40, 40, 2, 2], [9, 9, 1, 1]])
        yield feature("center_point_box=1", center_point_box=1, boxes=centres)
        yield feature("flipped corners", boxes=boxes[..., [2, 1, 0, 3]])
        yield feature("negative coordinates", boxes=boxes - np.float32(20))
        yield feature("a limit of 2 boxes", max_output_boxes_per_class=[2])
        yield feature("a limit of 0 boxes", max_output_boxes_per_class=[0])
        yield feature("the largest limit", max_output_boxes_per_class=[np.iinfo(np.int64).max])
        yield feature(
            "no limit, which selects nothing", max_output_boxes_per_class=None, iou_threshold=None, score_threshold=None
        )
        yield feature("scalar limits", max_output_boxes_per_class=10, iou_threshold=0.5, score_threshold=0.2)
        yield feature("no score_threshold", score_threshold=None)
        yield feature(
            "no score_threshold, with negative scores", score_threshold=None, scores=-floats([[2, 1, 3, 4, 5]])
        )
        yield feature("no iou_threshold", iou_threshold=None)
        yield feature("every score under the threshold", score_threshold=[0.95])
        yield feature("two classes", scores=floats([[0.8, 0.9, 0.7, 0.6, 0.1], [0.5, 0.4, 0.1, 0.3, 0.25]]))
        batches = use(
            boxes=np.concatenate([boxes, boxes]),
            scores=floats([[0.8, 0.9, 0.7, 0.6, 0.1]], [[0.5, 0.4, 0.1, 0.3, 0.25]]),
        )
        yield Feature("a batch of 2", batches)
        yield feature("no box", boxes=self.data(1, 0, 4), scores=self.data(1, 1, 0))
        if self.version >= 11:
            halves = floats([[0, 0, 2, 2], [0, 0, 2, 1]])
            yield feature("an overlap equal to the threshold", boxes=halves, scores=floats([[0.9, 0.8]]))
