"""Operators that read an image between its pixels."""

import itertools
import math
from typing import Any

import numpy as np

from ...values.types import Array
from .node import Kernel, Node, double

_OPSET_10 = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor", "exclude_outside": 0}


def _linear(distance: Array) -> Array:
    return np.asarray(np.maximum(0, 1 - np.abs(distance)))


def _cubic(distance: Array, a: float) -> Array:
    d = np.abs(distance)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, ((d - 5) * d + 8) * d * a - 4 * a
    return np.asarray(np.select([d <= 1, d < 2], [near, far], 0.0))


def upsample(node: Node, x: Array, scales: Array | None = None) -> Array:
    """Also Resize at opset 10, which leaves open what is nearest when it shrinks."""
    scales = np.asarray(node["scales"]) if scales is None else scales
    if node["mode"] == "nearest" and np.any(scales < 1):
        node.distrust()
    node.attributes |= _OPSET_10
    return _resize(node, x, None, scales, None)


def resize(node: Node, x: Array, *inputs: Array | None) -> Array:
    if node.version < 11:
        return upsample(node, x, inputs[0])
    given = [None if value is None or not value.size else value for value in (*inputs, None, None, None)]
    return _resize(node, x, *given[:3])


def _resize(node: Node, x: Array, roi: Array | None, scales: Array | None, sizes: Array | None) -> Array:
    axes = node.get("axes", range(x.ndim))
    lengths = np.take(x.shape, axes)
    if sizes is None:
        assert scales is not None
        scales = double(scales)
        # A float such as 0.7 is a little off, and its product must not fall short of a whole number for that.
        sizes = np.floor((lengths * scales).astype(np.float32)).astype(int)
    else:
        scales = sizes / lengths
        policy = node.get("keep_aspect_ratio_policy", "stretch")
        if policy != "stretch":
            scales = np.full(len(lengths), scales.min() if policy == "not_larger" else scales.max())
            sizes = np.floor(scales * lengths + 0.5).astype(int)
    crops = node["coordinate_transformation_mode"] == "tf_crop_and_resize"
    bounds = double(roi).reshape(2, -1).T if crops and roi is not None else np.tile([0.0, 1.0], (len(lengths), 1))
    is_nearest = node["mode"] == "nearest"
    y = x if is_nearest else double(x)
    outside = np.zeros([1] * x.ndim, bool)
    for axis, length, size, scale, (start, end) in zip(axes, lengths, sizes, scales, bounds, strict=True):
        if scale == 1 and (start, end) == (0, 1):
            continue
        places = _coordinates(node, length, size, scale, start, end)
        if is_nearest:
            y = y.take(np.clip(_nearest(node, places, scale), 0, length - 1), axis)
        else:
            y = np.moveaxis(np.tensordot(_weights(node, places, length, scale), y, (1, axis)), 0, axis)
        if crops:
            beyond = (places < 0) | (places > length - 1)
            outside = outside | np.moveaxis(beyond.reshape(-1, *[1] * (x.ndim - 1)), 0, axis)
    if outside.any():
        y = np.where(outside, np.array(node["extrapolation_value"]).astype(y.dtype), y)
    return y.astype(x.dtype) if is_nearest else node.narrowed(y, x)


def _coordinates(node: Node, length: int, size: int, scale: float, start: float, end: float) -> Array:
    """Where each output pixel lies in the input."""
    pixels, last = np.arange(size, dtype=np.float64), length - 1
    centres = (pixels + 0.5) / scale - 0.5
    match node["coordinate_transformation_mode"]:
        case "half_pixel":
            return centres
        case "half_pixel_symmetric":
            return centres + length / 2 * (1 - size / (scale * length))
        case "pytorch_half_pixel":
            return centres if size > 1 else np.zeros(size)
        case "tf_half_pixel_for_nn":
            return centres + 0.5
        case "asymmetric":
            return pixels / scale
        case "align_corners":
            if not math.isclose(scale * length, size, rel_tol=1e-6):  # the text divides by `size`; its cases do not
                node.distrust()
            return pixels * last / (scale * length - 1) if size > 1 else np.zeros(size)
        case "tf_crop_and_resize":
            return np.linspace(start * last, end * last, size) if size > 1 else np.full(size, (start + end) * last / 2)
        case other:
            raise ValueError(f"unknown coordinate_transformation_mode {other}")


