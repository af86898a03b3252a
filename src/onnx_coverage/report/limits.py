"""The features that fail on a runtime although the operator's everyday use works there."""

from functools import cache
from typing import NamedTuple

from .model import CaseReport, Report, Status
from .summary import grouped

# The worst first. Other statuses say nothing against the runtime.
_OUTCOMES = {
    "mismatch": "wrong result",
    "crash": "crash",
    "timeout": "hang",
    "error": "error",
    "unsupported": "refused",
}


class Limit(NamedTuple):
    case: CaseReport
    status: Status

    @property
    def outcome(self) -> str:
        return f"{_OUTCOMES[self.status]}, at opset {self.case.opset} in {self.case.type}"

    @property
    def words(self) -> str:
        assert self.case.feature is not None
        return self.case.feature.words

    def __str__(self) -> str:
        return f"{self.words}: {self.outcome}"


class Limits:
    def __init__(self, report: Report) -> None:
        self.cases = [case for case in report.cases if case.feature]
        self.operators = grouped(self.cases, lambda case: (case.domain, case.op))
        self._by_name = {case.name: case for case in self.cases}
        self.by_opsets = cache(self._by_opsets)

    def _by_opsets(self, operator: tuple[str, str], label: str) -> dict[tuple[int, int], list[Limit]]:
        """For each range of opsets in which any feature could be judged, those that fail."""
        found: dict[tuple[int, int], list[Limit]] = {}
        for case in self.operators.get(operator, ()):
            assert case.feature is not None
            result = case.results.get(label)
            if (
                result
                and (result.passed or result.status in _OUTCOMES)
                and self._has_footing(case.feature.needs, label)
            ):
                limits = found.setdefault((case.feature.first, case.feature.until), [])
                if not result.passed:
                    limits.append(Limit(case, result.status))
        order = list(_OUTCOMES)
        return {opsets: sorted(found[opsets], key=lambda limit: order.index(limit.status)) for opsets in sorted(found)}

    def at(self, operator: tuple[str, str], label: str, opset: int) -> list[Limit] | None:
        ranges = self.by_opsets(operator, label).items()
        return next((limits for (first, last), limits in ranges if first <= opset <= last), None)

    def in_words(self, operator: tuple[str, str], label: str) -> list[Limit]:
        """Each limit once, from the newest opsets that have it, the worst first."""
        distinct: dict[tuple[str, Status], Limit] = {}
        for limits in self.by_opsets(operator, label).values():
            distinct |= {(limit.words, limit.status): limit for limit in limits}
        return sorted(distinct.values(), key=lambda limit: list(_OUTCOMES).index(limit.status))

    def _has_footing(self, needs: tuple[str, ...], label: str) -> bool:
        """The first everyday use, the operator's own, must pass. A pattern's others must pass if they were run."""
        results = [self._by_name[name].results.get(label) if name in self._by_name else None for name in needs]
        return bool(results and results[0]) and all(result.passed for result in results if result)
