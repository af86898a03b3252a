"""Finds the seed, and the change of types, that give a trustworthy case for a cell."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import onnx
from onnx.defs import OpSchema

from ...graphs.walk import allowed_types
from ...report.model import Tolerance
from ...values.types import REALS, arrays_in, dtype_of, element_name, is_integer
from ..case import Case, DataSet
from .retype import Changes, retype
from .seed import Seed
from .versions import UnmovableError, move, opset_for, vetoed

_SEEDS_TRIED = 8
# What the other parameters are held at while one varies, so that they are not what a runtime refuses.
_ORDINARY = ("float", "int64", "uint8", "bool", "int32", "string")
# Parameters that models give one type, though the schema lets them differ. Runtimes have kernels only so.
_TOGETHER = {
    "Adagrad": "T1 T3",
    "Adam": "T1 T3",
    "Attention": "T1 T2 U",
    "BatchNormalization": "T T1 T2 U",
    "Dropout": "T T1",
    "GridSample": "T1 T2",
    "LinearAttention": "T S",
    "Momentum": "T1 T3",
    "QLinearConv": "T1 T2 T3",
    "QLinearMatMul": "T1 T2 T3",
    "RMSNormalization": "T V",
}
# The schema allows integers here, but the specification describes only booleans and floats.
_NO_INTEGER_MEANING = {("Attention", "U")}
_RTOL = {"bfloat16": 4e-2, "float16": 5e-3}
_BITCAST_PARTNERS = (
    "float",
    "int32",
    "double",
    "int64",
    "int16",
    "float16",
    "uint8",
    "int8",
    "uint4",
    "int4",
    "uint2",
    "int2",
)


class Derivation:
    """Derives the cases of one schema version."""

    def __init__(self, schema: OpSchema, seeds: Sequence[Seed]) -> None:
        self._schema, self._allowed = schema, allowed_types(schema)
        self._settable = frozenset(schema.attributes)
        self._vetoed = cache(lambda seed: vetoed(seed, schema))
        self._moved = {}
        for seed in seeds:
            with contextlib.suppress(UnmovableError):
                self._moved[seed] = move(seed, schema)

    def case(self, name: str, parameter: str, element: str) -> Case:
        """The cell's case, or one whose `problem` says why there is none."""
        seeds = [seed for seed, moved in self._moved.items() if moved.parameters.get(parameter)]
        seeds.sort(key=lambda seed: self._rank(seed, parameter, element))
        why = f"no {element} case was found whose result the specification settles"
        if not seeds:
            why = f"no one-node case {'uses this type parameter' if self._moved else 'means the same at this version'}"
        if (self._schema.name, parameter) in _NO_INTEGER_MEANING and is_integer(element):
            seeds = []
        fallback = None
        for seed in seeds[:_SEEDS_TRIED]:
            if self._vetoed(seed):
                continue
            for changes in self._changes(seed, parameter, element):
                variant = retype(seed, changes, self._settable)
                if variant is None:
                    continue
                case = self._checked(name, variant)
                if case is None:
                    why = f"onnx's checker refuses every {element} case that was derived"
                elif not variant.is_trivial:
                    return case
                elif seed.is_trivial:  # the operator allows nothing better
                    return fallback or case
                else:
                    fallback = fallback or case
        schema = self._schema
        opset = onnx.helper.make_opsetid(schema.domain, opset_for(schema.domain, schema.name, schema.since_version))
        return fallback or Case(name, onnx.ModelProto(opset_import=[opset]), problem=why)

    def _rank(self, seed: Seed, parameter: str, element: str) -> tuple[object, ...]:
        """Lower is better: plain, telling, and close to the type."""
        names = self._moved[seed].parameters[parameter]
        current = seed.elements[names[0]]
        others = [other for name, other in seed.elements.items() if name not in names]
        has_text = "string" in seed.elements.values()
        return (
            has_text and element != "string",
            not seed.name.startswith("seed_"),
            seed.is_edge_case,
            seed.is_trivial,
            element == "string" and current != "string",
            max(((*_ORDINARY, other).index(other) for other in others), default=0),
            seed.has_negative_index,
            (is_integer(current), current == "bool") != (is_integer(element), element == "bool"),
            current not in (element, *_ORDINARY),
            seed.complexity,
            seed.name,
        )

    def _changes(self, seed: Seed, parameter: str, element: str) -> Iterator[Changes]:
        """Ways to put the parameter at the type: alone; then with every value that had the same type."""
        bound = self._moved[seed].parameters
        if any(name in seed.types for name in bound[parameter]):
            return  # the cell is about a tensor, and here the parameter is a sequence or an optional
        wanted: dict[str, str] = {}
        together = _TOGETHER.get(self._schema.name, "").split()
        for other, names in bound.items():
            allowed = self._allowed.get(other, [])
            if other == parameter or (parameter in together and other in together and element in allowed):
                wanted |= dict.fromkeys(names, element)
            elif allowed and names[0] not in seed.types and seed.elements[names[0]] not in allowed:
                wanted |= dict.fromkeys(names, next((t for t in _ORDINARY if t in allowed), allowed[0]))
        was = seed.elements[bound[parameter][0]]
        wanted |= {name: element for name in seed.inputs if name.startswith("@") and seed.elements[name] == was}
        for names in seed.parameters.values():  # inputs that became attributes keep in step
            for name in sorted(wanted.keys() & names):
                wanted |= {other: wanted[name] for other in names if other not in self._moved[seed].elements}
        fixed = {name for other, names in bound.items() if other.startswith("tensor(") for name in names}
        alike = {name: element for name, current in seed.elements.items() if current == was and name not in fixed}
        options = [wanted, alike | wanted]
        if self._schema.name == "BitCast":  # its two types must be equally wide, and should differ
            partners = (other for other in _BITCAST_PARTNERS if other != element and _bits(other) == _bits(element))
            options = [dict.fromkeys(seed.elements, next(partners, element)) | wanted]
        yield from dict.fromkeys(
            tuple(sorted((name, new) for name, new in option.items() if new != seed.elements[name]))
            for option in options
        )

    def _checked(self, name: str, variant: Seed) -> Case | None:
        try:
            moved = move(variant, self._schema)
            model = moved.model(name)
            onnx.checker.check_model(model, full_check=True)
        except (UnmovableError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            return None
        data = DataSet(moved.feeds, list(moved.outputs.values()))
        return Case(name, model, [data], _tolerance(variant), oracle=variant.oracle)


def _bits(element: str) -> int:
    packed = re.fullmatch(r"(?:u?int|float)([246])(?:e\dm\d)?", element)
    return int(packed[1]) if packed else 8 * dtype_of(element).itemsize


def _tolerance(seed: Seed) -> Tolerance:
    """Wide enough for the coarsest float involved; a runtime may compute double in float."""
    rtol = max(seed.tolerance.rtol, *(_RTOL.get(element, 0.0) for element in seed.elements.values()))
    sizes = [np.abs(a.astype(np.float64)) for a in arrays_in(seed.outputs) if element_name(a.dtype) in REALS]
    scale = max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0.0)
    # Sums cancel, so an element's error follows the largest elements rather than its own size.
    share = rtol / 4 if rtol in _RTOL.values() else 1e-5
    return Tolerance(rtol, float(f"{max(share * scale, 1e-7):.1e}"))
