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
        reason = f" ({self.new.reason})" if self.new and not self.new.passed else ""
        return f"{self.case.name} [{self.label}]: {status_of(self.old)} -> {status_of(self.new)}{reason}"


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
        return bool(self.regressions or self.vanished_passing or self.vanished_columns)

    def sections(self) -> dict[str, list[str]]:
        """The lines under each heading that has any."""
        sections = {
            "Regressions": list(map(str, self.regressions)),
            "Vanished columns (regressions)": self.vanished_columns,
            "Vanished cases that passed (regressions)": [case.name for case in self.vanished_passing],
            "Fixes": list(map(str, self.fixes)),
            "Failing in another way": list(map(str, self.changed)),
            "New columns": self.new_columns,
            "New cases": [case.name for case in self.new],
            "Vanished cases that failed": [case.name for case in self.vanished_failing],
        }
        return {heading: lines for heading, lines in sections.items() if lines}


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
            for label in shared:
                change = Change(after[case.id], label, case.results.get(label), after[case.id].results.get(label))
                was, now = status_of(change.old), status_of(change.new)
                if was != now and change.old:
                    kind = found.regressions if was == "pass" else found.fixes if now == "pass" else found.changed
                    kind.append(change)
        elif case.id not in elsewhere:
            passed = any(result.passed for result in case.results.values())
            (found.vanished_passing if passed else found.vanished_failing).append(case)
    return found
