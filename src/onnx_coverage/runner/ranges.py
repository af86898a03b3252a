"""Finds the opsets for which each matrix case's verdict holds.

A version is selected by a range of opsets, and a runtime may stop part of the way. So each case runs at both ends of
its range, and on both sides of the runtime's ceiling. Where neighbours differ, halving finds the edge between them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ..report.model import DEFAULT_DOMAIN, Column, Result, Span
from ..report.support import word_for
from .calls import Died, call
from .grading import Grader, Planned, Question
from .selection import Selected
from .workers import Workers, tasks

_Verdicts = dict[int, Result]  # by opset


def with_limits(workers: Workers, planned: Planned, column: Column) -> Column:
    """The column, with the newest opset and IR version that its runtime takes."""
    key = f"limits {workers.fingerprints.foundation} {planned.key}"
    limits = workers.cache.get(key, tuple[int | None, int | None])
    if limits is None:
        setup = call(tasks.start, (planned.scenario,))
        answer = planned.pool.call(call(tasks.find_limits, planned.scenario), workers.internal_timeout, setup)
        if isinstance(answer, Died):
            return column
        limits = answer
        if planned.key:
            workers.cache.put({key: limits})
    return replace(column, ceiling=limits[0], ir_version=limits[1])


def add_spans(grader: Grader, cells: Sequence[Selected], planned: Planned, column: Column) -> None:
    known: list[_Verdicts] = []
    wanted: list[tuple[int, int]] = []  # the index of a cell, and an opset
    for index, (_, case, _) in enumerate(cells):
        assert case.cell is not None and case.opset is not None
        known.append({case.opset: case.results[column.label]})
        opsets = {case.cell.until}
        if column.ceiling and case.domain == DEFAULT_DOMAIN:
            opsets |= {column.ceiling - 1, column.ceiling}
        wanted += [(index, opset) for opset in sorted(opsets) if case.opset < opset <= case.cell.until]
    while wanted:
        results = grader.answer([Question(cells[index], planned, opset) for index, opset in wanted])
        for (index, opset), result in zip(wanted, results, strict=True):
            known[index][opset] = result
        asked = dict.fromkeys(index for index, _ in wanted)
        wanted = [(index, opset) for index in asked for opset in _midpoints(known[index])]
    for (_, case, _), verdicts in zip(cells, known, strict=True):
        own = case.results[column.label]
        case.results[column.label] = replace(own, spans=_spans(verdicts, own))


def _midpoints(verdicts: _Verdicts) -> Iterator[int]:
    for low, high in pairwise(sorted(verdicts)):
        if high - low > 1 and word_for(verdicts[low].status) != word_for(verdicts[high].status):
            yield (low + high) // 2


def _spans(verdicts: _Verdicts, own: Result) -> tuple[Span, ...]:
    spans: list[Span] = []
    for opset, result in sorted(verdicts.items()):
        if spans and word_for(spans[-1].status) == word_for(result.status):
            spans[-1] = replace(spans[-1], last=opset)
        else:
            spans.append(Span(opset, opset, result.status, "" if result is own or result.passed else result.reason))
    return tuple(spans)
