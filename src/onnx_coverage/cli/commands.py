"""One function for each command. Each imports what it needs, to start quickly."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import files
from ..errors import UsageError
from ..project import find_project
from ..report import diff as diffs
from ..report import exports
from ..report import merge as merging
from ..report.model import Report
from ..settings import Settings
from ..text import count, printable
from . import gate, terminal

_SELECTION = ("suites", "cases", "filter", "jobs", "cache")
_RUNNING = ("runtimes", "timeout", "memory_limit")


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _warn(message: str) -> None:
    print(f"onnx-coverage: warning: {printable(message)}", file=sys.stderr)


def run(options: Namespace) -> int:
    from ..runner.measure import measure

    tolerances: dict[str, dict[str, Any]] = {}
    for pattern, bounds in options.tolerance or ():
        tolerances.setdefault(pattern, {}).update(bounds)
    settings = Settings.of_project(
        **_given(options, *_SELECTION, *_RUNNING, "shard", "skips", "inference"), tolerances=tolerances
    )
    checking = gate.Gate(options, settings)
    if options.output:
        files.require_writable(options.output)
    measurement = measure(settings)
    report = measurement.report
    for warning in measurement.warnings():
        _warn(warning)
    if report.cases and all(result.status == "invalid" for case in report.cases for result in case.results.values()):
        raise UsageError("no case could be read, so nothing was measured")
    if options.output and not checking.is_output:
        report.save(options.output)
    changes = checking.compare(report, measurement.elsewhere)
    if checking.is_output and changes and changes.regressed:
        _warn(f"{options.output} is the baseline, so the regressed report does not replace it")
    elif checking.is_output:
        report.save(options.output)
    terminal.show(terminal.summary_lines(report))
    return int(checking.announce(report, changes))


def cases(options: Namespace) -> int:
    from ..library import extract
    from ..runner.selection import select
    from ..runner.workers import Workers

    with Workers(Settings.of_project(**_given(options, *_SELECTION))) as workers:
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
    gate.require_comparable(options.old, old, new)
    gate.require_comparable(options.new, new, old)
    changes, strict = diffs.diff(old, new), gate.is_strict(options, find_project(Path()))
    terminal.show(terminal.diff_lines(changes, strict))
    return int(gate.fails(changes, strict))


def merge(options: Namespace) -> int:
    report = merging.merge([Report.load(path) for path in options.reports])
    report.save(options.output)
    terminal.show(terminal.summary_lines(report))
    return 0


def export(options: Namespace) -> int:
    report = Report.load(options.report)
    if options.output in (None, "-"):
        sys.stdout.buffer.write(exports.export(report, options.format, options.column))
        return 0
    contents = exports.export_files(report, options.format, options.column, options.output)
    for path in contents:
        if gate.is_same(path, options.report):
            raise UsageError(f"{path} is the report itself; choose another output")
    files.write_all(contents)
    return 0


def check(options: Namespace) -> int:
    from ..diagnose.check import check

    given = _given(options, *_RUNNING, "inputs", "expected", "against", "write")
    diagnosis = check(options.model, dims=dict(options.dim or ()), **given)
    terminal.show([diagnosis.to_json()] if options.json else diagnosis.lines())
    return diagnosis.exit_status
