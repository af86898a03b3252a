"""Convolutions and pools."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...values.types import HALVES, Array, element_name
from ..attributes import window
from .node import Kernel, Node, double
from .quantized import centred, exact_type, requantized


class _Windows:
    """Where a node's windows lie on an image."""

    def __init__(self, node: Node, image: tuple[int, ...], kernel: tuple[int, ...]) -> None:
        geometry = window(node.op, node.attributes, image, kernel)
        self.rank, self.kernel = len(image), kernel
        self.strides, self.dilations = geometry["strides"], geometry["dilations"]
        self.before, self.after = geometry["pads"][: self.rank], geometry["pads"][self.rank :]
        self.spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, self.dilations, strict=True)]
        self.axes = tuple(range(-self.rank, 0))  # those of the kernel, in what `over` gives
        # With auto_pad the specification gives the same size in either mode.
        rounds_up = node.get("ceil_mode") and node.get("auto_pad") == "NOTSET"
        self.counts = []
        for size, span, stride, before, after in zip(
            image, self.spans, self.strides, self.before, self.after, strict=True
        ):
            steps = (size + before + after - span) / stride
            count = 1 + (math.ceil(steps) if rounds_up else math.floor(steps))
            if rounds_up and (count - 1) * stride >= size + before:  # the last window would start in the padding
                count -= 1
                if node.version < 22:
                    node.distrust()
            self.counts.append(count)

    def over(self, x: Array, padding: Any = 0, overhang: Any = None) -> Array:
        """[N, C, *windows, *kernel]. `overhang` fills what ceil_mode reaches past the padding."""
        unpadded = [(0, 0), (0, 0)]
        x = np.pad(x, [*unpadded, *zip(self.before, self.after, strict=True)], constant_values=padding)
        reach = [(count - 1) * stride + 1 for count, stride in zip(self.counts, self.strides, strict=True)]
        missing = [
            max(0, last + span - 1 - size) for last, span, size in zip(reach, self.spans, x.shape[2:], strict=True)
        ]
        if any(missing):
            fill = padding if overhang is None else overhang
            x = np.pad(x, [*unpadded, *((0, size) for size in missing)], constant_values=fill)
        view = sliding_window_view(x, self.spans, axis=self.axes)  # type: ignore[call-overload]
        starts = [slice(0, last, stride) for last, stride in zip(reach, self.strides, strict=True)]
        taps = [slice(None, None, dilation) for dilation in self.dilations]
        return np.asarray(view[:, :, *starts, *taps])


def _summable(array: Array) -> Array:
    return array.astype(np.float32) if element_name(array.dtype) in HALVES else array


def _by_channel(values: Array, like: Array) -> Array:
    return values.reshape(-1, *[1] * (like.ndim - 2))


