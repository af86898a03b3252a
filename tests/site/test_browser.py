import functools
import http.server
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from helpers import DATA, cli, hostile_report, missing, pinned, sphinx_build, sphinx_project
from playwright.sync_api import expect, sync_playwright

import onnx_coverage

ROWS = ".oc-panel:visible tbody tr"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium or not (Path(onnx_coverage.__file__).parent / "site/static/vendor").is_dir():
        missing("Chromium, or DataTables from npm,")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test on any console error or outside request."""
    faults, contexts = [], []

    def block(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(address, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), block)
        page.on("console", lambda m: m.type == "error" and "favicon" not in m.location["url"] and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address if isinstance(address, str) else address.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def site(sample_report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    sample_report.save(folder / "r.json")
    done = cli("site", folder / "r.json", "-o", folder / "under/a/path", "--history", DATA / "reports/current.json")
    assert done.returncode == 0, done.stderr
    return folder / "under/a/path"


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
    for descending in (False, True):
        page.locator("th:visible", has_text="discrepancies (onnxruntime CPU)").click()
        page.wait_for_selector(f"th[aria-sort={'descending' if descending else 'ascending'}]")
        cells = [text.split()[0] for text in column(page, 3)]
        numbers = [float(text) for text in cells if text[0].isdigit()]
        assert len(set(numbers)) > 5
        assert numbers == sorted(numbers, reverse=descending)
        assert "n/a" not in cells[: len(numbers)]


@pinned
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


@pinned
def test_does_this_runtime_run_conv_in_float16_at_opset_17(visit, site):
    page = visit(site / "index.html")
    page.get_by_role("link", name="Support matrix").first.click()
    for name, value in (("opset", "17"), ("type", "float16"), ("runtime", "onnxruntime")):
        page.select_option(f"[name={name}]", value)
    page.locator("input[type=search][aria-controls]").fill("Conv")
    answer = page.locator(f"{ROWS} td:nth-child(3) > div").first
    expect(answer).to_have_text("yes")
    page.select_option("[name=opset]", "29")
    expect(answer).to_have_text("no opset 29 is newer than this runtime accepts")
    page.locator(f"{ROWS} a").first.click()
    page.locator("a[href='#Conv_v11_T_double']").first.click()
    expect(page.locator("#Conv_v11_T_double")).to_contain_text("no matching kernel for Conv 11")
    expect(page.locator("#Conv_v11_T_double .oc-command")).to_contain_text("'^Conv_v11_T_double$'")


def test_the_support_page_gives_the_reports_answers_and_keeps_other_domains(visit, site, sample_report):
    page = visit(site.as_uri() + "/support.html?opset=17&type=double&runtime=onnxruntime")
    shown = dict(zip(column(page, 1), column(page, 3), strict=True))
    for op in ("Abs", "Conv", "DFT", "Gemm"):
        answer = sample_report.support(op, opset=17, type="double", runtime="onnxruntime")
        assert shown[op].partition("\n")[0].strip() == f"{answer.answer} {answer.reason}".strip()
    assert any("Binarizer" in op and "at ai.onnx.ml 1" in text for op, text in shown.items())


@pinned
def test_from_an_answer_to_its_limits_and_their_cases(visit, site):
    page = visit(site.as_uri() + "/support.html?opset=17&type=float&runtime=onnxruntime&search=Conv")
    page.get_by_role("link", name="2 limits").click()
    page.get_by_role("link", name="auto_pad=SAME_UPPER with dilations").nth(1).click()
    expect(page.locator("#Conv_v11_auto_pad_SAME_UPPER_with_dilations")).to_contain_text("--suite features")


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


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    if not shutil.which("npm") or subprocess.run(["npm", "pack", "axe-core@4.14.1"], cwd=folder).returncode:
        missing("axe-core")
    with tarfile.open(folder / "axe-core-4.14.1.tgz") as archive:
        return archive.extractfile("package/axe.min.js").read().decode()


def serious(page, axe, within="html"):
    page.evaluate(axe)
    found = page.evaluate("(within) => axe.run(within, {preload: false})", within)["violations"]
    return [
        (v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"])
        for v in found
        if v["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_axe(visit, site, axe, scheme):
    for address in ("index.html?failing=1", "support.html?opset=17&type=double", "onnx-operators/DFT.html#test_dft"):
        assert serious(visit(f"{site.as_uri()}/{address}", color_scheme=scheme), axe) == []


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
    assert serious(page, axe, ".oc") == []
    phone = visit(html / "index.html", width=375)
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
