"""What changed between two reports."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from .model import CaseReport, Report, Result
from .summary import status_of


class Change(NamedTuple):
    case: CaseReport
    label: str
    old: Result | None
    new: Result | None

    def __str__(self) -> str:
        if lost := _opsets_lost(self.old, self.new):
            return f"{self.case.name} [{self.label}]: no longer passes at opsets {lost}"
        if gained := _opsets_lost(self.new, self.old):
            return f"{self.case.name} [{self.label}]: now passes at opsets {gained}"
        reason = f" ({self.new.reason})" if self.new and not self.new.passed else ""
        return f"{self.case.name} [{self.label}]: {status_of(self.old)} -> {status_of(self.new)}{reason}"


def _opsets_lost(old: Result | None, new: Result | None) -> str:
    """For a matrix case that kept its status: the later opsets at which it passed, and now does not."""
    if old is None or new is None or old.status != new.status or old.spans == new.spans:
        return ""
    passed = {opset for span in old.spans if span.status == "pass" for opset in range(span.first, span.last + 1)}
    failing = {opset for span in new.spans if span.status != "pass" for opset in range(span.first, span.last + 1)}
    return ", ".join(map(str, sorted(passed & failing)))


class Section(NamedTuple):
    heading: str
    lines: list[str]
    is_regression: bool = False


@dataclass
class Diff:
    regressions: list[Change] = field(default_factory=list)
    fixes: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)  # from one failure to another
    new: list[CaseReport] = field(default_factory=list)
    vanished_passing: list[CaseReport] = field(default_factory=list)
    vanished_failing: list[CaseReport] = field(default_factory=list)
    vanished_columns: list[str] = field(default_factory=list)
    new_columns: list[str] = field(default_factory=list)

    @property
    def regressed(self) -> bool:
        return any(section.is_regression for section in self.sections())

    def sections(self) -> list[Section]:
        """The sections that have any lines."""
        sections = [
            Section("Regressions", list(map(str, self.regressions)), is_regression=True),
            Section("Vanished columns (regressions)", self.vanished_columns, is_regression=True),
            Section("Vanished cases that passed (regressions)", _names(self.vanished_passing), is_regression=True),
            Section("Fixes", list(map(str, self.fixes))),
            Section("Failing in another way", list(map(str, self.changed))),
            Section("New columns", self.new_columns),
            Section("New cases", _names(self.new)),
            Section("Vanished cases that failed", _names(self.vanished_failing)),
        ]
        return [section for section in sections if section.lines]

    def add(self, change: Change) -> None:
        if change.old is None:
            return
        if status_of(change.old) == status_of(change.new):
            if _opsets_lost(change.old, change.new):
                self.regressions.append(change)
            elif _opsets_lost(change.new, change.old):
                self.fixes.append(change)
        elif change.old.passed:
            self.regressions.append(change)
        elif change.new and change.new.passed:
            self.fixes.append(change)
        else:
            self.changed.append(change)


def _names(cases: list[CaseReport]) -> list[str]:
    return [case.name for case in cases]


def diff(old: Report, new: Report, elsewhere: Collection[tuple[str, str]] = ()) -> Diff:
    """`elsewhere` holds the ids of cases that other shards run; they have not vanished."""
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
    for case in old.cases:
        if case.id in after:
            now = after[case.id]
            for label in shared:
                found.add(Change(now, label, case.results.get(label), now.results.get(label)))
        elif case.id in elsewhere:
            continue
        elif any(result.passed for result in case.results.values()):
            found.vanished_passing.append(case)
        else:
            found.vanished_failing.append(case)
    return found
