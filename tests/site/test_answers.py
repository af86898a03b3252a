"""The pages that answer: support, the safe opset, operators and faults."""

import csv
import itertools
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from helpers import cli, floats, pinned, report_of, write_case
from playwright.sync_api import expect

import onnx_coverage
from onnx_coverage.report.glance import glance, timelines
from onnx_coverage.report.model import CaseReport, Cell, Column, Report, Result, Span
from onnx_coverage.report.releases import lineages
from onnx_coverage.report.summary import headline_cases
from onnx_coverage.report.support import Support
from onnx_coverage.site.grid import grid
from onnx_coverage.site.history import history_of


def table(page):
    rows = page.locator(".oc-matrix tbody tr")
    cells = rows.evaluate_all("(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))")
    return {name.split()[0]: answers for name, *answers in cells}


@pytest.mark.parametrize(
    ("query", "opset", "type_"),
    [("", 17, "float"), ("?opset=27&type=float16", 27, "float16"), ("?search=float64+11", 11, "double")],
)
def test_the_support_page_gives_the_reports_answers(visit, site, sample_report, query, opset, type_):
    shown = table(visit(f"{site.as_uri()}/support.html{query}"))
    for op, (index, runtime) in itertools.product(
        ("Abs", "Conv", "DFT", "Gemm"), enumerate(("onnxruntime", "reference"))
    ):
        answer = sample_report.support(op, opset=opset, type=type_, runtime=runtime)
        words = f"yes, {len(answer.limits)} limit" if answer.answer == "yes" and answer.limits else answer.answer
        assert shown[op][index].startswith(words)
        assert ("limit" in shown[op][index]) == ("limit" in words)
    assert "Binarizer" in shown


@pinned
def test_typing_filtering_and_sorting(visit, site):
    page = visit(site / "support.html")
    page.get_by_placeholder("Conv double").fill("Conv double")
    assert table(page)["Conv"][0] == "no no matching kernel for Conv 11"
    assert list(table(page)) == ["Conv"]
    page.select_option("[name=type]", "float")
    assert table(page)["Conv"][0].startswith("yes")
    page.get_by_placeholder("Conv double").fill("float64")
    page.get_by_role("button", name="onnxruntime CPU").click()
    answers = [cells[0].split()[0].strip(",") for cells in table(page).values()]
    assert (answers[0], answers[-1]) == ("no", "yes")
    page.get_by_label("Only what fails").check()
    assert table(visit(page.url)) == table(page)
    assert "Abs" not in table(page)


@pinned
def test_the_safe_opset_leads_to_the_operators_that_it_counts(visit, site):
    page = visit(site / "support.html")
    link = page.locator(".oc-opsets tbody tr").first.locator("a").first
    number = int(link.inner_text())
    link.click()
    assert [cells[0][:2] for cells in table(page).values()] == ["no"] * number


@pinned
def test_from_an_answer_to_its_limits_and_their_cases(visit, site):
    page = visit(site.as_uri() + "/support.html?runtime=onnxruntime&search=Conv")
    page.get_by_role("link", name="yes, 2 limits").click()
    page.wait_for_url("**/Conv.html#support")
    assert page.locator(".oc h2").all_inner_texts()[:4] == [
        "Does it run?",
        "Features",
        "Types and opsets",
        "Test cases",
    ]
    expect(page.locator(".oc-operator")).to_contain_text("T is the type of X, W, B, Y")
    page.locator(".oc-answers").get_by_role("link", name="auto_pad=SAME_UPPER with dilations").first.click()
    expect(page.locator("details[id][open]")).to_contain_text("--suite features")
    page.locator("a[href='#Conv_v11_T_double']").first.click()
    expect(page.locator("#Conv_v11_T_double .oc-command")).to_contain_text("'^Conv_v11_T_double$'")


def releases(*statuses):
    versions = ["1.9.0", "1.10.1", "1.24.4"]
    columns = [Column(v, v, "runtime", f"onnxruntime,version={v}", {"onnxruntime": v}) for v in reversed(versions)]
    results = {v: Result(status, spans=(Span(13, 20, status),)) for v, status in zip(versions, statuses, strict=True)}
    return Report(
        [CaseReport("Abs_v13_T_float", "matrix", "ai.onnx", "Abs", results, 13, cell=Cell(13, 20, "T", "float", True))],
        columns,
    )


