"""JUnit XML: a test suite for each column, and another for each derived suite."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...text import printable
from ..model import CaseReport, Report
from ..summary import NOT_MEASURED, UNKNOWN, derived_suites, rated_cases, shown_status, survived_crashes

_OUTCOMES = {"mismatch": "failure"} | dict.fromkeys(("unsupported", "skipped", UNKNOWN, NOT_MEASURED), "skipped")
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="onnx-coverage")
    rated, derived = rated_cases(report), derived_suites(report)
    for column in report.columns:
        if rated:
            root.append(_test_suite(column.label, rated, column.label))
        for suite, cases in derived.items():
            root.append(_test_suite(f"{column.label} {suite.name}", cases, column.label))
        for sentence in survived_crashes([column] if report.cases else []):
            SubElement(root[-1], "system-err").text = sentence
    for element in (root, *root):
        tags = Counter(inner.tag for inner in element.iter())
        element.attrib |= {"tests": str(tags["testcase"])} | {name: str(tags[tag]) for name, tag in _TOTALS.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _test_suite(name: str, cases: list[CaseReport], label: str) -> Element:
    suite = Element("testsuite", name=name)
    for case in cases:
        test = SubElement(suite, "testcase", classname=f"{label}.{case.suite}", name=case.name)
        result, status = case.results.get(label), shown_status(case, label)
        if status != "pass":
            outcome = SubElement(test, _OUTCOMES.get(status, "error"), type=status, message=status)
            if result:
                outcome.set("message", f"{status}: {result.reason}")
                outcome.text = "\n\n".join(filter(None, (f"{status}: {result.reason}", result.message)))  # for GitLab
    return suite
