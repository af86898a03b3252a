"""Gives a seed other element types, with expected values that can be trusted."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from onnx import helper, numpy_helper

from ...graphs.walk import copy_of, subgraphs
from ...oracle.expected import TYPE_DRIVEN, NoOracleError, evaluate
from ...oracle.randomness import RANDOM_OPS
from ...values.compare import compare_outputs
from ...values.types import (
    ELEMENT_NAMES,
    ELEMENT_TYPES,
    HALVES,
    Value,
    arrays_in,
    dtype_of,
    is_integer,
    leaf_type,
    map_arrays,
)
from .data import UnfitError, convert, draw, relabel, settle
from .seed import ORACLE, Seed, is_finite

_ATTEMPTS = 14
# The attributes that choose an output's type.
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
_CASTS = ("Cast", "CastLike")
# Their result depends on the width of an integer even when the inputs' values stay the same.
_WIDTH_DRIVEN = ("BitCast", "BitShift", "BitwiseNot", "Pack", "Unpack", "DequantizePacked")

Changes = tuple[tuple[str, str], ...]  # (value, its new element type)


@lru_cache(maxsize=1024)
def retype(seed: Seed, changes: Changes, settable: frozenset[str]) -> Seed | None:
    """The least trivial variant found, or None. Only attributes in `settable` may be added."""
    if not changes:
        return seed
    best = None
    with np.errstate(all="ignore"):
        for inputs, outputs, oracle in _candidates(seed, dict(changes), settable):
            variant = replace(_rebuilt(seed, dict(changes), inputs, settable), outputs=outputs, oracle=oracle)
            if variant.is_constant and not (seed.is_constant or seed.node.op_type in (*_WIDTH_DRIVEN, *RANDOM_OPS)):
                continue
            if seed.is_trivial or not variant.is_trivial:
                return variant
            best = best or variant  # as Abs must be on unsigned integers
    return best


def _candidates(
    seed: Seed, changes: dict[str, str], settable: frozenset[str]
) -> Iterator[tuple[dict[str, Value], dict[str, Value], str]]:
    """Inputs and outputs in the new types, the most trustworthy first."""
    op, elements = seed.node.op_type, seed.elements | changes
    changed = [name for name in seed.inputs if name in changes]
    allows, before = seed.allows, {seed.elements[name] for name in changes}

    def converted(values: Mapping[str, Value], rounding: bool = False) -> dict[str, Value]:
        return {k: map_arrays(lambda a, k=k: convert(a, elements[k], rounding=rounding), v) for k, v in values.items()}

    if op in RANDOM_OPS:  # only the outputs' types and shapes count
        zeros = {name: np.zeros(value.shape, dtype_of(elements[name])) for name, value in seed.outputs.items()}
        yield next(_inputs(seed, changed, elements, True)), zeros, seed.oracle
        return
    # The same numbers give the same result, unless that result was rounded or the numbers were truth values.
    involved = {*before, *changes.values()}
    if (
        op not in _WIDTH_DRIVEN
        and before.isdisjoint(HALVES)
        and involved.isdisjoint(("bool", "complex64", "complex128"))
    ):
        with contextlib.suppress(UnfitError):
            inputs = converted(seed.inputs)
            finish = convert if op in TYPE_DRIVEN else settle
            outputs = {k: map_arrays(lambda a, k=k: finish(a, elements[k]), v) for k, v in seed.outputs.items()}
            yield inputs, outputs, seed.oracle
    # A parameter that may be a string is only moved around, so any relabelling carries over to the outputs.
    only_moves = any("string" in allows.get(name, ()) for name in changes) and op not in (*_CASTS, "Unique")
    if only_moves and changes.keys() >= seed.outputs.keys() and "string" not in before:
        with contextlib.suppress(UnfitError):
            arrays = [a.reshape(-1).astype(np.float64) for a in arrays_in([seed.inputs[name] for name in changed])]
            known = np.unique(np.concatenate([[], *arrays]))
            values = seed.inputs | seed.outputs
            values |= {k: map_arrays(lambda a, k=k: relabel(a, known, elements[k]), values[k]) for k in changes}
            yield {k: values[k] for k in seed.inputs}, {k: values[k] for k in seed.outputs}, seed.oracle
    if not _oracle_agrees(seed) or (op in _CASTS and "string" in elements.values()):
        return
    # Halves, and integers that could have been floats, are computed in a wider type and then narrowed.
    wide = {
        name: "double" if is_integer(element) else "float"
        for name, element in elements.items()
        if op not in TYPE_DRIVEN and (element in HALVES or (is_integer(element) and "float" in allows.get(name, ())))
    }
    computing = elements | wide
    for inputs in _inputs(seed, changed, elements, not any(map(seed.is_index, changed))):
        with contextlib.suppress(UnfitError):
            widened = {k: map_arrays(lambda a, k=k: convert(a, computing[k]), v) for k, v in inputs.items()}
            results = _evaluate(_rebuilt(seed, computing, widened, settable))
            outputs = {k: map_arrays(lambda a, k=k: settle(np.asarray(a), elements[k]), v) for k, v in results.items()}
            if seed.is_edge_case or all(is_finite(array) and array.size for array in arrays_in(outputs)):
                yield inputs, outputs, ORACLE


def _inputs(seed: Seed, changed: list[str], elements: Mapping[str, str], may_draw: bool) -> Iterator[dict[str, Value]]:
    """The seed's own inputs, rounded if need be; then fresh ones."""
    is_cast = seed.node.op_type in _CASTS
    if not is_cast and not any(elements[name].startswith("complex") for name in changed):
        with contextlib.suppress(UnfitError):
            yield seed.inputs | {
                k: map_arrays(lambda a, k=k: convert(a, elements[k], rounding=True), seed.inputs[k]) for k in changed
            }
    random = np.random.default_rng(0)
    # A cast is tested on values that both of its types hold.
    drawn, also = ([seed.node.input[0], *changed], [elements[seed.node.output[0]]]) if is_cast else (changed, [])
    zero_points = {name for name, f in zip(seed.node.input, seed.schema.inputs, strict=False) if "zero_point" in f.name}

    def fresh(name: str, attempt: int) -> Value:
        """Zero points keep their values, and so do other constants where the type holds them."""
        value = seed.inputs[name]
        if name in zero_points:
            return convert(value, elements[name])
        if name in seed.constants:
            with contextlib.suppress(UnfitError):
                return convert(value, elements[name])
        return map_arrays(lambda array: draw(array, (elements[name], *also), attempt, random), value)

    if may_draw and drawn:
        for attempt in range(_ATTEMPTS):
            with contextlib.suppress(UnfitError):
                yield seed.inputs | {name: fresh(name, attempt) for name in drawn}


