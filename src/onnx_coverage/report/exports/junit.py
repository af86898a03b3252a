"""JUnit XML: a test suite for each column, and another for its matrix."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...text import printable
from ..model import Report
from ..summary import NOT_MEASURED, UNKNOWN, matrix_cases, shown_status, suite_cases

_OUTCOMES = {"mismatch": "failure"} | dict.fromkeys(("unsupported", "skipped", UNKNOWN, NOT_MEASURED), "skipped")
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="onnx-coverage")
    for column in report.columns:
        for title, cases in ((column.label, suite_cases(report)), (f"{column.label} matrix", matrix_cases(report))):
            suite = SubElement(root, "testsuite", name=title) if cases else root
            for case in cases:
                test = SubElement(suite, "testcase", classname=f"{column.label}.{case.suite}", name=case.name)
                result = case.results.get(column.label)
                if (status := shown_status(case, column.label)) != "pass":
                    tag = _OUTCOMES.get(status, "error")
                    message = f"{status}: {result.reason}" if result else status
                    SubElement(test, tag, type=status, message=message).text = result.message if result else None
    for element in (root, *root):
        tags = Counter(inner.tag for inner in element.iter())
        element.attrib |= {"tests": str(tags["testcase"])} | {name: str(tags[tag]) for name, tag in _TOTALS.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'
