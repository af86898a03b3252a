"""The answers of `Support` as a page shows them: in a few words, and with a runtime's releases folded."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from ..text import count
from .data_parameters import answers_for_type
from .model import DEFAULT_DOMAIN
from .releases import Lineage, release_of
from .support import OperatorId, Support, Word
from .type_names import type_order

COMMON_OPSET = 17


class Glance(NamedTuple):
    """Of the newest release."""

    answer: Word
    limits: int = 0
    reason: str = ""
    history: str = ""  # how older releases differ

    @property
    def words(self) -> str:
        return f"yes, {count(self.limits, 'limit')}" if self.limits else self.answer


NO_CASE = Glance("unknown")
Timeline = tuple[tuple[int, int, Glance], ...]  # from one opset to another


def glance(support: Support, operator: OperatorId, lineage: Lineage, opset: int, type_: str) -> Glance:
    stretches = [support.at(operator, column.label, opset, type_) for column in lineage.columns]
    if stretches[-1] is None:
        return NO_CASE
    answers = [stretch.answer if stretch else "unknown" for stretch in stretches]
    limits = support.limits.at(operator, lineage.newest.label, opset) if answers[-1] == "yes" else None
    releases = list(map(release_of, lineage.columns))
    return Glance(answers[-1], len(limits or ()), stretches[-1].reason, _history(answers, releases))


def _history(answers: list[Word], releases: list[str]) -> str:
    """A "since" needs an older release that says no, and a yes from each that followed."""
    if answers[-1] != "yes":
        worked = [release for answer, release in zip(answers, releases, strict=True) if answer == "yes"]
        return f"yes in {worked[-1]}" if worked else ""
    if "no" not in answers:
        return ""
    last_other = max(index for index, answer in enumerate(answers) if answer != "yes")
    return f"since {releases[last_other + 1]}"


def timelines(support: Support, operator: OperatorId, lineage: Lineage) -> list[tuple[list[str], Timeline]]:
    """Every answer for an operator: groups of types, each with what it is at every opset that has a case."""
    tables = [support.table(operator, column.label) for column in lineage.columns]
    ranges = support.limits.by_opsets(operator, lineage.newest.label)
    alike = defaultdict(list)
    for type_ in tables[-1]:
        alike[tuple(tuple(table.get(type_, ())) for table in tables)].append(type_)
    found: dict[Timeline, list[str]] = defaultdict(list)
    for stretches, types in alike.items():
        spans = [*ranges, *((stretch.first, stretch.last) for each in stretches for stretch in each)]
        edges = sorted({edge for first, last in spans for edge in (first, last + 1)})
        timeline: list[tuple[int, int, Glance]] = []
        for first, end in pairwise(edges):
            said = glance(support, operator, lineage, first, types[0])
            if timeline and timeline[-1][1:] == (first - 1, said):
                timeline[-1] = (timeline[-1][0], end - 1, said)
            elif said is not NO_CASE:
                timeline.append((first, end - 1, said))
        found[tuple(timeline)] += types
    return [(sorted(types, key=type_order), timeline) for timeline, types in found.items()]


def opsets(support: Support, domain: str = DEFAULT_DOMAIN) -> range:
    """Those that the matrix has cases for."""
    cells = [case for case in support.cells if case.domain == domain and case.cell]
    first = min((case.opset or 1 for case in cells), default=1)
    return range(first, 1 + max((case.cell.until for case in cells if case.cell), default=0))


def common_opset(available: range) -> int:
    return min(max(COMMON_OPSET, available.start), available.stop - 1) if available else COMMON_OPSET


def usual_question(support: Support, operator: OperatorId) -> tuple[int, str]:
    """The opset and type to open with: float at a common opset, or the nearest that the operator has."""
    cells = [
        (case.opset or 1, case.cell)
        for case in support.operators.get(operator, ())
        if case.cell and answers_for_type(case)
    ]
    if not cells:
        return COMMON_OPSET, "float"
    type_ = min((cell.type for _, cell in cells), key=type_order)
    nearest = (min(max(COMMON_OPSET, first), cell.until) for first, cell in cells if cell.type == type_)
    return min(nearest, key=lambda opset: abs(opset - COMMON_OPSET)), type_


def failing(support: Support, label: str, opset: int, type_: str = "float") -> list[str]:
    """The operators of the default domain whose answer is no."""
    return [
        op
        for domain, op in support.operators
        if domain == DEFAULT_DOMAIN
        and (stretch := support.at((domain, op), label, opset, type_))
        and stretch.answer == "no"
    ]
