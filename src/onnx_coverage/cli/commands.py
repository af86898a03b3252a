"""One function for each command. Each imports what it needs, to start quickly."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import files
from ..errors import UsageError
from ..report import diff as diffs
from ..report import exports, summary
from ..report import merge as merging
from ..report.model import Report
from ..settings import Settings
from ..text import count, printable
from . import terminal

_SELECTION = ("suites", "cases", "filter", "jobs", "cache")
_RUNNING = ("runtimes", "timeout", "memory_limit")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _warn(message: str) -> None:
    print(f"onnx-coverage: warning: {printable(message)}", file=sys.stderr)


def _is_same(output: Path, source: Path) -> bool:
    return output.exists() and output.samefile(source)


def _require_comparable(path: Path, report: Report, other: Report) -> None:
    """The cases that a shard lacks would go unguarded."""
    if report.shard and report.shard.count > 1 and report.shard != other.shard:
        raise UsageError(f"{path} is one shard of {report.shard.count}; merge the shards first")


def run(options: Namespace) -> int:
    from ..runner.measure import measure

    tolerances: dict[str, dict[str, Any]] = {}
    for pattern, bounds in options.tolerance or ():
        tolerances.setdefault(pattern, {}).update(bounds)
    settings = Settings.create(**_given(options, *_SELECTION, *_RUNNING, "shard"), tolerances=tolerances)
    baseline = Report.load(options.baseline) if options.baseline else None
    if options.output:
        files.require_writable(options.output)
    replaces_baseline = baseline and options.output and _is_same(options.output, options.baseline)
    if replaces_baseline and settings.shard:
        raise UsageError(f"one shard cannot replace the baseline {options.baseline}; choose another output")
    measurement = measure(settings)
    report = measurement.report
    if options.output and not replaces_baseline:
        report.save(options.output)
    changes = None
    if baseline:
        _require_comparable(options.baseline, baseline, report)
        changes = diffs.diff(baseline, report, measurement.elsewhere)
    failed = bool(changes and changes.regressed)
    if replaces_baseline and failed:
        _warn(f"{options.output} is the baseline, so the regressed report does not replace it")
    elif replaces_baseline:
        report.save(options.output)
    for warning in measurement.warnings():
        _warn(warning)
    terminal.show(terminal.summary_lines(report))
    if changes:
        terminal.show(["", *terminal.diff_lines(changes)])
    if options.fail_under and report.cases and _is_under(report, options.fail_under):
        failed = True
    return int(failed)


def _is_under(report: Report, bar: float) -> bool:
    """Whether any runtime's rate is under the bar. It says which."""
    is_under = False
    for column in report.runtimes:
        counted = summary.tally(summary.headline_cases(report), column.label)
        if counted.percent < bar:
            terminal.show([f"{column.label} passes {counted.percent:.2f}%, under {bar:g}%."])
            is_under = True
    return is_under


def cases(options: Namespace) -> int:
    from ..library import extract
    from ..runner.selection import select
    from ..runner.workers import Workers

    with Workers(Settings.create(**_given(options, *_SELECTION))) as workers:
        selected = select(workers).cases
        for found in selected:
            if found.problem and (options.write or not found.case.is_derived):
                _warn(f"case {found.case.name} is invalid: {found.problem}")
        if options.python:
            sys.stdout.buffer.write(extract.script(workers, selected).encode())
        elif options.write:
            written = extract.write_folders(workers, selected, options.write)
            terminal.show([f"Wrote {count(written, 'case')} to {options.write}"])
        else:
            terminal.show(terminal.table([[c.name, c.suite, c.domain, c.op] for _, c, _ in selected]))
    return 0


def site(options: Namespace) -> int:
    from ..site.standalone import build_site

    build_site(options.reports, options.history or [], options.output)
    terminal.show([f"Wrote {options.output / 'index.html'}"])
    return 0


def diff(options: Namespace) -> int:
    old, new = Report.load(options.old), Report.load(options.new)
    _require_comparable(options.old, old, new)
    _require_comparable(options.new, new, old)
    changes = diffs.diff(old, new)
    terminal.show(terminal.diff_lines(changes))
    return int(changes.regressed)


def merge(options: Namespace) -> int:
    report = merging.merge([Report.load(path) for path in options.reports])
    report.save(options.output)
    terminal.show(terminal.summary_lines(report))
    return 0


def export(options: Namespace) -> int:
    content = exports.export(Report.load(options.report), options.format, options.column)
    if options.output and _is_same(options.output, options.report):
        raise UsageError(f"{options.output} is the report itself; choose another output")
    if options.output and str(options.output) != "-":
        files.write(options.output, content)
    else:
        sys.stdout.buffer.write(content)
    return 0


def check(options: Namespace) -> int:
    from ..diagnose.check import check

    given = _given(options, *_RUNNING, "inputs", "expected", "against", "write")
    diagnosis = check(options.model, dims=dict(options.dim or ()), **given)
    terminal.show([diagnosis.to_json()] if options.json else diagnosis.lines())
    return diagnosis.exit_status
