"""Operators that pick and place values."""

import math

import numpy as np

from ...values.types import Array, Value
from .node import Kernel, Node


def _blank(x: Array) -> Array:
    return np.array("" if x.dtype.kind in "OU" else 0).astype(x.dtype)


def slice_(node: Node, x: Array, *inputs: Array | None) -> Array:
    stated = [node.get(name) for name in ("starts", "ends", "axes")]
    given = [None if value is None else value.tolist() for value in inputs] or stated
    starts, ends, axes, steps = (*given, None, None)[:4]
    assert starts is not None and ends is not None
    ranges = [slice(None)] * x.ndim
    for start, end, axis, step in zip(
        starts, ends, axes or range(len(starts)), steps or [1] * len(starts), strict=True
    ):
        # Python clamps as the specification does, but for a backward slice that starts before the first element.
        ranges[axis] = slice(max(start, -x.shape[axis]), end, step)
    return x[tuple(ranges)]


def pad(
    node: Node, x: Array, pads: Array | None = None, value: Array | None = None, axes: Array | None = None
) -> Array:
    listed = node.get("pads", node.get("paddings")) if pads is None else pads
    amounts = np.zeros((x.ndim, 2), int)
    amounts[slice(None) if axes is None else axes] = np.reshape(listed, (2, -1)).T
    added = np.maximum(amounts, 0)
    kept = tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in amounts)
    if node["mode"] != "constant":  # it removes first, and mirrors or repeats what is left
        return np.pad(x[kept], added, node["mode"])
    fill = node.get("value", _blank(x)) if value is None else value.reshape(())
    y = np.full(added.sum(1) + x.shape, fill, x.dtype)
    y[tuple(map(slice, added[:, 0], added[:, 0] + x.shape))] = x
    return y[kept]


def squeeze(node: Node, x: Array, axes: Array | None = None) -> Array:
    listed = node.get("axes") if axes is None else axes.reshape(-1).tolist()
    return x.squeeze() if listed is None else x.squeeze(tuple(listed))


def unsqueeze(node: Node, x: Array, axes: Array | None = None) -> Array:
    return np.expand_dims(x, node["axes"] if axes is None else axes.reshape(-1).tolist())


def flatten(node: Node, x: Array) -> Array:
    return x.reshape(math.prod(x.shape[: node["axis"]]), math.prod(x.shape[node["axis"] :]))


def non_zero(node: Node, x: Array) -> Array:
    """A scalar gives no row, unlike in numpy."""
    return np.argwhere(x != _blank(x)).T.astype(np.int64)


def trilu(node: Node, x: Array, k: Array | None = None) -> Array:
    rows, columns = np.indices(x.shape[-2:])
    diagonal = 0 if k is None else k.item()
    return np.where(columns - rows >= diagonal if node["upper"] else columns - rows <= diagonal, x, _blank(x))


def _places(node: Node, indices: Array) -> tuple[Array, ...]:
    places: list[Array] = list(np.indices(indices.shape))
    places[node["axis"]] = indices
    return tuple(places)


def gather_elements(node: Node, x: Array, indices: Array) -> Array:
    return np.asarray(x[_places(node, indices)])


def scatter_elements(node: Node, x: Array, indices: Array, updates: Array) -> Array:
    return _scatter(node, x, _places(node, indices), indices, updates)


def scatter_nd(node: Node, x: Array, indices: Array, updates: Array) -> Array:
    return _scatter(node, x, tuple(np.moveaxis(indices, -1, 0)), indices, updates)


def _scatter(node: Node, x: Array, places: tuple[Array, ...], indices: Array, updates: Array) -> Array:
    y, reduction = x.copy(), node.get("reduction", "none")
    if reduction == "none":
        y[places] = updates
    elif reduction == "mean":
        [y] = node.run_onnx(x, indices, updates)
    else:
        {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}[reduction].at(y, places, updates)
    return y


def one_hot(node: Node, indices: Array, depth: Array, values: Array) -> Array:
    classes, chosen = int(depth.item()), indices.astype(np.int64)
    if node.version >= 11:
        chosen = np.where(chosen < 0, chosen + classes, chosen)
    is_on = np.moveaxis(chosen[..., None] == np.arange(classes), -1, node["axis"])
    return np.asarray(values[is_on.astype(int)])


def sequence_insert(node: Node, sequence: list[Array], tensor: Array, position: Array | None = None) -> list[Array]:
    index = len(sequence) if position is None else position.item()
    return [*sequence[:index], tensor, *sequence[index:]]


def optional(node: Node, value: Value = None) -> Value:
    return value


KERNELS: dict[str, Kernel] = {
    "Flatten": flatten,
    "GatherElements": gather_elements,
    "NonZero": non_zero,
    "OneHot": one_hot,
    "Optional": optional,
    "Pad": pad,
    "Scatter": scatter_elements,
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
    "SequenceInsert": sequence_insert,
    "Slice": slice_,
    "Squeeze": squeeze,
    "Trilu": trilu,
    "Unsqueeze": unsqueeze,
}