def _convolve(node: Node, x: Array, w: Array) -> Array:
    windows, groups = _Windows(node, x.shape[2:], w.shape[2:]), node["group"]
    patches = np.moveaxis(windows.over(x), windows.axes, range(2, 2 + windows.rank))  # [N, C, *kernel, *windows]
    columns = patches.reshape(len(x), groups, math.prod(w.shape[1:]), math.prod(windows.counts))
    products = w.reshape(groups, len(w) // groups, -1) @ columns
    return np.asarray(products).reshape(len(x), len(w), *windows.counts)


def conv(node: Node, x: Array, w: Array, bias: Array | None = None) -> Array:
    y = _convolve(node, _summable(x), _summable(w))
    if bias is not None:
        y += _by_channel(_summable(bias), y)
    return y.astype(x.dtype, copy=False)


def conv_integer(node: Node, x: Array, w: Array, x_zero: Array | None = None, w_zero: Array | None = None) -> Array:
    weights = centred(w, None if w_zero is None else w_zero.reshape(-1, *[1] * (w.ndim - 1)))
    type_ = exact_type(np.abs(weights).reshape(len(w), -1).sum(1, np.float64))
    return _convolve(node, centred(x, x_zero).astype(type_, copy=False), weights.astype(type_, copy=False)).astype(
        np.int32
    )


def qlinear_conv(node: Node, *inputs: Array) -> Array:
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero = inputs[:8]
    sums = conv_integer(node, x, w, x_zero, w_zero)
    for bias in inputs[8:]:
        if bias is not None:
            sums += _by_channel(bias, sums)
    return requantized(sums * _by_channel(double(x_scale) * w_scale / y_scale, sums), y_zero)


def conv_transpose(node: Node, x: Array, w: Array, bias: Array | None = None) -> Array:
    image, kernel, groups = x.shape[2:], w.shape[2:], node["group"]
    geometry, rank = window(node.op, node.attributes, image, kernel), len(image)
    strides, dilations, extra = geometry["strides"], geometry["dilations"], geometry["output_padding"]
    before, after = geometry["pads"][:rank], geometry["pads"][rank:]
    is_automatic = node["auto_pad"] != "NOTSET" or node.get("output_shape")
    if is_automatic and before != after and node.version < 11:  # its text puts the odd pixel on both sides
        node.distrust()
    reach = np.multiply(strides, np.subtract(image, 1)) + 1
    full = reach + np.multiply(dilations, np.subtract(kernel, 1)) + extra
    sizes = full - before - after
    if node.get("output_shape"):
        sizes = np.array(node["output_shape"][-rank:])
    elif node["auto_pad"].startswith("SAME"):
        sizes = np.multiply(image, strides)
    channels = groups * w.shape[1]
    weights = _summable(w).reshape(groups, len(w) // groups, -1).transpose(0, 2, 1)
    products = weights @ _summable(x).reshape(len(x), groups, len(w) // groups, math.prod(image))
    products = products.reshape(len(x), channels, *kernel, *image)
    y = np.zeros((len(x), channels, *np.maximum(full, sizes + before)), products.dtype)
    for tap in np.ndindex(kernel):
        first = np.multiply(tap, dilations)
        y[:, :, *map(slice, first, first + reach, strides)] += products[:, :, *tap]
    y = y[:, :, *map(slice, before, sizes + before)]
    if bias is not None:
        y = y + _by_channel(_summable(bias), y)
    return y.astype(x.dtype)


def _pool_windows(node: Node, x: Array) -> _Windows:
    return _Windows(node, x.shape[2:], tuple(node["kernel_shape"]))


def average_pool(node: Node, x: Array) -> Array:
    windows = _pool_windows(node, x)
    counted = windows.over(np.ones((1, 1, *x.shape[2:])), node.get("count_include_pad", 0), overhang=0)
    return node.narrowed(windows.over(double(x)).sum(windows.axes) / counted.sum(windows.axes), x)


def lp_pool(node: Node, x: Array) -> Array:
    windows = _pool_windows(node, x)
    return node.narrowed(windows.over(np.abs(double(x)) ** node["p"]).sum(windows.axes) ** (1 / node["p"]), x)


def max_pool(node: Node, x: Array) -> tuple[Array, ...]:
    windows = _pool_windows(node, x)
    values = windows.over(double(x), -np.inf)
    y = values.max(windows.axes).astype(x.dtype)
    if len(node.outputs) == 1:
        return (y,)
    positions = np.arange(x.size).reshape(x.shape)
    if node.get("storage_order"):  # column major, within each image
        positions = positions.reshape(*x.shape[:2], *x.shape[:1:-1]).transpose(0, 1, *range(x.ndim - 1, 1, -1))
    flat = (*y.shape, math.prod(windows.kernel))
    chosen = values.reshape(flat).argmax(-1)[..., None]
    return y, np.take_along_axis(windows.over(positions, -1).reshape(flat), chosen, -1)[..., 0]


def global_pool(node: Node, x: Array) -> Array:
    axes = tuple(range(2, x.ndim))
    if node.op == "GlobalMaxPool":
        return np.asarray(x.max(axes, keepdims=True))
    if node.op == "GlobalAveragePool":
        return node.narrowed(double(x).mean(axes, keepdims=True), x)
    return node.narrowed((np.abs(double(x)) ** node["p"]).sum(axes, keepdims=True) ** (1 / node["p"]), x)


def max_roi_pool(node: Node, x: Array, rois: Array) -> Array:
    """Corners are pixels, and are part of the region. How others round, and uneven bins, are left open."""
    height, width = node["pooled_shape"]
    y = np.zeros((len(rois), x.shape[1], height, width), x.dtype)
    for index, roi in enumerate(double(rois)):
        corners = roi[1:] * node["spatial_scale"]
        left, top, right, bottom = np.rint(corners).astype(int)
        region = x[int(roi[0]), :, top : bottom + 1, left : right + 1]
        if np.any(corners % 1) or (bottom + 1 - top) % height or (right + 1 - left) % width:
            node.distrust()
        for row, band in enumerate(np.array_split(region, height, 1)):
            for column, part in enumerate(np.array_split(band, width, 2)):
                y[index, :, row, column] = part.max((1, 2))
    return y


KERNELS: dict[str, Kernel] = {
    "AveragePool": average_pool,
    "Conv": conv,
    "ConvInteger": conv_integer,
    "ConvTranspose": conv_transpose,
    "LpPool": lp_pool,
    "MaxPool": max_pool,
    "MaxRoiPool": max_roi_pool,
    "QLinearConv": qlinear_conv,
    **dict.fromkeys(("GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"), global_pool),
}
