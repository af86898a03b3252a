"""What the gate takes for a regression, and the options that a runtime team keeps."""

import json
import shutil

import pytest
from helpers import by_name, cli, floats, model_of, report_of, sphinx_build, sphinx_project, write_case
from msgspec.structs import replace

import onnx_coverage
from onnx_coverage import Report
from onnx_coverage.report.changes import compare
from onnx_coverage.report.exports import export
from onnx_coverage.report.merge import merge
from onnx_coverage.report.model import CaseReport, Result, Span, Tolerance
from onnx_coverage.runner import pool
from onnx_coverage.settings import Settings


def kind(old, new):
    return compare(*(CaseReport("a", "node", "", "", {"r": result}) for result in (old, new)), "r").kind


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        *((old, "mismatch", "regression") for old in ("unsupported", "error", "skipped")),
        *((old, "crash", "regression") for old in ("unsupported", "error", "mismatch", "timeout", "skipped")),
        ("mismatch", "timeout", "regression"),
        ("crash", "crash", "none"),
        ("crash", "error", "other"),
        ("mismatch", "unsupported", "other"),
        ("unsupported", "error", "other"),
        ("crash", "pass", "fix"),
    ],
)
def test_a_failure_that_changes(old, new, expected):
    assert kind(Result(old), Result(new)) == expected
    first, later = (Result("pass", spans=(Span(7, 9, "pass"), Span(10, 12, status))) for status in (old, new))
    assert kind(first, later) == expected.replace("other", "none")


@pytest.mark.parametrize(
    ("old", "new", "is_worse"), [(0.5, 4.9, False), (0.5, 5, True), (0.5, None, True), (None, 9, False)]
)
def test_a_discrepancy_that_grows(old, new, is_worse):
    assert (kind(Result("mismatch", old), Result("mismatch", new)) == "regression") == is_worse


def test_loosening_does_not_hide_a_failure_that_grows():
    loosened = Result("pass", 0.5, loosened=Tolerance(atol=9), needs_loosening=True)
    assert (kind(Result("mismatch", 0.5), loosened), kind(Result("mismatch", 0.01), loosened)) == ("fix", "regression")


