import functools
import http.server
import subprocess
import threading

import pytest
from helpers import DATA, cli, hostile_report, pinned, sphinx_build, sphinx_project
from playwright.sync_api import expect

from onnx_coverage.report.model import CaseReport, Report, Result

ROWS = ".oc-panel:visible tbody tr"


def column(page, index):
    return page.locator(f"{ROWS} td:nth-child({index})").all_inner_texts()


def test_no_heading_is_clipped_with_two_runtimes(visit, tmp_path):
    html = sphinx_build(sphinx_project(tmp_path, f"onnx_coverage_reports = [{str(DATA / 'reports/current.json')!r}]"))
    page = visit(html / "index.html")
    assert page.eval_on_selector(".dt-layout-table > *", "(box) => box.scrollWidth <= box.clientWidth + 1")


def test_tabs_search_and_sort(visit, site):
    page = visit(site / "index.html")
    expect(page.locator(ROWS)).to_have_count(25)
    search = page.locator("input[type=search][aria-controls]:visible")
    search.fill("binarizer")
    expect(page.locator(".oc-hint")).to_contain_text("The matches are in other tabs")
    page.locator(".oc-hint button").click()
    assert set(column(page, 1)) == {"Binarizer"}
    search.fill("")
    page.get_by_role("tab", selected=True).press("ArrowLeft")
    expect(page.get_by_role("tab", selected=True)).to_contain_text("ai.onnx (default)")

    page.locator(".dt-length select:visible").select_option("-1")
    for descending in (True, False):
        page.locator("th:visible", has_text="discrepancies (onnxruntime CPU)").click()
        page.wait_for_selector(f"th[aria-sort={'descending' if descending else 'ascending'}]")
        cells = [text.split()[0] for text in column(page, 3)]
        numbers = [float(text) for text in cells if text[0].isdigit()]
        assert len(set(numbers)) > 5
        assert numbers == sorted(numbers, reverse=descending)
        assert cells.index("n/a") >= len(numbers)


@pinned
@pytest.mark.slow
def test_from_the_front_page_to_why_a_case_fails(visit, site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.parents[2])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = visit(
            f"http://127.0.0.1:{server.server_port}/under/a/path/", permissions=["clipboard-read", "clipboard-write"]
        )
        page.locator(".oc-rates .oc-legend .oc-mismatch a").first.click()
        assert all("mismatch" in text for text in column(page, 3))
        page.get_by_role("link", name="test_dft", exact=True).click()
        case = page.locator("#test_dft")
        expect(case.get_by_text("Worst element: y[")).to_be_visible()
        case.get_by_role("button", name="Copy").click()
        expect(case.get_by_role("button", name="Copied")).to_be_visible()
        command = page.evaluate("navigator.clipboard.readText()")
        server.shutdown()
    assert "test_dft: mismatch" in subprocess.check_output(command, shell=True, text=True)


@pinned  # an older onnx has too few of these cases for a second page
def test_order_page_and_length_survive_a_reload_and_back(visit, site):
    page = visit(site / "index.html")
    page.locator("th:visible", has_text="test name").click()
    page.locator(".dt-length select:visible").select_option("100")
    page.locator(".dt-paging:visible").get_by_role("link", name="2", exact=True).click()
    expect(page.locator(ROWS).first).to_be_in_viewport()
    names = column(page, 2)
    assert column(visit(page.url), 2) == names == sorted(names, key=str.lower)
    page.locator(f"{ROWS} a").first.click()
    page.go_back()
    expect(page.locator(f"{ROWS} td:nth-child(2)").first).to_have_text(names[0])


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """Two tables on a page, and one that a build leaves out."""
    rows = {
        "small_error": [Result("mismatch", 0.5, reason="off"), Result("pass", 0.0), Result("pass", 0.0)],
        "nan": [Result("mismatch", reason="NaN"), Result("mismatch", 9.0, reason="off"), Result("pass", 0.0)],
        "refused": [
            Result("unsupported", reason="no kernel"),
            Result("unsupported", reason="no"),
            Result("skipped", reason="x"),
        ],
        "third": [Result("pass", 0.0), Result("skipped", reason="x"), Result("error", reason="broke")],
    }
    cases = [
        CaseReport(name, "node", "ai.onnx", "BatchNormalization", dict(zip("abc", row, strict=True)))
        for name, row in rows.items()
    ]
    folder = tmp_path_factory.mktemp("made_up")
    Report(cases).save(folder / "r.json")
    index = (
        "T\n=\n\n.. only:: latex\n\n   .. onnx-coverage-tables::\n\n.. onnx-coverage-causes::\n\n"
        + ".. onnx-coverage-tables::\n\n" * 2
    )
    return (
        sphinx_build(
            sphinx_project(folder, "html_theme = 'furo'\nonnx_coverage_reports = ['r.json']", index=index)
        ).as_uri()
        + "/index.html"
    )


