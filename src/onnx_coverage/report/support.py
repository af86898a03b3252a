"""Reads the matrix suite's results as an operator's opsets and types."""

from collections.abc import Sequence
from typing import NamedTuple

from .model import DEFAULT_DOMAIN, CaseReport, Report
from .summary import grouped, shown_status

_TYPE_ORDER = (
    *("float", "float16", "bfloat16", "double", "int8", "int16", "int32", "int64"),
    *("uint8", "uint16", "uint32", "uint64", "bool", "string"),
)


class Span(NamedTuple):
    """One schema version on one runtime: from the opset it was measured at, to the last that selects it."""

    first: int
    last: int
    statuses: dict[str, dict[str, str]]  # by type parameter, then by type

    @property
    def working(self) -> dict[str, list[str]]:
        passing = {name: [t for t, s in types.items() if s == "pass"] for name, types in self.statuses.items()}
        return {name: types for name, types in sorted(passing.items()) if types}


def opset_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}\N{EN DASH}{last}"


class Support:
    def __init__(self, report: Report) -> None:
        self.cells = [case for case in report.cases if case.cell]
        self.operators = dict(sorted(grouped(self.cells, lambda case: (case.domain, case.op)).items()))
        self._ceilings = {column.label: column.ceiling for column in report.runtimes}

    def ceiling(self, domain: str, label: str) -> int | None:
        """The lowest opset that the runtime refuses as too new."""
        return self._ceilings.get(label) if domain == DEFAULT_DOMAIN else None

    def spans(self, domain: str, op: str, label: str) -> list[Span]:
        ceiling = self.ceiling(domain, label)
        spans = []
        for (first, last), cases in versions_of(self.operators.get((domain, op), [])).items():
            statuses: dict[str, dict[str, str]] = {}
            for case in cases:
                assert case.cell is not None
                statuses.setdefault(case.cell.parameter, {})[case.cell.type] = shown_status(case, label)
            # A runtime that refuses the newest opsets refuses them for old operators too.
            if ceiling and first < ceiling <= last:
                refused = {name: dict.fromkeys(types, "unsupported") for name, types in statuses.items()}
                spans += [Span(first, ceiling - 1, statuses), Span(ceiling, last, refused)]
            else:
                spans.append(Span(first, last, statuses))
        return spans

    def working(self, domain: str, op: str, label: str) -> list[tuple[str, dict[str, list[str]]]]:
        """Opset ranges with the types that pass in them. Neighbours with the same types are joined."""
        joined: list[Span] = []
        for span in self.spans(domain, op, label):
            if joined and joined[-1].last + 1 == span.first and joined[-1].working == span.working:
                joined[-1] = joined[-1]._replace(last=span.last)
            elif span.working:
                joined.append(span)
        return [(opset_range(span.first, span.last), span.working) for span in joined]

    def older_opsets(self, case: CaseReport, label: str) -> str:
        """For a case whose opset is refused: the opsets at which its operator passes."""
        ceiling = self.ceiling(case.domain, label)
        if not ceiling or (case.opset or 0) < ceiling:
            return ""
        ranges: list[list[int]] = []
        for span in self.spans(case.domain, case.op, label):
            if span.working and ranges and ranges[-1][1] + 1 == span.first:
                ranges[-1][1] = span.last
            elif span.working:
                ranges.append([span.first, span.last])
        return ", ".join(opset_range(first, last) for first, last in ranges)


def versions_of(cases: Sequence[CaseReport]) -> dict[tuple[int, int], list[CaseReport]]:
    """An operator's matrix cases by their range of opsets, oldest first."""
    versions: dict[tuple[int, int], list[CaseReport]] = {}
    for cell, case in sorted(((c.cell, c) for c in cases if c.cell), key=lambda item: type_order(item[0].type)):
        versions.setdefault((case.opset or cell.version, cell.until), []).append(case)
    return dict(sorted(versions.items()))


def grid(cases: Sequence[CaseReport]) -> dict[tuple[str, str], dict[tuple[int, int], CaseReport]]:
    """An operator's matrix cases by (type parameter, type), then by range of opsets."""
    rows: dict[tuple[str, str], dict[tuple[int, int], CaseReport]] = {}
    for opsets, group in versions_of(cases).items():
        for case in group:
            assert case.cell is not None
            rows.setdefault((case.cell.parameter, case.cell.type), {})[opsets] = case
    return {key: rows[key] for key in sorted(rows, key=lambda key: (key[0], type_order(key[1])))}


def type_order(name: str) -> tuple[int, str]:
    """The common types first."""
    return (*_TYPE_ORDER, name).index(name), name
