"""Chooses sizes for a model's symbolic axes: two sets, since exporters bake sizes in."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import onnx
from onnx import GraphProto, ModelProto, TensorShapeProto

from ..errors import UsageError, require_known
from ..graphs.skeleton import skeleton
from ..graphs.walk import copy_of, required_inputs
from ..values.types import kind_of, leaf_type

_LENGTHS = (8, 32, 64, 224)
_PAST = re.compile(r"past[^+]*", re.IGNORECASE)
_TOTAL = re.compile(r".*total.*|past.*\+.*|.*\+.*past.*", re.IGNORECASE)


class _Choice(NamedTuple):
    batch: int
    length: int
    past: int = 0


class Sized(NamedTuple):
    graph: GraphProto  # a skeleton whose inputs have their sizes, with those that inference finds for the rest
    words: str


def _open_axes(graph: GraphProto) -> Iterator[tuple[str, bool, TensorShapeProto.Dimension]]:
    """Each axis without a size: its symbol or place, whether it is a batch, and itself."""
    for value in required_inputs(graph):
        shape = leaf_type(value.type).tensor_type.shape.dim
        for axis, dim in enumerate(shape):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                yield dim.dim_param or f"{value.name}[{axis}]", axis == 0 and len(shape) > 1, dim


def has_past(graph: GraphProto) -> bool:
    """Whether it is a language model that takes the keys and values of earlier tokens."""
    return any(_PAST.fullmatch(dim.dim_param) for _, _, dim in _open_axes(graph))


def choose_sizes(model: ModelProto, dims: Mapping[str, int]) -> list[Sized]:
    for value in required_inputs(model.graph):
        leaf = leaf_type(value.type)
        if kind_of(leaf) == "tensor" and not leaf.tensor_type.HasField("shape"):
            raise UsageError(f"the model does not state the rank of its input {value.name!r}; give --inputs")
    symbols = [dim.dim_param for _, _, dim in _open_axes(model.graph) if dim.dim_param]
    require_known("dimension", dims, list(dict.fromkeys(symbols)))
    bare = skeleton(model)
    if has_past(model.graph):  # a prompt, and then one more token
        choices = [[_Choice(2, 8)], [_Choice(3, 1, past=5)]]
        sized = [_first_accepted(bare, dims, choice)[1] for choice in choices]
    else:
        first, found = _first_accepted(bare, dims, [_Choice(2, length) for length in _LENGTHS])
        second = [_Choice(3, first.length - 3), _Choice(3, 2 * first.length)]
        sized = [found, _first_accepted(bare, dims, second)[1]]
    return sized if sized[0].words != sized[1].words else sized[:1]


def _first_accepted(bare: ModelProto, dims: Mapping[str, int], choices: list[_Choice]) -> tuple[_Choice, Sized]:
    """The first choice that shape inference accepts or, failing that, the first."""
    for choice in choices:
        model, words = _with_sizes(bare, dims, choice)
        if graph := _inferred(model):
            return choice, Sized(graph, words)
    model, words = _with_sizes(bare, dims, choices[0])
    return choices[0], Sized(model.graph, words)


def _with_sizes(bare: ModelProto, dims: Mapping[str, int], choice: _Choice) -> tuple[ModelProto, str]:
    model, sizes = copy_of(bare), dict[str, int]()
    axes, takes_past = list(_open_axes(model.graph)), has_past(model.graph)
    for name, is_batch, dim in axes:
        if is_batch:
            usual = choice.batch
        else:
            usual = choice.past if takes_past and _PAST.fullmatch(dim.dim_param) else choice.length
        sizes.setdefault(name, dims.get(name, usual))
    if takes_past:
        past = next(size for name, size in sizes.items() if _PAST.fullmatch(name))
        new = (sizes[name] for name, is_batch, _ in axes if not is_batch and not re.search("past|total", name))
        total = past + next(new, choice.length)
        sizes |= {name: total for name in sizes if _TOTAL.fullmatch(name) and name not in dims}
    for name, _, dim in axes:
        dim.dim_value = sizes[name]
    return model, ", ".join(f"{name}={size}" for name, size in sizes.items())


def _inferred(model: ModelProto) -> GraphProto | None:
    try:
        graph = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True).graph
    except Exception:  # onnx raises several types
        return None
    dims = (dim for value in graph.value_info for dim in value.type.tensor_type.shape.dim)
    return None if any(dim.HasField("dim_value") and dim.dim_value <= 0 for dim in dims) else graph
