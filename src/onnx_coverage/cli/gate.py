"""Decides whether a run passes: against a baseline, and against a rate."""

from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from ..errors import UsageError
from ..project import Project, find_project
from ..report import summary
from ..report.diff import Diff, diff
from ..report.model import FOLDERS, Report
from ..settings import Settings
from ..text import count
from . import terminal
from .parser import percent


def is_same(output: Path, source: Path) -> bool:
    return output.samefile(source) if output.exists() and source.exists() else output.resolve() == source.resolve()


def require_comparable(path: Path, report: Report, other: Report) -> None:
    """The cases that a shard lacks would go unguarded."""
    if report.shard and report.shard.count > 1 and report.shard != other.shard:
        raise UsageError(f"{path} is one shard of {report.shard.count}; merge the shards first")


def is_strict(options: Namespace, project: Project) -> bool:
    strict = project.options.get("strict", False) if options.strict is None else options.strict
    if not isinstance(strict, bool):
        raise UsageError(f"{project.file}: strict must be true or false, not {strict!r}")
    return strict


def fails(changes: Diff, strict: bool) -> bool:
    return changes.regressed or (strict and bool(changes.fixes))


class Gate:
    """It reads the baseline at once, so that a bad one is refused before the work."""

    def __init__(self, options: Namespace, settings: Settings) -> None:
        project = find_project(Path())
        self._settings, self._strict = settings, is_strict(options, project)
        self._bar: float | None = _kept_bar(project) if options.fail_under is None else options.fail_under
        self._path: Path | None = options.baseline or _kept_baseline(project, options.output)
        if options.strict and not self._path:
            raise UsageError("--strict needs a --baseline")
        self._baseline = Report.load(self._path) if self._path else None
        self.is_output = bool(self._path and options.output and is_same(options.output, self._path))
        self._unselected = self._left_out_by_filter()
        if self.is_output and (settings.shard or self._unselected):
            part = "one shard" if settings.shard else "a run that -k narrows"
            raise UsageError(f"{part} cannot replace the baseline {self._path}; choose another output")

    def _left_out_by_filter(self) -> set[tuple[str, str]]:
        settings = self._settings
        if not self._baseline or not settings.filter.pattern:
            return set()
        suites = {*settings.suites, *([FOLDERS.name] if settings.cases else [])}
        return {c.id for c in self._baseline.cases if c.suite not in suites or not settings.filter.search(c.name)}

    def compare(self, report: Report, elsewhere: set[tuple[str, str]]) -> Diff | None:
        if self._baseline is None or self._path is None:
            return None
        require_comparable(self._path, self._baseline, report)
        return diff(self._baseline, report, elsewhere | self._unselected)

    def announce(self, report: Report, changes: Diff | None) -> bool:
        """Say what it found. Returns whether the run fails."""
        if changes:
            terminal.show(["", *terminal.diff_lines(changes, self._strict)])
        if self._unselected:
            terminal.show([f"Not selected, and so not compared: {count(len(self._unselected), 'case')}."])
        is_under = self._is_under(report)
        return is_under or bool(changes and fails(changes, self._strict))

    def _is_under(self, report: Report) -> bool:
        if not self._bar or not report.cases:
            return False
        rates = {c.label: summary.tally(summary.headline_cases(report), c.label).percent for c in report.runtimes}
        under = [
            f"{label} passes {rate:.2f}%, under {self._bar:g}%." for label, rate in rates.items() if rate < self._bar
        ]
        if under:
            terminal.show(under)
        return bool(under)


def _kept_bar(project: Project) -> float | None:
    try:
        return percent(str(project.options["fail_under"])) if "fail_under" in project.options else None
    except ArgumentTypeError as error:
        raise UsageError(f"{project.file}: {error}") from error


def _kept_baseline(project: Project, output: Path | None) -> Path | None:
    """A run that is saved as the project's baseline is not held against it: that is how a change is accepted."""
    if "baseline" not in project.options:
        return None
    path = project.file.parent / str(project.options["baseline"])
    return None if output and is_same(output, path) else path