def _nearest(node: Node, places: Array, scale: float) -> Array:
    def rounded(values: Array) -> Array:
        options = {
            "floor": np.floor(values),
            "ceil": np.ceil(values),
            "round_prefer_floor": np.ceil(values - 0.5),
            "round_prefer_ceil": np.floor(values + 0.5),
        }
        return np.asarray(options[node["nearest_mode"]], int)

    is_exact = scale * 1024 % 1 == 0
    if not is_exact and np.any(np.maximum(rounded(places - 1e-5), 0) != np.maximum(rounded(places + 1e-5), 0)):
        node.distrust()  # a tie, which the rounding of the scale decides
    return rounded(np.round(places, 9))


def _weights(node: Node, places: Array, length: int, scale: float) -> Array:
    """[output pixel, input pixel]."""
    stretch = min(scale, 1) if node.get("antialias") else 1
    margin = math.ceil(2 / stretch) + 2
    taps = np.arange(-margin, length + margin)
    distances = (taps - places[:, None]) * stretch
    weights = _cubic(distances, node["cubic_coeff_a"]) if node["mode"] == "cubic" else _linear(distances)
    inside = weights[:, margin:-margin].copy()
    if not node["exclude_outside"]:  # what lies outside has the value of the edge
        inside[:, 0] += weights[:, :margin].sum(1)
        inside[:, -1] += weights[:, -margin:].sum(1)
    totals = inside.sum(1, keepdims=True)
    return np.asarray(inside / np.where(totals, totals, 1))


def grid_sample(node: Node, x: Array, grid: Array) -> Array:
    image, mode = x.shape[2:], node["mode"].removeprefix("bi")
    coordinates = np.moveaxis(double(grid), -1, 0)[::-1]  # the grid lists the innermost axis first
    taps = [_taps(node, mode, places, length) for places, length in zip(coordinates, image, strict=True)]
    batch = np.arange(len(x)).reshape(-1, *[1] * len(image))
    channels_last = np.moveaxis(x, 1, -1)
    if mode == "nearest":
        indices, weights = zip(*(axis[0] for axis in taps), strict=True)
        y = channels_last[batch, *indices]
        y[math.prod(weights) == 0] = "" if x.dtype.kind in "OU" else 0
        return np.asarray(np.moveaxis(y, -1, 1))
    total = double(np.zeros((*grid.shape[:-1], x.shape[1]), x.dtype))
    for corner in itertools.product(*taps):
        indices, weights = zip(*corner, strict=True)
        total += double(channels_last[batch, *indices]) * np.asarray(math.prod(weights))[..., None]
    return node.narrowed(np.moveaxis(total, -1, 1), x)


def _taps(node: Node, mode: str, places: Array, length: int) -> list[tuple[Array, Array]]:
    """The pixels along one axis that each sample reads, with their weights."""
    places = (places + 1) / 2 * (length - 1) if node["align_corners"] else ((places + 1) * length - 1) / 2
    taps = []
    for offset in {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}[mode]:
        if mode == "nearest":
            pixels, weights = np.rint(places), np.ones(places.shape)
        else:
            pixels = np.floor(places) + offset
            weights = _linear(pixels - places) if mode == "linear" else _cubic(pixels - places, -0.75)
        if node["padding_mode"] == "zeros":
            weights = weights * ((pixels >= 0) & (pixels < length))
        elif node["padding_mode"] == "reflection":
            period = max(1, 2 * length - 2) if node["align_corners"] else 2 * length
            pixels = pixels % period
            mirrored = period - pixels if node["align_corners"] else period - 1 - pixels
            pixels = np.minimum(pixels, mirrored)
        taps.append((np.clip(pixels, 0, length - 1).astype(int), weights))
    return taps


def roi_align(node: Node, *inputs: Array) -> Any:
    """Before opset 16 there was no shift by half a pixel."""
    mode = node.get("coordinate_transformation_mode", "output_half_pixel")
    return node.run_onnx(*inputs, coordinate_transformation_mode=mode)


KERNELS: dict[str, Kernel] = {"GridSample": grid_sample, "Resize": resize, "RoiAlign": roi_align, "Upsample": upsample}