@pytest.mark.parametrize(
    ("statuses", "said"),
    [
        (("error", "pass", "pass"), ("yes", "since 1.10.1")),
        (("pass", "error", "pass"), ("yes", "since 1.24.4")),
        (("error", "skipped", "pass"), ("yes", "since 1.24.4")),
        (("skipped", "pass", "pass"), ("yes", "")),
        (("pass", "pass", "error"), ("no", "yes in 1.10.1")),
    ],
)
def test_releases_fold(statuses, said):
    report = releases(*statuses)
    [lineage] = lineages(report.runtimes)
    found = glance(Support(report), ("ai.onnx", "Abs"), lineage, 17, "float")
    assert (found.answer, found.history) == said
    assert timelines(Support(report), ("ai.onnx", "Abs"), lineage) == [(["float"], ((13, 20, found),))]


def test_an_older_release_can_be_chosen(visit, tmp_path):
    releases("error", "pass", "pass").save(tmp_path / "r.json")
    cli("site", tmp_path / "r.json", "-o", tmp_path / "site")
    page = visit(tmp_path / "site/support.html")
    assert table(page) == {"Abs": ["yes since 1.10.1"]}
    page.select_option("[name=runtime]", "1.9.0")
    assert table(page) == {"Abs": ["no error"]}


def test_a_renamed_parameter_is_one_row(in_process):
    cells = onnx_coverage.run(suites=["matrix"], filter="^Resize_v1[01]_T1?_float$", inference=["none"]).cases
    [data] = grid(cells).parameters
    assert (data.names, data.values, len(data.rows["float"])) == ("T/T1", "X, Y", 2)


@pinned
def test_a_faults_script_shows_it_without_this_package(visit, site, tmp_path):
    page = visit(site / "faults.html", permissions=["clipboard-write"])
    fault = page.locator("details[data-snippet]", has_text="DFT").first
    fault.locator("summary").click()
    expect(fault.locator("pre")).to_contain_text("onnxruntime")
    script = fault.locator("pre").inner_text()
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert ("onnx_coverage" in script, "Not equal to tolerance" in done.stderr) == (False, True)


def test_a_users_data_stays_out_of_the_report_and_a_doubtful_case_is_marked(tmp_path, in_process):
    write_case(tmp_path / "mine", outputs=[floats(7, 7)])
    report = onnx_coverage.run(cases=[tmp_path / "mine"], runtimes=["onnxruntime", "reference"])
    assert not report.cases[0].snippet
    report.save(tmp_path / "r.json")
    cli("site", tmp_path / "r.json", "-o", tmp_path / "site")
    text = BeautifulSoup((tmp_path / "site/faults.html").read_text(), "html.parser").select_one(".oc-faults").get_text()
    assert text.count("so the case may be at fault") == text.count("onnx-coverage run --cases") == 2


def test_counting_the_csv_gives_the_headline(site, sample_report):
    with (site / "_static/onnx-coverage/report.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == [case.name for case in headline_cases(sample_report)]
    assert (site / "_static/onnx-coverage/matrix-suite.csv").is_file()
    assert "CSV of the matrix suite" in (site / "index.html").read_text()


def test_history_compares_like_with_like():
    def run(month, names="abcd", suite="node", version="1.0"):
        report = report_of(dict.fromkeys(names, "pass"), version=version, date=f"2027-{month:02}-01T00:00:00Z")
        for case in report.cases:
            case.suite = suite
        return report

    wider = run(2, version="0.9")
    wider.cases += run(2, "xyz", "matrix").cases
    history = history_of(run(6), iter([run(3, suite="matrix"), wider, run(7), run(4, "a"), run(1, "abc"), run(6)]))
    assert [(r.date[5:7], r.points["onnxruntime"].tally.total, r.points["onnxruntime"].version) for r in history.runs] == [
        ("01", 3, "1.0"), ("02", 4, "0.9"), ("06", 4, "1.0"),
    ]  # fmt: skip
    assert (history.left_out, len(history.previous.cases)) == (3, 4)


def test_a_changed_case_is_linked(site):
    history = BeautifulSoup((site / "index.html").read_text(), "html.parser").select_one(".oc-history")
    assert history.select_one("li a")["href"].startswith("onnx-operators/")