def first_names(page):
    return page.locator(".oc-tables").first.locator("tbody td:nth-child(2)").all_inner_texts()


def test_search_reads_text_and_the_worst_sorts_first(visit, made_up):
    assert first_names(visit(f"{made_up}?search=small")) == ["small_error"]
    page = visit(made_up)
    page.locator("th", has_text="discrepancies (a)").first.click()
    page.wait_for_selector("th[aria-sort=descending]")
    assert first_names(page) == ["nan", "small_error", "third", "refused"]


def test_disagreement_is_with_the_chosen_column(visit, made_up):
    assert first_names(visit(f"{made_up}?disagree=1")) == ["small_error", "nan", "third"]
    assert first_names(visit(f"{made_up}?disagree=1&column=b")) == ["small_error", "nan"]


def test_an_unknown_value_in_the_address_is_named_and_ignored(visit, made_up):
    page = visit(f"{made_up}?status=broken&op=Nope&cause=1&sort=x&page=-1")
    expect(page.locator(".oc-hint").first).to_contain_text("no status “broken”")
    assert len(first_names(page)) == 4


def test_a_cause_is_named_and_comes_off_alone_in_a_table_that_exists(visit, made_up):
    page = visit(made_up)
    ids = page.eval_on_selector_all("[id]", "(all) => all.map((one) => one.id)")
    assert len(ids) == len(set(ids))
    page.locator(".oc-causes li", has_text="no kernel").locator("a").click()
    expect(page.locator(".oc-hint").first).to_contain_text("Cause: no kernel")
    page.get_by_label("Hide passes").first.check()
    page.get_by_role("button", name="Show every cause").click()
    assert first_names(page) == ["small_error", "nan", "refused"]


def test_on_a_phone_a_link_to_failures_shows_them(visit, made_up, site):
    page = visit(f"{made_up}?column=c&status=error", width=390)
    box = page.locator(".oc-tables").first.locator("td.oc-error").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    page = visit(site / "index.html", width=390)
    assert max(point.bounding_box()["x"] for point in page.locator(".oc-chart circle").all()) < 390
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_headers_and_names_stay_in_sight(visit, site):
    page = visit(site.as_uri() + "/index.html?rows=100", width=620)
    page.locator(".oc-sticky:visible").evaluate(
        "(box) => { box.firstElementChild.style.minWidth = '99em'; box.scrollIntoView(); box.scrollTo(9999, 9999) }"
    )
    expect(page.locator("th:visible", has_text="dynamic_shapes").last).to_be_in_viewport()
    name = page.locator(f"{ROWS} td:nth-child(2)").last
    assert abs(name.bounding_box()["x"] - page.locator(".oc-sticky:visible").bounding_box()["x"]) < 2


def test_the_sites_search_finds_a_case(visit, site):
    for name, op in (("test_gemm_alpha", "Gemm"), ("Conv_v11_T_double", "Conv")):
        expect(visit(f"{site.as_uri()}/search.html?q={name}").locator("ul.search li").first).to_contain_text(op)


