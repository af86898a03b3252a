"""The ONNX Backend Scoreboard's `report.json`."""

import json
from datetime import UTC, datetime

from ..model import Report
from ..summary import NOT_MEASURED, headline_cases, status_of
from . import headline_column

_LISTS = {"pass": "passed", "skipped": "skipped", NOT_MEASURED: "skipped"}


def render(report: Report) -> str:
    column = headline_column(report)
    device = "cuda" if "cuda" in column.spec.lower() else "cpu"
    # Scores must compare with those of onnx's runner, which has only the official suites.
    official = {suite.name for suite in report.suites if suite.kind == "official"}
    cases = [case for case in report.cases if case.suite in official] or headline_cases(report)
    lists: dict[str, list[str]] = {"passed": [], "failed": [], "skipped": []}
    for case in cases:
        name = _LISTS.get(status_of(case.results.get(column.label)), "failed")
        lists[name].append(f"OnnxBackend{case.suite.title()}ModelTest::{case.name}_{device}")
    date = datetime.fromisoformat(report.date) if report.date else datetime.now(UTC)
    ordered = {name: sorted(ids) for name, ids in lists.items()}
    return json.dumps({"date": date.strftime("%m/%d/%Y %H:%M:%S"), **ordered}, indent=2) + "\n"
