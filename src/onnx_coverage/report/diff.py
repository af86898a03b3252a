"""What changed between two reports."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from .changes import compare
from .model import CaseReport, Report
from .summary import survived_crashes


class Line(NamedTuple):
    """What is said of a case, after its name; or of a column."""

    case: CaseReport | None
    words: str = ""

    def __str__(self) -> str:
        return self.case.name + self.words if self.case else self.words


class Section(NamedTuple):
    heading: str
    lines: list[Line]
    is_regression: bool = False


@dataclass
class Diff:
    regressions: list[Line] = field(default_factory=list)
    fixes: list[Line] = field(default_factory=list)
    changed: list[Line] = field(default_factory=list)  # from one failure to another
    new: list[CaseReport] = field(default_factory=list)
    vanished_passing: list[CaseReport] = field(default_factory=list)
    vanished_failing: list[CaseReport] = field(default_factory=list)
    vanished_columns: list[str] = field(default_factory=list)
    new_columns: list[str] = field(default_factory=list)
    unstable_columns: list[str] = field(default_factory=list)

    @property
    def regressed(self) -> bool:
        return any(section.is_regression for section in self.sections())

    def sections(self) -> list[Section]:
        """The sections that have any lines."""
        sections = [
            Section("Regressions", self.regressions, is_regression=True),
            Section(
                "New crashes that a retry survived (regressions)", _said(self.unstable_columns), is_regression=True
            ),
            Section("Vanished columns (regressions)", _said(self.vanished_columns), is_regression=True),
            Section("Vanished cases that passed (regressions)", _names(self.vanished_passing), is_regression=True),
            Section("Fixes", self.fixes),
            Section("Failing in another way", self.changed),
            Section("New columns", _said(self.new_columns)),
            Section("New cases", list(map(_with_statuses, self.new))),
            Section("Vanished cases that failed", _names(self.vanished_failing)),
        ]
        return [section for section in sections if section.lines]

    def add(self, before: CaseReport, now: CaseReport, label: str) -> None:
        kind, words = compare(before, now, label)
        if kind != "none":
            lines = {"regression": self.regressions, "fix": self.fixes, "other": self.changed}[kind]
            lines.append(Line(now, f" [{label}]: {words}"))


def _said(texts: list[str]) -> list[Line]:
    return [Line(None, text) for text in texts]


def _names(cases: list[CaseReport]) -> list[Line]:
    return _said([case.name for case in cases])


def _with_statuses(case: CaseReport) -> Line:
    return Line(case, ": " + ", ".join(f"{result.status} [{label}]" for label, result in case.results.items()))


def diff(old: Report, new: Report, elsewhere: Collection[tuple[str, str]] = ()) -> Diff:
    """`elsewhere` holds the ids of cases that were left to other shards, or not selected; they have not vanished."""
    before, after = ({case.id: case for case in report.cases} for report in (old, new))
    # A folder's case is renamed when it gains or loses a namesake.
    renamed = {case.folder: case for case in new.cases if case.folder and case.id not in before}
    after |= {case.id: renamed[case.folder] for case in old.cases if case.id not in after and case.folder in renamed}
    matched = {after[case.id].id for case in old.cases if case.id in after}
    old_labels, new_labels = ([column.label for column in report.columns] for report in (old, new))
    found = Diff(
        new=[case for case in new.cases if case.id not in matched],
        vanished_columns=[label for label in old_labels if label not in new_labels],
        new_columns=[label for label in new_labels if label not in old_labels],
    )
    shared = [label for label in old_labels if label in new_labels]
    # Which case meets such a crash depends on scheduling, and so does their number.
    stable = {column.label for column in old.columns if not column.survived_crashes}
    found.unstable_columns = survived_crashes(column for column in new.columns if column.label in stable)
    for case in old.cases:
        if case.id in after:
            now = after[case.id]
            for label in shared:
                found.add(case, now, label)
        elif case.id in elsewhere:
            continue
        elif any(result.passed for result in case.results.values()):
            found.vanished_passing.append(case)
        else:
            found.vanished_failing.append(case)
    return found
