"""Joins the shards of a run, and columns measured in other places."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ..errors import UsageError
from .model import CaseReport, Column, Report, in_order
from .summary import versions


def load_merged(paths: Sequence[Path]) -> Report:
    """Saved reports as one. A single report stays as it is, even if it is a shard."""
    reports = [Report.load(path) for path in paths]
    return merge(reports) if len(reports) > 1 else reports[0]


def merge(reports: Sequence[Report]) -> Report:
    _require_all_shards(reports)
    columns: dict[str, Column] = {}
    cases: dict[tuple[str, str], CaseReport] = {}
    for report in reports:
        # A report without cases only says which columns there should be.
        placed = [column for column in report.columns if report.cases or column.label not in columns]
        labels = {column.label: _place(column, columns) for column in placed}
        for case in report.cases:
            joined = cases.setdefault(case.id, replace(case, results={}))
            joined.snippet = joined.snippet or case.snippet
            is_other_model = joined.model and case.model and joined.model != case.model
            if is_other_model and report.suite_of(case).kind == "folders":
                raise UsageError(f"conflict: the case {case.name} is another model in each report")
            for label, result in case.results.items():
                first = joined.results.setdefault(labels[label], result)
                if first.status != result.status:
                    raise UsageError(
                        f"conflict: {case.name} [{label}] is {first.status} in one report, {result.status} in another"
                    )
    ordered = sorted(columns.values(), key=lambda column: not column.is_runtime)
    for case in cases.values():
        case.results = {c.label: case.results[c.label] for c in ordered if c.label in case.results}
    platforms = dict.fromkeys(report.platform for report in reports if report.platform)
    date = max(report.date for report in reports)
    suites = in_order(suite for report in reports for suite in report.suites)
    rank = {suite.name: index for index, suite in enumerate(suites)}
    listed = sorted(cases.values(), key=lambda case: (rank[case.suite], case.name))
    return Report(listed, ordered, date, "; ".join(platforms), suites=suites)


def _place(column: Column, columns: dict[str, Column]) -> str:
    """Add a column unless it is there, and return its label."""
    first = columns.setdefault(column.label, replace(column, survived_crashes=0))
    if (first.spec, first.versions) == (column.spec, column.versions):
        limits = {"ceiling": first.ceiling or column.ceiling, "ir_version": first.ir_version or column.ir_version}
        columns[column.label] = replace(
            first, survived_crashes=first.survived_crashes + column.survived_crashes, **limits
        )
        return column.label
    if column.is_runtime or first.is_runtime:
        raise UsageError(
            f"conflict: the column {column.label!r} is {first.spec} ({versions([first])}) in one report and "
            f"{column.spec} ({versions([column])}) in another; label one run, as in --runtime old={column.spec}"
        )
    # Shape inference by another onnx is another measurement, and users cannot label it.
    suffix = f" ({versions([column])})"
    return _place(replace(column, label=column.label + suffix, title=column.title + suffix), columns)


def _require_all_shards(reports: Sequence[Report]) -> None:
    runs = defaultdict(set)
    for report in reports:
        if shard := report.shard:
            for column in report.runtimes:
                runs[column.label, shard.count, shard.selection].add(shard.index)
    for (label, count, _), present in runs.items():
        if len(present) < count:
            missing = [f"{index}/{count}" for index in range(1, min(count, 1000) + 1) if index not in present]
            mixed = sum(other == label for other, _, _ in runs) > 1
            hint = "; the others were split differently or from another selection of cases" if mixed else ""
            raise UsageError(f"missing shards of {label}: {', '.join(missing)}{hint}")
