"""The support table: what it opens with, and every other answer as data for support.js to look up."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..report import glance
from ..report.glance import Glance
from ..report.model import DEFAULT_DOMAIN, Column
from ..report.releases import Lineage, lineages, release_of
from ..report.support import OperatorId, Support
from ..report.type_names import ALIASES, type_order

_OLDEST_USUAL = 7  # runtimes refuse older opsets outright
_WORST_FIRST = {"no": 0, "unknown": 2, "yes": 3}


class SupportTable:
    def __init__(self, support: Support, runtimes: Sequence[Column]) -> None:
        self._support = support
        self.folded = lineages(runtimes)
        # An older release has a column too, which shows only when it is chosen.
        self.older = [Lineage((column,)) for lineage in self.folded for column in reversed(lineage.columns[:-1])]
        self.columns = [*self.folded, *self.older]
        self.operators = sorted(support.operators, key=lambda operator: (operator[0] != DEFAULT_DOMAIN, operator))
        self.domains = {domain: glance.opsets(support, domain) for domain in dict(self.operators)}
        self.opsets = self.domains.get(DEFAULT_DOMAIN, range(0))
        self.opset = glance.common_opset(self.opsets)
        self.types = sorted({case.cell.type for case in support.cells if case.cell}, key=type_order)
        self.type = self.types[0]

    @staticmethod
    def releases(lineage: Lineage) -> str:
        return " to ".join(dict.fromkeys(release_of(column) for column in (lineage.columns[0], lineage.newest)))

    def own_opset(self, domain: str) -> int | None:
        """Other domains count their opsets apart, and show their newest."""
        return None if domain == DEFAULT_DOMAIN else self.domains[domain][-1]

    def opening(self, operator: OperatorId, lineage: Lineage) -> Glance:
        return glance.glance(self._support, operator, lineage, self.own_opset(operator[0]) or self.opset, self.type)

    @cached_property
    def data(self) -> dict[str, Any]:
        """`answers[row][column]` holds groups of types, each with `[first opset, last opset, index of a phrase]`."""
        phrases = {glance.NO_CASE: 0}
        answers = [
            [
                [
                    [
                        list(map(self.types.index, types)),
                        [[a, b, phrases.setdefault(said, len(phrases))] for a, b, said in line],
                    ]
                    for types, line in glance.timelines(self._support, operator, lineage)
                ]
                for lineage in self.columns
            ]
            for operator in self.operators
        ]
        aliases = {alias: name for alias, name in ALIASES.items() if name in self.types}
        return {"types": self.types, "aliases": aliases, "phrases": list(map(_phrase, phrases)), "answers": answers}

    def failing_by_opset(self) -> dict[int, list[list[str]]]:
        """For each opset from the newest, and each column: the operators that do not work in float."""
        return {
            opset: [glance.failing(self._support, lineage.newest.label, opset) for lineage in self.columns]
            for opset in reversed(self.opsets)
            if opset >= _OLDEST_USUAL
        }


def _phrase(said: Glance) -> dict[str, Any]:
    order = 1 + 1 / (1 + said.limits) if said.limits else _WORST_FIRST[said.answer]
    return {"answer": said.answer, "words": said.words, "history": said.history, "reason": said.reason, "order": order}
