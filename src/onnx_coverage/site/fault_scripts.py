"""A script for a bug report has three pieces: a head and an ending for the runtime, around the case's snippet."""

from ..report.faults import Fault, has_own_fault
from ..report.model import CaseReport, Column
from ..report.summary import versions
from ..runtimes import backend
from ..runtimes.registry import BUILT_IN


def pieces(column: Column) -> tuple[str, str] | None:
    """None for a runtime that only onnx-coverage knows how to call, such as a program."""
    name, *pairs = column.spec.split(",")
    options = {key: value for key, _, value in (pair.partition("=") for pair in pairs) if key != "version"}
    description = BUILT_IN.get(name)
    if description is None and any(sign in name for sign in ".:"):
        description, options = backend.DESCRIPTION, {"backend": name} | options
    if description is None or not description.script:
        return None
    head = [f"# Seen with {ascii(versions([column]))[1:-1]}.", ""]
    if description.environment:
        head = [*head, "import os", "", f"os.environ.update({dict(description.environment)!r})", ""]
    given = f"options = {options!a}\n" if "options" in description.script else ""
    return "\n".join([*head, ""]), f"\n\n\n{given}{description.script}check(got)\n"


def example(fault: Fault, column: Column) -> CaseReport:
    """The case to show: one with a snippet, if any has."""
    own = [case for case in fault.cases if has_own_fault(case.results[column.label])] or fault.cases
    return next((case for case in own if case.snippet and has_own_fault(case.results[column.label])), own[0])
