import zlib

import pytest
from bs4 import BeautifulSoup
from helpers import DATA, HOSTILE, floats, hostile_report, report_of, sphinx_build, sphinx_project, write_case

from onnx_coverage.site.directives import KINDS

SAVED = f"onnx_coverage_reports = [{str(DATA / 'reports/current.json')!r}]"
PAGES = "onnx_coverage_operator_pages = True"
WITH_OTHER = "Coverage\n========\n\n.. onnx-coverage::\n\n.. toctree::\n\n   other\n"
OTHER = "Other\n=====\n\nSee :onnx:op:`Conv`.\n\n.. list-table::\n\n   * - mine\n"


def soup(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def rows(table):
    return [[cell.get_text().strip() for cell in row.select("th, td")] for row in table.select("tr")]


@pytest.mark.slow
def test_three_lines_give_the_page_and_rebuilds_follow_the_cases(tmp_path):
    write_case(tmp_path / "cases" / "right")
    write_case(tmp_path / "cases" / "wrong", outputs=[floats(-1, 2.5)])
    spy = (
        "import atexit, sys\natexit.register(lambda: open(__file__ + '.loaded', 'w').write(str('onnx' in sys.modules)))"
    )
    html = sphinx_build(sphinx_project(tmp_path, f'onnx_coverage_cases = ["cases"]\n{spy}'))
    page = soup(html / "index.html")
    assert [row[:4] for row in rows(page.select_one(".oc-rates"))[:2]] == [
        ["Scenario", "Passed", "Total", "Pass rate"],
        ["onnxruntime CPU", "1", "2", "50.0%"],
    ]
    assert rows(page.select_one(".oc-domains table"))[1] == [
        "ai.onnx (default)",
        "2",
        "1 (50.0%)",
        "2 (100.0%)",
        "2 (100.0%)",
    ]
    assert rows(page.select_one("table.sphinx-datatable")) == [
        ["test op", "test name", "discrepancies (onnxruntime CPU)", "static shape", "dynamic_shapes"],
        ["Neg", "right", "0.00e+00", "yes", "yes"],
        ["Neg", "wrong", "5.00e-01 mismatch: y[1]: expected 2.5, got 2.0 (1 of 2 differ)", "yes", "yes"],
    ]
    assert (tmp_path / "conf.py.loaded").read_text() == "False"
    assert not (html / "onnx-operators").exists()

    first = (html / "index.html").read_bytes()
    assert (sphinx_build(tmp_path, "html", "-E") / "index.html").read_bytes() == first
    write_case(tmp_path / "cases" / "wrong")
    sphinx_build(tmp_path, "text")  # another builder sees the change first
    assert b"5.00e-01" not in (sphinx_build(tmp_path) / "index.html").read_bytes()


def test_other_pages_are_left_alone_and_operators_can_be_linked(tmp_path):
    html = sphinx_build(sphinx_project(tmp_path, f"{SAVED}\n{PAGES}", index=WITH_OTHER, other=OTHER), "html", "-n")
    other = soup(html / "other.html")
    assets = [tag.get("src") or tag["href"] for tag in other.select("script[src], link[rel=stylesheet]")]
    assert not [asset for asset in assets if "atatables" in asset.lower() or "jquery" in asset or "onnx" in asset]
    assert other.select_one("a:has(.onnx-op)")["href"] == "onnx-operators/Conv.html"
    assert b"Conv onnx:op 1 onnx-operators/Conv.html" in zlib.decompress(
        (html / "objects.inv").read_bytes().split(b"\n", 4)[4]
    )
    assert "tolerances loosened to rtol 0.001, atol 0.001" in (html / "index.html").read_text()
    assert {"report.json", "report.csv"} < {path.name for path in (html / "_static/onnx-coverage").iterdir()}
    sphinx_build(tmp_path)
    assert "onnx-operators/Conv" in (html / "searchindex.js").read_text()

    report_of({"a": "pass"}).save(tmp_path / "abs.json")
    sphinx_build(tmp_path, "html", "-D", "onnx_coverage_reports=abs.json")
    assert [path.name for path in (html / "onnx-operators").iterdir()] == ["Abs.html"]
    assert not soup(html / "other.html").select("a:has(.onnx-op)")


@pytest.mark.parametrize(
    ("builder", "output"),
    [
        ("html", "index.html"),
        ("dirhtml", "p3/index.html"),
        ("singlehtml", "index.html"),
        ("text", "p3.txt"),
        ("latex", "p.tex"),
    ],
)
def test_every_directive_from_myst_in_parallel(tmp_path, builder, output):
    pages = {f"p{n}_md": f"# Page {n}\n\n```{{onnx-coverage-{kind}}}\n```\n" for n, kind in enumerate(KINDS, 1)}
    index = "# Coverage\n\n```{onnx-coverage}\n:columns: reference\n```\n\n```{toctree}\n:glob:\np*\n```\n"
    history = f"onnx_coverage_history = [{str(DATA / 'reports/older.json')!r}]"
    conf = f"project = 'p'\nextensions.append('myst_parser')\n{SAVED}\n{PAGES}\n{history}"
    built = sphinx_build(sphinx_project(tmp_path, conf, index_md=index, **pages), builder, "-j", "auto")
    assert "test_gemm_alpha" in (built / output).read_text().replace("\\_\\allowbreak{}", "_")
    if builder == "dirhtml":
        for link in soup(built / output).select(".oc a[href]"):
            assert (built / "p3" / link["href"].partition("#")[0] / "index.html").is_file()
    if builder == "singlehtml":
        ids = [tag["id"] for tag in soup(built / output).select(".oc[id], .oc [id]")]
        assert len(ids) == len(set(ids))


def test_operator_pages_go_with_their_option(tmp_path):
    for conf, is_there in ((PAGES, True), ("", False)):
        html = sphinx_build(sphinx_project(tmp_path, f"{SAVED}\n{conf}"))
        assert (html / "onnx-operators/Abs.html").exists() == is_there


def test_text_stays_text(tmp_path):
    hostile_report().save(tmp_path / "r.json")
    sphinx_project(tmp_path, f"onnx_coverage_reports = ['r.json']\n{PAGES}\nproject = 'p'")
    html = sphinx_build(tmp_path)
    assert [row.select("td")[1].get_text() for row in soup(html / "index.html").select(".oc-cases tbody tr")].count(
        HOSTILE[0]
    ) == 1
    for page in html.rglob("*.html"):
        assert not soup(page).select("img[onerror]"), page
        assert "\x1b" not in page.read_text()
    assert len(list((html / "onnx-operators").iterdir())) == len(HOSTILE)
    assert HOSTILE[2] in (sphinx_build(tmp_path, "text") / "index.txt").read_text()
    assert "\x00" not in (sphinx_build(tmp_path, "latex") / "p.tex").read_text()


def test_history(tmp_path):
    report_of({"a": "pass", "b": "error"}, date="2026-12-01T00:00:00Z").save(tmp_path / "history/z.json")
    report_of({"a": "pass", "b": "pass"}, date="2026-12-08T00:00:00Z").save(tmp_path / "history/a.json")
    report_of({"a": "crash", "b": "pass"}).save(tmp_path / "history/now.json")
    conf = "onnx_coverage_reports = ['history/now.json']\nonnx_coverage_history = ['history']"
    history = soup(sphinx_build(sphinx_project(tmp_path, conf)) / "index.html").select_one(".oc-history")
    assert rows(history.table)[1:] == [
        ["2026-12-01", "1 (50.0%) 1.0"],
        ["2026-12-08", "2 (100.0%) 1.0"],
        ["2027-01-02", "1 (50.0%) 1.0"],
    ]
    assert len(history.select("circle")) == 3
    assert "a [onnxruntime]: pass -> crash" in history.get_text()


@pytest.mark.parametrize(
    ("conf", "words"),
    [
        ("onnx_coverage_suites = 'node'", "suites must be a list: write ['node']"),
        ("onnx_coverage_reports = 'r.json'", "reports must be a list"),
        ("onnx_coverage_suites = ['nod']", "unknown suite 'nod'"),
        ("onnx_coverage_tolerances = ['dft']", "tolerances must look like"),
        ("onnx_coverage_jobs = 'many'", "jobs must be a number"),
        ("onnx_coverage_reports = ['absent.json']", "cannot read the report"),
        ("onnx_coverage_cases = ['broken']", "case broken is invalid: model.onnx"),
    ],
)
def test_bad_configuration_names_the_cause(tmp_path, conf, words):
    (write_case(tmp_path / "broken") / "model.onnx").write_text("junk")
    assert words in sphinx_build(sphinx_project(tmp_path, conf), status=1 if "broken" in conf else 2)


def test_another_datatables_version_comes_from_the_cdn(tmp_path):
    html = sphinx_build(sphinx_project(tmp_path, f"{SAVED}\ndatatables_version = '2.3.4'"))
    assert "https://cdn.datatables.net/v/dt/dt-2.3.4/" in (html / "index.html").read_text()