def _rebuilt(seed: Seed, changes: Mapping[str, str], inputs: dict[str, Value], settable: frozenset[str]) -> Seed:
    """The seed with new inputs, and with the types in its attributes, subgraphs and declarations to match."""
    node = copy_of(seed.node)
    renamed = {seed.elements[name]: element for name, element in changes.items() if element != seed.elements[name]}
    for attribute in node.attribute:
        if f"@{attribute.name}" in inputs:
            attribute.t.CopyFrom(numpy_helper.from_array(inputs[f"@{attribute.name}"]))
    for graph in subgraphs(node):
        for value in (*graph.input, *graph.output, *graph.value_info):
            tensor = leaf_type(value.type).tensor_type
            if (element := ELEMENT_NAMES[tensor.elem_type]) in renamed:
                tensor.elem_type = ELEMENT_TYPES[renamed[element]]
    elements = seed.elements | dict(changes)
    chosen = {name: node.output[0] for name in _TYPE_ATTRIBUTES if name in settable and name in seed.schema.attributes}
    if node.op_type == "LayerNormalization" and len(node.output) > 1 and node.output[1] in changes:
        chosen["stash_type"] = node.output[1]
    for name, output in chosen.items():
        kept = [attribute for attribute in node.attribute if attribute.name != name]
        del node.attribute[:]
        node.attribute.extend([*kept, helper.make_attribute(name, ELEMENT_TYPES[elements[output]])])
    types = {name: copy_of(type_) for name, type_ in seed.types.items()}
    for name, type_ in types.items():
        leaf_type(type_).tensor_type.elem_type = ELEMENT_TYPES[elements[name]]
    return replace(seed, node=node, inputs=inputs, types=types)


def _evaluate(seed: Seed) -> dict[str, Value]:
    try:
        results = evaluate(seed.model(), map_arrays(np.array, seed.feeds))
    except NoOracleError as error:
        raise UnfitError from error
    return dict(zip(seed.outputs, results, strict=True))


@lru_cache(maxsize=256)
def _oracle_agrees(seed: Seed) -> bool:
    """The oracle is trusted with a seed only if it reproduces the seed's own outputs."""
    if seed.oracle == ORACLE:
        return True
    with contextlib.suppress(UnfitError):
        got = list(_evaluate(seed).values())
        return not compare_outputs(list(seed.outputs), list(seed.outputs.values()), got, seed.tolerance).kind
    return False