@pytest.fixture
def project(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_case(tmp_path / "cases" / name)
    assert cli("run", "--cases", "cases", "-o", "baseline.json").returncode == 0
    return tmp_path


def gate(*words):
    return cli("run", "--cases", "cases", "--baseline", "baseline.json", *words)


def test_only_a_tolerance_that_is_needed_is_a_regression(project):
    write_case(project / "cases/b", outputs=[floats(-1.0005, 2)])
    assert gate("--tolerance", "b:rtol=0.5").returncode == 0
    write_case(project / "cases/b", outputs=[floats(-1.01, 2)])
    done = gate("--tolerance", "b:rtol=0.5", "-o", "loose.json")
    assert (done.returncode, "b [onnxruntime]: it now needs a looser tolerance" in done.stdout) == (1, True)
    assert cli("diff", "baseline.json", "loose.json").returncode == 1
    (project / "cases/b/data.json").write_text('{"atol": 0.1}')
    assert gate().returncode == 1
    (project / "cases/b/data.json").unlink()
    shutil.copy("loose.json", "baseline.json")
    assert gate("--tolerance", "b:rtol=0.5").returncode == gate("--tolerance", "b:rtol=0.6").returncode == 0
    write_case(project / "cases/b", outputs=[floats(-3, 2)])
    assert gate("--tolerance", "b:rtol=0.9").returncode == 1


def test_a_filter_compares_only_what_it_selects_and_never_shrinks_the_baseline(project):
    write_case(project / "cases/b", outputs=[floats(0, 0)])
    assert [gate("-k", name).returncode for name in "ab"] == [0, 1]
    assert gate("-k", "a", "-o", "baseline.json").returncode == 2
    assert len(Report.load("baseline.json").cases) == 2
    shutil.rmtree(project / "cases/b")
    assert gate("-k", "a|b").returncode == 1


def test_strict(project):
    report_of({"a": "error"}).save("old.json")
    report_of({"a": "pass"}).save("new.json")
    assert [cli("diff", "old.json", "new.json", *flags).returncode for flags in ([], ["--strict"])] == [0, 1]
    cli("run", "--cases", "cases", "--skip", "b:later", "-o", "baseline.json")
    assert [gate(*flags).returncode for flags in ([], ["--strict"], ["--strict", "--skip", "b:later"])] == [0, 1, 0]
    assert cli("run", "--strict").returncode == 2


def test_a_skip_keeps_its_reason_and_its_place_in_the_total(project):
    done = gate("--skip", "^(?:b|c)$:see https://example.com/1", "-o", "new.json")
    assert (done.returncode, "50.0%  1 skipped" in done.stdout) == (1, True)
    assert by_name(Report.load("new.json"))["b"] == Result("skipped", reason="see https://example.com/1")
    assert gate().stdout.endswith("No changes.\n")  # a skip is not cached
    assert [gate("--skip", text).returncode for text in ("b", "b:", ":why", "(:why")] == [2] * 4


def test_a_run_in_which_no_case_is_readable(project):
    for model in project.glob("cases/*/model.onnx"):
        model.write_bytes(b"")
    done = cli("run", "--cases", "cases", "-o", "baseline.json")
    assert (done.returncode, "no case could be read" in done.stderr, "case a is invalid" in done.stderr) == (
        2,
        True,
        True,
    )
    assert by_name(Report.load("baseline.json"))["a"].passed


def test_a_crash_that_the_retry_survives(tmp_path):
    def run(mood, *words):
        model = model_of("(float[2] x) => (float[2] y) { y = Neg(x) }")
        model.graph.name = mood
        for name in "ab":
            write_case(tmp_path / name, model, [floats(1, -2)], [floats(-1, 2)])
        return cli("run", "--cases", ".", "--runtime", "m=fakes:Moody", "--jobs", 1, *words, cwd=tmp_path)

    done = run("fragile", "-o", "fragile.json")
    report = Report.load(tmp_path / "fragile.json")
    assert [column.survived_crashes for column in report.columns] == [1, 0, 0]
    for text in (done.stdout, export(report, "markdown").decode(), export(report, "junit").decode()):
        assert "m crashed 1 time" in text
    for name, crashes in (("stable", 0), ("worse", 5)):
        replace(report, columns=[replace(report.columns[0], survived_crashes=crashes), *report.columns[1:]]).save(
            tmp_path / name
        )
    statuses = [
        cli("diff", *pair, cwd=tmp_path).returncode for pair in (("stable", "fragile.json"), ("fragile.json", "worse"))
    ]
    assert statuses == [1, 0]
    assert merge([Report.load(tmp_path / name) for name in ("stable", "worse")]).columns[0].survived_crashes == 5
    cli("site", "fragile.json", "-o", "site", cwd=tmp_path)
    assert "m crashed 1 time" in (tmp_path / "site/index.html").read_text()


def test_the_cache_remembers_a_survived_crash(project, own_cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pool.Pool, "retried", property(lambda self: {0}, lambda self, value: None), raising=False)
        first = onnx_coverage.run(cases=["cases"])
    assert first.columns[0].survived_crashes == onnx_coverage.run(cases=["cases"]).columns[0].survived_crashes == 1


OPTIONS = """
[tool.onnx-coverage]
cases = ["cases"]
runtimes = ["mine=reference"]
memory-limit = 900
baseline = "kept.json"
strict = true
skips = { b = "later" }
"""


def test_options_are_kept_once(project):
    (project / "pyproject.toml").write_text(OPTIONS.replace("\n", "\r\n"), encoding="utf-8-sig")
    assert cli("run", "-o", "kept.json").returncode == 0
    assert cli("run", cwd=project / "cases/a").stdout.endswith("No changes.\n")
    assert [result.status for result in by_name(onnx_coverage.run(), "mine").values()] == ["pass", "skipped"]
    assert [answer.runtime for answer in onnx_coverage.check("cases/a").answers] == ["mine"]
    html = sphinx_build(sphinx_project(project / "docs"))
    assert by_name(Report.load(html / "_static/onnx-coverage/report.json"), "mine")["b"].reason == "later"

    given = Settings.of_project(suites=["extra"], skips=["a:now"], memory_limit=5)
    assert (given.cases, len(given.skips), given.memory_limit, given.runtimes[0].label) == ((), 2, 5, "mine")
    (project / "pyproject.toml").write_text(OPTIONS.replace("b = ", "c = "))
    assert [cli("run", *flags).returncode for flags in ([], ["--no-strict"])] == [1, 0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("runtimez = []", "unknown option 'runtimez'"),
        ('suites = "node"', "must be a list"),
        ("timeout = -1", "above 0"),
        ('strict = "yes"', "true or false"),
        ("fail_under = 101", "percentage"),
        ("filter = 3", "regular expression"),
        ("suites = [", "pyproject.toml"),
    ],
)
def test_a_bad_option_names_its_file(project, line, words):
    (project / "pyproject.toml").write_text(f"[tool.onnx-coverage]\n{line}\n")
    done = cli("run", "--cases", "cases")
    assert (done.returncode, "pyproject.toml" in done.stderr, words in done.stderr) == (2, True, True)


def test_the_scoreboard_gets_a_trend_that_grows(tmp_path):
    for day, status in ((1, "error"), (2, "pass"), (2, "pass")):
        report_of({"a": status}, date=f"2027-01-0{day}T00:00:00Z").save(tmp_path / "r.json")
        assert cli("export", "r.json", "--format", "scoreboard", "-o", "out/", cwd=tmp_path).returncode == 0
    versions = [{"name": "onnxruntime", "version": "1.0"}]
    assert json.loads((tmp_path / "out/trend.json").read_text()) == [
        {"date": "01/01/2027 00:00:00", "passed": 0, "failed": 1, "skipped": 0, "versions": versions},
        {"date": "01/02/2027 00:00:00", "passed": 1, "failed": 0, "skipped": 0, "versions": versions},
    ]
    (tmp_path / "out/trend.json").write_text("[{")
    assert cli("export", "r.json", "--format", "scoreboard", "-o", "out/report.json", cwd=tmp_path).returncode == 2
    assert (tmp_path / "out/trend.json").read_text() == "[{"
