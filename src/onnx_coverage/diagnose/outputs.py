"""Holds the outputs of a whole run against the expected ones, and against the trace."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from ..cases.case import DataSet
from ..oracle.randomness import random_outputs
from ..report.model import Result, Tolerance
from ..scenarios.execution import judge, mismatch
from ..values.compare import Difference, compare_outputs
from ..values.types import Value, element_name, value_text
from . import closeness, noise
from .closeness import Gap
from .evidence import Errors, Whole
from .origins import is_finite
from .sample import Output, Sample
from .trace import Trace

MOST_DRIFT = 0.1  # outputs that rounding moves further than this share of their size tell nothing
_STEPPED = 0.1  # the share of a quantized output that may be one step off
_DRAWS = 32
_NOT_COMPARED = "some outputs could not be compared"


def against_case(sample: Sample, got: object) -> Whole | None:
    """The verdict of the expected outputs, where they settle it without a trace."""
    names = sample.output_names
    if not isinstance(got, list | tuple) or len(got) != len(names):
        return Whole(mismatch(compare_outputs(names, names, got, Tolerance())))
    if sample.expected.keys() != set(names) or random_outputs(sample.case.model, sample.inputs):
        return None
    gaps = [closeness.gap(sample.expected[name], value) for name, value in zip(names, got, strict=True)]
    share = _largest_share(gaps)
    if sample.tolerance is None:
        if not all(gap.is_within(closeness.FLOAT_LEVEL) for gap in gaps):  # the trace tells what more is rounding
            return None
        return Whole(
            Result("pass", _largest_error(sample.expected, dict(zip(names, got, strict=True)))),
            share,
            meets_expected=True,
        )
    difference = judge(sample.case, DataSet(sample.inputs, [sample.expected[n] for n in names]), got, sample.tolerance)
    if difference.kind:
        return Whole(mismatch(difference), share)
    return Whole(Result("pass", difference.error), share, meets_expected=True)


def _largest_error(expected: Mapping[str, Value], got: Mapping[str, Value]) -> float | None:
    return compare_outputs(list(expected), list(expected.values()), [got[n] for n in expected], Tolerance()).error


class Comparison:
    """One runtime's outputs on a traced sample."""

    def __init__(self, sample: Sample, runtime: str, errors: Errors) -> None:
        self._sample, self._runtime, self._errors = sample, runtime, errors

    def whole(self, got: list[Value]) -> Whole:
        sample, outputs = self._sample, dict(zip(self._sample.output_names, got, strict=False))
        settled = against_case(sample, got)
        if settled and (settled.result.passed or len(outputs) != len(sample.output_names)):
            return settled
        random = {name for name, output in sample.outputs.items() if output.origin.is_random}
        for name in random:
            if (difference := self._random_difference(name, outputs[name])).kind:
                return Whole(mismatch(difference))
        outputs = {name: value for name, value in outputs.items() if name not in random}
        given = {name: value for name, value in sample.expected.items() if name in outputs}
        if not given:
            return self._against(self._traced(outputs), outputs)
        whole = settled or self._against(self._traced(outputs) | given, outputs)
        if whole.result.passed:
            return replace_fields(whole, meets_expected=not whole.amplifies)
        is_oracle_independent = not sample.is_one_node_case and not sample.pins
        if is_oracle_independent and self._against(self._traced(outputs), outputs).is_confirmed:
            remark = (
                "The reference gives what the runtime gives, so suspect the export, the tolerance or what was expected."
            )
            return replace_fields(whole, meets_reference=True, remark=remark)
        return whole

    def _traced(self, names: Mapping[str, Value]) -> dict[str, Value]:
        """The trace's values for those of the outputs that this runtime has reason to give."""
        return {
            name: value
            for name, (value, origin, *_) in self._sample.outputs.items()
            if name in names and not origin.is_guessed and self._runtime not in origin.foreign_to
        }

    def _against(self, wanted: Mapping[str, Value], got: Mapping[str, Value]) -> Whole:
        gaps, spreads = [], []
        for name, want in wanted.items():
            output = self._sample.outputs[name]
            gaps.append(gap := closeness.gap(want, got[name], output.least_size))
            if gap.is_within(output.origin.level) or (not gap.kind and _few_steps_off(want, got[name], output.grid)):
                continue
            spread = self._spread_that_explains(name, gap)
            if spread is None and output.origin.overflow and is_finite(got[name]):
                reason = f"{output.origin.overflow} overflows its 16-bit type, which a runtime may or may not avoid"
                return Whole(Result("pass", reason=reason), gap.share)
            if spread is None:
                return Whole(mismatch(closeness.explain(name, want, got[name], output.origin.level)), gap.share)
            spreads.append(spread)
        difference = _largest_share(gaps)
        return Whole(
            Result("pass", _largest_error(wanted, got), reason="" if len(wanted) == len(got) else _NOT_COMPARED),
            difference if gaps else None,
            _largest_share(spreads) if spreads else None,
            amplifies=difference is None or difference > MOST_DRIFT,
        )

    def _spread_that_explains(self, name: str, gap: Gap) -> Gap | None:
        """How far rounding moves an output, if that is far enough. It makes no more passes than it takes to tell."""
        passes = self._sample.spreads.setdefault(self._runtime, [])
        for number in range(noise.PASSES):
            if number == len(passes):
                shaken = Trace(self._sample, noise=noise.Noise(number, self._errors)).finish().outputs
                passes.append({key: _moved(output, shaken[key]) for key, output in self._sample.outputs.items()})
            spreads = [gaps[name] for gaps in passes[: number + 1]]
            if noise.explains(spreads, gap):
                return closeness.widest(spreads)
        return None

    def _random_difference(self, name: str, got: Value) -> Difference:
        """It is held to its type, to its shape unless the draw may decide that, and to being numbers."""
        expected, origin, *_ = self._sample.outputs[name]
        if not origin.is_size_random and (difference := closeness.form_difference(name, expected, got)).kind:
            return difference
        if isinstance(expected, np.ndarray):
            is_tensor = isinstance(got, np.ndarray | np.generic)
            if not is_tensor or (element_name(got.dtype), got.ndim) != (element_name(expected.dtype), expected.ndim):
                return Difference(None, "type", f"{name}: expected {value_text(expected)}, got {value_text(got)}")
        if is_finite(got) or not is_finite(expected):
            return Difference()
        borrowed = {key: pin for key, pin in self._sample.pins.items() if not pin.origin.is_random}
        draws = (Trace(replace(self._sample, pins=dict(borrowed), draw=draw)).finish() for draw in range(1, _DRAWS))
        if all(is_finite(trace.outputs[name].value) for trace in draws):
            return Difference(None, "values", f"{name}: it holds NaN or infinity, which none of {_DRAWS} draws gives")
        return Difference()


def _few_steps_off(expected: Value, got: Value, grid: float) -> bool:
    """The integer kernels that runtimes fuse around quantizers approximate, as with a table for Softmax."""
    if not grid:
        return False
    apart = np.abs(np.asarray(got, np.float64) - np.asarray(expected, np.float64))
    return bool(apart.max() <= 1.01 * grid and np.count_nonzero(apart > grid / 2) <= _STEPPED * apart.size)


def _moved(clean: Output, shaken: Output) -> Gap:
    if shaken.origin.is_guessed and not clean.origin.is_guessed:  # a size changed, and a later node refused it
        return Gap(np.inf, np.inf, "shape")
    return closeness.gap(clean.value, shaken.value, clean.least_size)


def _largest_share(gaps: list[Gap]) -> float | None:
    """None if any is no number."""
    return None if any(gap.kind for gap in gaps) else max((gap.share or 0.0 for gap in gaps), default=0.0)
