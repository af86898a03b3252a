"""Lays an operator's matrix cases out by version and type."""

from collections.abc import Sequence
from typing import NamedTuple

from ..report.model import CaseReport, Column
from ..report.summary import shown_status
from ..report.support import cell_stretches
from ..report.type_names import type_order
from .words import MARKS

Opsets = tuple[int, int]


class Grid(NamedTuple):
    versions: list[Opsets]
    rows: dict[tuple[str, str], dict[Opsets, CaseReport]]  # by type parameter and type


def grid(cases: Sequence[CaseReport]) -> Grid:
    rows: dict[tuple[str, str], dict[Opsets, CaseReport]] = {}
    for case in cases:
        assert case.cell is not None
        opsets = case.opset or case.cell.version, case.cell.until
        rows.setdefault((case.cell.parameter, case.cell.type), {})[opsets] = case
    versions = sorted({opsets for row in rows.values() for opsets in row})
    return Grid(versions, {key: rows[key] for key in sorted(rows, key=lambda key: (key[0], type_order(key[1])))})


def mark(case: CaseReport, column: Column) -> tuple[str, str]:
    """A cell's status and text. One that works at only some of its opsets names them."""
    stretches, status = cell_stretches(case, column), shown_status(case, column.label)
    working = [stretch.opsets for stretch in stretches if stretch.answer == "yes"]
    if working and len(stretches) > 1:
        return "pass", f"{MARKS['pass']}\N{NO-BREAK SPACE}{', '.join(working)}"
    return status, MARKS.get(status, "?")
