"""Pass rates over earlier runs, and the geometry of their chart."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..report.diff import Diff, diff
from ..report.model import Column, Report
from ..report.summary import Tally, headline_cases, tally

LEFT, RIGHT, TOP, BOTTOM = 50, 690, 12, 192


class Trend(NamedTuple):
    dates: list[str]
    series: list[tuple[Column, list[Tally | None]]]  # None where a run lacked the column
    changes: Diff  # since the last run

    @property
    def floor(self) -> int:
        """The percentage at the foot of the chart."""
        lowest = min((t.percent for _, tallies in self.series for t in tallies if t), default=0)
        return min(80, 20 * math.floor(lowest / 20))

    def x(self, run: int) -> float:
        return round(LEFT + 30 + (RIGHT - LEFT - 60) * run / (len(self.dates) - 1), 1)

    def y(self, percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (percent - self.floor) / (100 - self.floor), 1)


def trend(history: Sequence[Report], current: Report, hidden: Sequence[str]) -> Trend | None:
    """`hidden` are columns that this page leaves out; they have not vanished."""
    if not history:
        return None
    runs = [*history, current]
    series = [
        (column, [tally(headline_cases(run), column.label) if _has(run, column.label) else None for run in runs])
        for column in current.columns
    ]
    last = history[-1].only([column.label for column in history[-1].columns if column.label not in hidden])
    return Trend([run.date[:10] or "undated" for run in runs], series, diff(last, current))


def _has(report: Report, label: str) -> bool:
    return any(column.label == label for column in report.columns)
