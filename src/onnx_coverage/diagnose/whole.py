"""Compares a run of the whole model with the values that its nodes gave, one by one, on the reference."""

import numpy as np

from ..graphs.walk import all_nodes, upstream
from ..oracle.randomness import random_outputs
from ..report.model import Tolerance
from ..values.compare import Difference, combine, compare_outputs
from ..values.types import Value, arrays_in, element_name, is_float
from . import closeness
from .scope import Scope

MARGIN = 10.0  # how far past the expected rounding a whole model may drift
_COARSE = 1e-3  # a level of noise above this is wide enough as it is
_COARSE_FLIPS = 0.05
_CANCELLED = 1e-6


def compare(scope: Scope, got: object, baseline: object, slack: float) -> Difference:
    """`baseline`, if any, is an unoptimized run whose nodes are all right alone, so its drift is rounding.

    `slack` multiplies the allowance for float. Raises `KeyError` if the outputs are not known.
    """
    case = scope.subject.case
    names, expected = case.output_names, [scope.value(name) for name in case.output_names]
    if not isinstance(got, list | tuple) or len(got) != len(expected):
        return compare_outputs(names, expected, got, Tolerance())
    random = random_outputs(case.model, scope.given)
    plain = baseline if isinstance(baseline, list) else expected
    guessed = {name for name in names if scope.of_producer(name, "guessed")}
    if guessed.issuperset(names):
        raise KeyError(names)
    return combine(
        [
            _compare_output(scope, name, want, have, rounded, slack, random)
            for name, want, have, rounded in zip(names, expected, got, plain, strict=True)
            if name not in guessed
        ]
    )


def _compare_output(
    scope: Scope, name: str, want: Value, have: Value, rounded: Value, slack: float, random: set[str]
) -> Difference:
    nodes = upstream(scope.graph.node, [name])
    described = (scope.of_producer(next(filter(None, node.output)), "node") for node in nodes)
    elements = {element for node in described if node for element in node.types}
    elements |= {element_name(array.dtype) for array in arrays_in(want)}
    quantized = any(node.op_type in closeness.QUANTIZERS for node in all_nodes(nodes))
    level, size = closeness.noise(elements, quantized), closeness.magnitude(want)
    drift = compare_outputs([name], [want], [rounded], Tolerance()).error or 0.0
    most = closeness.MOST_NOISE * size
    if MARGIN * drift > most:  # an output that cancels to nearly nothing keeps the rounding of its terms
        steps = filter(None, map(scope.step, nodes))
        most = max([most, *(_CANCELLED * closeness.magnitude(step.inputs) for step in steps)])
    allowed = max(level * (1 if level > _COARSE else slack) * size, min(MARGIN * drift, most))
    difference = closeness.compare_within([name], [want], [have], [allowed], random, int(quantized))
    is_choice = isinstance(want, np.ndarray) and not is_float(element_name(want.dtype)) and any(map(is_float, elements))
    if is_choice and difference.kind == "values":
        # An index or a label that comes from floats flips where they nearly tie.
        usual = max(1.0, _COARSE_FLIPS * want.size) if level > _COARSE else MARGIN * level * want.size
        seen = np.count_nonzero(want != rounded) if np.shape(rounded) == want.shape else 0
        if np.count_nonzero(want != have) <= usual + 2 * seen:
            return Difference(0.0)
    return difference
