"""Text that every builder shows."""

import re
import shlex
from collections.abc import Iterable, Sequence

from ..report.glance import failing
from ..report.model import DEFAULT_DOMAIN, CaseReport, Column, Report
from ..report.summary import cause_of
from ..report.support import Support
from ..text import count

MARKS = {"pass": "✓", "mismatch": "✗", "unsupported": "⊘", "error": "!", "crash": "‼", "timeout": "…"}
KEY = "".join(f"{mark}\N{NO-BREAK SPACE}{status}, " for status, mark in MARKS.items()) + "? unknown or skipped."
NO_MATRIX = "The support matrix was not measured: add the matrix suite."
FEATURES = (
    "Each case of the features suite departs from an operator's everyday use in one named way, or in two. "
    "One that fails where the everyday use passes is a limit. "
    "The suite looks for faults, so its rates are no measure of typical models."
)
FAULTS = "On each of these cases, the runtime gave a wrong result or died. Refusals and errors are not listed."
UNPASSED = "no runtime passes it, so the case may be at fault"
NO_HISTORY = "There is no earlier run to compare with."

SCENARIOS = {
    "runtime": "The runtime runs every data set. Kinds, element types and shapes must be the expected ones; "
    "integers, booleans and strings must be equal; floats must be within the case's tolerances. "
    "The discrepancy is the largest absolute difference, and n/a means that there was no output to compare.",
    "static_shape": "Shape inference (onnx's strict one, unless another is named) runs with the declared output types "
    "erased, and what it infers "
    "is held against the real outputs. A pass is exact when nothing is left unknown, and partial otherwise.",
    "dynamic_shapes": "The same, after each numeric input dimension is replaced by a symbol. Equal sizes share one.",
}
STATUS_MEANINGS = {
    "pass": "right",
    "mismatch": "finished, but wrong",
    "unsupported": "the runtime says that it lacks the operator, type or opset",
    "error": "it raised anything else",
    "crash": "the process died, or passed its memory limit",
    "timeout": "it ran too long",
    "skipped": "the runtime's Python API cannot take or return this value, or this machine lacks something",
    "invalid": "the case itself is unreadable or has no data",
}


def scenario_meanings(report: Report) -> list[tuple[str, str]]:
    meanings = []
    if report.runtimes:
        meanings.append((", ".join(column.title for column in report.runtimes), SCENARIOS["runtime"]))
    return meanings + [(column.title, SCENARIOS[column.kind]) for column in report.columns if not column.is_runtime]


def heading(column: Column) -> str:
    return f"discrepancies ({column.title})" if column.is_runtime else column.title


def remark(case: CaseReport, column: Column, support: Support) -> str:
    """What a cell says under its verdict."""
    result = case.results.get(column.label)
    if result is None:
        return ""
    parts = [result.reason]
    is_too_new = column.ceiling and case.domain == DEFAULT_DOMAIN and (case.opset or 0) >= column.ceiling
    if is_too_new and (older := support.working_opsets((case.domain, case.op), column.label, case.type)):
        parts.append(f"{case.op} in {case.type} passes at opsets {older}")
    if result.loosened:
        parts.append(f"tolerances loosened to rtol {result.loosened.rtol:g}, atol {result.loosened.atol:g}")
    return "; ".join(filter(None, parts))


def newest_taken(column: Column, support: Support | None = None) -> str:
    """What the matrix found of a runtime as a whole."""
    parts = []
    if column.ceiling:
        parts.append(f"refuses opset {column.ceiling} and above")
        if support and (ops := failing(support, column.label, column.ceiling - 1)):
            parts.append(f"at {column.ceiling - 1}, it still fails {count(len(ops), 'operator')} in float32")
    if column.ir_version:
        parts.append(f"takes IR version {column.ir_version}")
    return "; ".join(parts)


def left_out(reports: int) -> str:
    return f"Left out: {count(reports, 'report')} of other cases, or from after this one."


def loosened_count(cases: Iterable[CaseReport]) -> int:
    return sum(any(result.loosened for result in case.results.values()) for case in cases)


def command(case: CaseReport, report: Report, runtimes: Sequence[Column] = ()) -> str:
    """A shell command that measures the case again: on `runtimes`, or those that fail it, or else the first."""
    failed = [c for c in report.runtimes if c.label in case.results and not case.results[c.label].passed]
    runtimes = runtimes or failed or report.runtimes[:1]
    words = ["onnx-coverage", "run"]
    if report.suite_of(case).kind == "folders":
        words.append(f"--cases={case.folder or case.name}")
    else:
        words += ["--suite", case.suite, "-k", f"^{re.escape(case.name)}$"]
    specs = [c.spec if c.spec.partition(",")[0] == c.label else f"{c.label}={c.spec}" for c in runtimes]
    if specs != ["onnxruntime"]:
        words += [word for spec in specs for word in ("--runtime", spec)]
    engines = [c for c in report.columns if c.spec and not c.is_runtime and cause_of(case, c)]
    for label, engine in dict.fromkeys((c.label.rpartition(":")[0], c.spec) for c in engines):
        words += ["--inference", engine if label == engine else f"{label}={engine}"]
    if loosened := next((result.loosened for result in case.results.values() if result.loosened), None):
        words += ["--tolerance", f".:rtol={loosened.rtol},atol={loosened.atol}"]
    return shlex.join(words)
