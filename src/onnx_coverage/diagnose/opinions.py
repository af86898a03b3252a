"""Weighs what several runtimes gave for one node, against the oracle and against each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields

from ..oracle.expected import NoOracleError
from ..report.model import Tolerance
from ..scenarios.execution import mismatch
from ..values.compare import compare_outputs
from ..values.types import map_arrays
from . import closeness, noise
from .closeness import Gap
from .evidence import EXPECTED, REFERENCE, Trial
from .kinds import SENSITIVE
from .sample import Origin, Pin, Sample
from .step import Step
from .step_oracle import StepOracle
from .trace import Visit


class Opinion(NamedTuple):
    family: str  # runtimes of one family are not independent of each other
    outputs: object


def judge(step: Step, got: object, oracle: StepOracle | None = None) -> Trial:
    """Against `step.expected`. Given an oracle, it asks whether rounding explains a larger gap than is usual."""
    assert step.expected is not None
    names, level = step.output_names, step.level
    if step.tolerance or not isinstance(got, list | tuple) or len(got) != len(names):
        difference = compare_outputs(names, step.expected, got, step.tolerance or Tolerance(), step.form_only)
        against = EXPECTED if step.tolerance else REFERENCE
        return (
            Trial("differs", mismatch(difference), None, against)
            if difference.kind
            else Trial("right", against=against)
        )
    errors = []
    for index, (name, want, have) in enumerate(zip(names, step.expected, got, strict=True)):
        if name in step.form_only:
            difference = closeness.form_difference(name, want, have)
            if difference.kind and not _is_size_drawn(step, difference.kind):
                return Trial("differs", mismatch(difference))
            errors.append(0.0)
            continue
        gap = closeness.gap(want, have, step.least_size)
        if not gap.is_within(level) and not (oracle and _is_rounding(step, index, gap, oracle)):
            return Trial("differs", mismatch(closeness.explain(name, want, have, level)), gap.share)
        errors.append(gap.error)
    return Trial("right", errors=tuple(errors))


def _is_size_drawn(step: Step, kind: str) -> bool:
    """A draw inside a subgraph may decide how large its results are."""
    return kind in ("shape", "length") and step.node.op_type in ("If", "Loop", "Scan")


def _is_rounding(step: Step, index: int, gap: Gap, oracle: StepOracle) -> bool:
    """Whether the last bits of the node's inputs move that output as far."""
    if step.node.op_type not in SENSITIVE or gap.kind:
        return False
    assert step.expected is not None
    spreads = []
    for number in range(noise.PASSES):
        try:
            shaken = oracle.outputs(noise.Noise(number).shaken_inputs(step))
        except NoOracleError:
            return False
        spreads.append(closeness.gap(step.expected[index], shaken[index]))
        if not spreads[-1].kind and noise.explains([spread for spread in spreads if not spread.kind], gap):
            return True
    return False


def weigh(sample: Sample, visit: Visit, opinions: Mapping[str, Opinion], everyone: list[str]) -> dict[str, Trial]:
    """A trial for each runtime that ran the node. Where the oracle abstains, this pins the result to go on from."""
    step = visit.step
    usable = {
        label: replace(step, expected=map_arrays(np.asarray, outputs))
        for label, (_, outputs) in opinions.items()
        if isinstance(outputs, list | tuple) and len(outputs) == len(step.output_names)
    }
    # For each runtime, those that give what it gives, itself included.
    alike = {
        label: [other for other in usable if other == label or judge(own, opinions[other].outputs).outcome == "right"]
        for label, own in usable.items()
    }

    def independent(label: str) -> tuple[str, ...]:
        return tuple(other for other in alike.get(label, ()) if opinions[other].family != opinions[label].family)

    if step.expected is not None:
        return {
            label: replace_fields(judge(step, outputs, sample.oracle), shared_with=independent(label))
            for label, (_, outputs) in opinions.items()
        }
    trials = dict.fromkeys(opinions, Trial("unchecked"))
    if not usable:
        return trials
    leader = max(usable, key=lambda label: len({opinions[other].family for other in alike[label]}))
    outputs = usable[leader].expected or []
    # What one runtime makes of inputs that the oracle refuses may be anything, and need not be the same twice.
    trusting = alike[leader] if independent(leader) or not visit.traced.is_rejected else []
    origin = Origin(closeness.level_of(outputs), foreign_to=frozenset(everyone) - set(trusting))
    sample.pins[visit.traced.key] = Pin(outputs, origin, noise.glimpse(step))
    for label in usable:
        others = [other for other in (leader, *usable) if other not in alike[label]]
        if peers := independent(label):
            trials[label] = Trial("right", against=peers[0])
        elif others and not visit.is_open and not visit.traced.is_rejected:
            trials[label] = replace_fields(judge(usable[others[0]], opinions[label].outputs), against=others[0])
    return trials