def test_a_filtered_link_opened_afresh(visit, site):
    page = visit(site / "index.html")
    for name in ("Hide passes", "Hide expanded cases", "Only where runtimes disagree"):
        page.get_by_label(name).check()
    page.get_by_role("tab", name="ai.onnx.ml").click()
    page.locator("input[type=search][aria-controls]:visible").fill("int64")
    expect(page.locator(ROWS)).to_have_count(1)
    again = visit(page.url)
    assert column(again, 2) == ["extra_binarizer_int64"]
    assert again.get_by_label("Hide passes").is_checked()
    again.get_by_role("button", name="Clear filters").click()
    assert len(column(again, 2)) > 1


def test_a_cause_leads_to_its_rows_and_back_undoes_it(visit, site):
    page = visit(site / "index.html")
    cause = page.locator(".oc-causes li", has_text="Adam").locator("a")
    number = int(cause.inner_text().split()[0])
    cause.click()
    assert column(page, 1) == ["Adam"] * number
    page.go_back()
    expect(page.locator(ROWS)).to_have_count(25)


def test_without_javascript_every_row_shows(visit, site):
    page = visit(site / "index.html", java_script_enabled=False)
    assert page.locator(".oc-cases tbody tr:visible").count() == (site / "index.html").read_text().count(
        "<tr data-suite"
    )


def test_hostile_text_runs_nothing(visit, tmp_path):
    hostile_report().save(tmp_path / "r.json")
    assert cli("site", tmp_path / "r.json", "-o", tmp_path / "site").returncode == 0
    page = visit((tmp_path / "site/index.html").as_uri() + "?search=onerror")
    page.locator(f"{ROWS} a").click()
    expect(page.locator("details[open] pre").last).to_contain_text("onerror")
    found = visit((tmp_path / "site/search.html").as_uri() + "?q=escape")
    expect(found.locator("ul.search li").first).to_contain_text("../../escape")
    found = visit((tmp_path / "site/search.html").as_uri() + "?q=onerror")
    expect(found.locator(".search-summary")).to_contain_text("did not match")


def violations(page, axe, within="html"):
    page.evaluate(axe)
    found = page.evaluate("(within) => axe.run(within, {preload: false})", within)["violations"]
    return [(v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"]) for v in found]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_axe(visit, site, axe, scheme):
    for address in (
        "index.html?failing=1",
        "support.html?opset=17&type=double",
        "faults.html",
        "onnx-operators/Conv.html",
        "onnx-operators/DFT.html#test_dft",
    ):
        assert violations(visit(f"{site.as_uri()}/{address}", color_scheme=scheme), axe, ".oc") == []
        assert violations(visit(f"{site.as_uri()}/{address}", 390, color_scheme=scheme), axe, ".oc") == []


@pytest.mark.parametrize("theme", ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"])
@pytest.mark.slow
def test_themes(visit, axe, tmp_path, theme):
    conf = f"html_theme = {theme!r}\nhtml_title = 'Docs'\nhtml_context = dict(default_mode='auto')\nonnx_coverage_reports = [{str(DATA / 'reports/current.json')!r}]"
    index = "Coverage\n========\n\n.. onnx-coverage::\n   :columns: onnxruntime, static_shape, dynamic_shapes\n"
    html = sphinx_build(sphinx_project(tmp_path, conf, index=index))
    page = visit(f"{html.as_uri()}/index.html?search=e")
    assert page.eval_on_selector(".dt-layout-table > *", "(box) => box.scrollWidth <= box.clientWidth + 1")
    last = page.locator(".oc-cases th:visible").nth(4).bounding_box()
    assert last["x"] + last["width"] <= 1280
    assert violations(page, axe, ".oc") == []
    phone = visit(html / "index.html", width=375)
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
