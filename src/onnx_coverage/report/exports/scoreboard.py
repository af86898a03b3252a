"""The ONNX Backend Scoreboard's `report.json`, and the `trend.json` from which it takes the score."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from ...errors import UsageError
from ...files import read_json
from ..model import Report
from ..summary import NOT_MEASURED, headline_cases, status_of
from . import headline_column

_LISTS = {"pass": "passed", "skipped": "skipped", NOT_MEASURED: "skipped"}


def render(report: Report) -> str:
    return _text(_results(report))


def files(report: Report, output: str) -> dict[Path, str]:
    """`output` is a folder or the report's file. The trend beside it gains this run."""
    path = Path(output, "report.json") if Path(output).is_dir() or output.endswith(("/", os.sep)) else Path(output)
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe
        return {path: render(report)}
    trend, results = path.with_name("trend.json"), _results(report)
    if trend == path:
        raise UsageError(f"give the folder {path.parent}, which receives report.json and trend.json")
    run = {name: len(value) if isinstance(value, list) else value for name, value in results.items()}
    run["versions"] = [{"name": name, "version": version} for name, version in headline_column(report).versions.items()]
    earlier = [other for other in _read_trend(trend) if other.get("date") != run["date"]]
    return {path: _text(results), trend: _text([*earlier, run])}


def _read_trend(path: Path) -> list[dict[str, Any]]:
    try:
        return msgspec.convert(read_json(path), list[dict[str, Any]]) if path.exists() else []
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is cut short or is not the Scoreboard's trend: {error}") from error


def _text(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def _results(report: Report) -> dict[str, Any]:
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
    return {"date": date.strftime("%m/%d/%Y %H:%M:%S"), **ordered}
