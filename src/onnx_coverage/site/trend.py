"""Pass rates over earlier runs, and the geometry of their chart."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..report.diff import Diff, diff
from ..report.model import Column, Report
from .history import History, Point

LEFT, RIGHT, TOP, BOTTOM = 50, 690, 12, 192


class Trend(NamedTuple):
    dates: list[str]
    series: list[tuple[Column, list[Point | None]]]  # None where a run lacked the column
    changes: Diff  # since the last run

    @property
    def floor(self) -> int:
        """The percentage at the foot of the chart."""
        lowest = min((p.tally.percent for _, points in self.series for p in points if p), default=0)
        return min(80, 20 * math.floor(lowest / 20))

    def x(self, run: int) -> float:
        return round(LEFT + 30 + (RIGHT - LEFT - 60) * run / (len(self.dates) - 1), 1)

    def y(self, percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (percent - self.floor) / (100 - self.floor), 1)


def trend(history: History, current: Report, hidden: Sequence[str]) -> Trend | None:
    """`hidden` are columns that this page leaves out; they have not vanished."""
    if history.previous is None:
        return None
    series = [(column, [run.points.get(column.label) for run in history.runs]) for column in current.columns]
    last = history.previous.only([column.label for column in history.previous.columns if column.label not in hidden])
    suites = {case.suite for case in last.cases}
    now = replace(current, cases=[case for case in current.cases if case.suite in suites])
    return Trend([run.date for run in history.runs], series, diff(last, now))
