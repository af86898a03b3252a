"""Finds the seed, and the change of types, that give a trustworthy case for a cell."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import onnx

from ...graphs.schemas import Version
from ...graphs.walk import allowed_types
from ...report.model import Tolerance
from ...values.types import REALS, arrays_in, dtype_of, element_name, is_integer
from ..case import Case, DataSet
from .retype import Changes, retype
from .seed import Seed
from .seeds import Seeds
from .versions import UnmovableError, move, vetoed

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
    "OneHot": "T1 T2",
    "Pow": "T T1",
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

    def __init__(self, version: Version, seeds: Seeds) -> None:
        self._version, self._seeds = version, seeds
        self._schema, self._allowed = version.schema, allowed_types(version.schema)
        self._settable = frozenset(self._schema.attributes)
        self._vetoed = cache(lambda seed: vetoed(seed, self._schema))
        self._moved: dict[Seed, Seed | None] = {}

    def case(self, name: str, parameter: str, element: str) -> Case:
        """The cell's case, or one whose `problem` says why there is none."""
        why = f"no {element} case was found whose result the specification settles"
        if (self._schema.name, parameter) not in _NO_INTEGER_MEANING or not is_integer(element):
            everyday = self._usable(self._seeds.everyday(self._version), parameter, element)
            everyday.sort(key=lambda seed: self._distance(seed, parameter, element))
            if case := self._first_case(everyday, name, parameter, element):
                return case
            others = self._usable(self._seeds.others, parameter, element)
            others.sort(key=lambda seed: self._rank(seed, parameter, element))
            if case := self._first_case(others[:_SEEDS_TRIED], name, parameter, element):
                return case
            if not everyday and not others:
                why = "no one-node case uses this type parameter at this version"
        opset = onnx.helper.make_opsetid(self._schema.domain, self._version.first)
        return Case(name, onnx.ModelProto(opset_import=[opset]), problem=why)

    def _bound(self, seed: Seed) -> dict[str, list[str]]:
        """The values of each type parameter at this version; none if the seed cannot be moved here."""
        if seed not in self._moved:
            try:
                self._moved[seed] = move(seed, self._version)
            except UnmovableError:
                self._moved[seed] = None
        moved = self._moved[seed]
        return moved.parameters if moved else {}

    def _usable(self, seeds: Sequence[Seed], parameter: str, element: str) -> list[Seed]:
        return [seed for seed in seeds if self._bound(seed).get(parameter) and element in (seed.only_in or [element])]

    def _first_case(self, seeds: Sequence[Seed], name: str, parameter: str, element: str) -> Case | None:
        """The first case that is not trivial or, failing that, the first of all."""
        fallback = None
        for seed in seeds:
            if self._vetoed(seed):
                continue
            for changes in self._changes(seed, parameter, element):
                variant = retype(seed, changes, self._settable)
                case = self._checked(name, variant) if variant else None
                if variant is None or case is None:
                    continue
                if not variant.is_trivial:
                    return case
                fallback = fallback or case
                if seed.is_trivial:  # the operator allows nothing better
                    return fallback
        return fallback

    def _distance(self, seed: Seed, parameter: str, element: str) -> tuple[bool, ...]:
        """How far a seed is from the type; lower is closer."""
        current = seed.elements[self._bound(seed)[parameter][0]]
        return (
            "string" in seed.elements.values() and element != "string",
            (current == "string") != (element == "string"),
            (is_integer(current), current == "bool") != (is_integer(element), element == "bool"),
        )

    def _rank(self, seed: Seed, parameter: str, element: str) -> tuple[object, ...]:
        """For cases that were not written as seeds. Lower is better: plain, telling, and close to the type."""
        names = self._bound(seed)[parameter]
        others = [other for name, other in seed.elements.items() if name not in names]
        return (
            any(name in seed.types for name in names),
            seed.is_edge_case,
            seed.is_trivial,
            max(((*_ORDINARY, other).index(other) for other in others), default=0),
            seed.has_negative_index,
            self._distance(seed, parameter, element),
            seed.elements[names[0]] not in (element, *_ORDINARY),
            seed.complexity,
            seed.name,
        )

    def _changes(self, seed: Seed, parameter: str, element: str) -> Iterator[Changes]:
        """Ways to put the parameter at the type: alone; then with every value that had the same type."""
        bound = self._bound(seed)
        present = {name for names in bound.values() for name in names}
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
                wanted |= {other: wanted[name] for other in names if other not in present}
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
            moved = move(variant, self._version)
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
