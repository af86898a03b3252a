"""Lays an operator's matrix cases out by version and type."""

from collections.abc import Sequence
from typing import NamedTuple

from ..report.data_parameters import answers_for_type
from ..report.model import CaseReport, Column
from ..report.summary import grouped, shown_status
from ..report.support import cell_stretches
from ..report.type_names import type_order
from .words import MARKS

Opsets = tuple[int, int]


class Parameter(NamedTuple):
    """A type parameter, through all its names."""

    names: str
    values: str  # the inputs and outputs that it types, in the newest version; an older report does not say
    rows: dict[str, dict[Opsets, CaseReport]]  # by type


class Grid(NamedTuple):
    versions: list[Opsets]
    parameters: list[Parameter]


def _opsets(case: CaseReport) -> Opsets:
    assert case.cell is not None
    return case.opset or case.cell.version, case.cell.until


def _identity(case: CaseReport) -> str:
    """What a parameter keeps when a version renames it."""
    assert case.cell is not None
    return case.cell.slot or ("" if answers_for_type(case) else case.cell.parameter)


def grid(cases: Sequence[CaseReport]) -> Grid:
    parameters = []
    for _, group in sorted(grouped(sorted(cases, key=_opsets), _identity).items()):
        cells = [case.cell for case in group if case.cell]
        by_type = grouped(group, lambda case: case.cell.type if case.cell else "")
        rows = {type_: {_opsets(case): case for case in by_type[type_]} for type_ in sorted(by_type, key=type_order)}
        parameters.append(Parameter("/".join(dict.fromkeys(cell.parameter for cell in cells)), cells[-1].values, rows))
    return Grid(sorted(set(map(_opsets, cases))), parameters)


def mark(case: CaseReport, column: Column) -> tuple[str, str]:
    """A cell's status and text. One that works at only some of its opsets names them."""
    stretches, status = cell_stretches(case, column), shown_status(case, column.label)
    working = [stretch.opsets for stretch in stretches if stretch.answer == "yes"]
    if working and len(stretches) > 1:
        return "pass", f"{MARKS['pass']}\N{NO-BREAK SPACE}{', '.join(working)}"
    return status, MARKS.get(status, "?")
