import csv
import io
import json
import re
from xml.etree import ElementTree

from helpers import HOSTILE, hostile_report, report_of
from markdown_it import MarkdownIt

from onnx_coverage.report.exports import export
from onnx_coverage.report.model import STATUSES
from onnx_coverage.text import one_line

EVERY_STATUS = report_of({f"test_{status}": status for status in STATUSES})


def test_junit():
    root = ElementTree.fromstring(export(EVERY_STATUS, "junit"))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["8", "1", "4", "2"]
    assert root.find(".//testcase[@name='test_mismatch']/failure").get("message") == "mismatch: why"
    assert root.find(".//failure").text == "mismatch: why"
    names = [test.get("name") for test in ElementTree.fromstring(export(hostile_report(), "junit")).iter("testcase")]
    assert set(HOSTILE[:4]) < set(names)


def test_scoreboard():
    data = json.loads(export(EVERY_STATUS, "scoreboard"))
    assert data["date"] == "01/02/2027 03:04:05"
    assert data["passed"] == ["OnnxBackendNodeModelTest::test_pass_cpu"]
    assert data["skipped"] == ["OnnxBackendNodeModelTest::test_skipped_cpu"]
    assert (len(data["failed"]), data["failed"]) == (6, sorted(data["failed"]))


def test_csv_holds_no_formula():
    rows = list(csv.reader(io.StringIO(export(hostile_report(), "csv").decode())))
    assert [row[0].removeprefix("'") for row in rows[1:]] == [one_line(text) for text in HOSTILE]
    assert not any(cell.startswith(("=", "+", "-", "@", "\t", "\r")) for row in rows for cell in row)


def test_markdown_shows_text_as_text():
    tokens = MarkdownIt().enable("table").parse(export(hostile_report(), "markdown").decode())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert {one_line(text) for text in HOSTILE} <= {child.content for child in inline}


def test_badge():
    assert "1/8 (12.5%)" in "".join(ElementTree.fromstring(export(EVERY_STATUS, "badge")).itertext())
    assert not list(ElementTree.fromstring(export(hostile_report(), "badge")).iter("img"))


def test_derived_suites_stay_out_of_the_rates(sample_report):
    official = sum(case.suite not in ("matrix", "features") for case in sample_report.cases)
    assert f"/{official} (".encode() in export(sample_report, "badge", "reference")
    assert not re.search(b"Matrix|Features", export(sample_report, "scoreboard"))
    assert re.findall(b"### (Support matrix|Features)", export(sample_report, "markdown")) == [
        b"Support matrix",
        b"Features",
    ]
