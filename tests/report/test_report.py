import json

import pytest
from helpers import DATA, by_name, cli, floats, report_of, write_case
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import onnx_coverage
from onnx_coverage import Report, UsageError
from onnx_coverage.report.diff import diff
from onnx_coverage.report.merge import merge
from onnx_coverage.report.model import STATUSES, CaseReport, Cell, Column, Result, Shard, Worst
from onnx_coverage.report.summary import tally

TEXT = st.text(st.characters(codec="utf-8"), max_size=8)
RESULTS = st.builds(
    Result,
    status=st.sampled_from(STATUSES),
    max_abs_error=st.none() | st.floats(0, allow_infinity=False),
    reason=TEXT,
    worst=st.none() | st.builds(Worst, TEXT, st.tuples(st.integers(0, 9)), TEXT, TEXT),
)
CASES = st.builds(
    CaseReport, TEXT, st.just("node"), TEXT, TEXT, st.fixed_dictionaries({"a": RESULTS, "static_shape": RESULTS})
)
REPORTS = st.lists(CASES, min_size=1, max_size=8, unique_by=lambda case: case.name).map(
    lambda cases: Report(sorted(cases, key=lambda case: case.name), [Column("a", "a", "runtime", "a")])
)


@given(REPORTS)
def test_a_report_survives_its_file_with_one_case_to_a_line(tmp_path_factory, report):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    report.save(path)
    assert Report.load(path) == report
    assert sum(line.startswith(b'{"name":') for line in path.read_bytes().split(b"\n")) == len(report.cases)
    json.loads(path.read_bytes(), parse_constant=pytest.fail)


@given(REPORTS, st.integers(1, 5), st.randoms())
def test_merging_undoes_sharding(report, count, random):
    shards = [replace(report, cases=report.cases[i::count], shard=Shard(i + 1, count, "s")) for i in range(count)]
    random.shuffle(shards)
    assert merge(shards) == report
    if count > 1:
        with pytest.raises(UsageError, match=f"missing shards of a: {shards[0].shard.index}/{count}$"):
            merge(shards[1:])


@pytest.mark.parametrize("path", sorted((DATA / "reports").glob("*.json")), ids=lambda path: path.name)
def test_format_1_opens_whole(path):
    saved, again = json.loads(path.read_bytes()), json.loads(Report.load(path).to_json())
    assert saved["format"] == 1
    kinds = [column.pop("kind") for column in again["columns"]]
    assert {key: again[key] for key in saved} == saved
    assert kinds == [column["label"] if "shape" in column["label"] else "runtime" for column in again["columns"]]


def test_what_format_1_leaves_unsaid_is_filled_in(tmp_path):
    columns = [{"label": "dynamic_shapes (onnx 1.22.0)", "title": "d"}, {"label": "x", "title": "x", "spec": "x"}]
    cases = [
        {"name": "a", "suite": s, "domain": "", "op": "", "results": {}} for s in ("cases", "matrix", "extra", "real")
    ]
    (tmp_path / "r.json").write_text(json.dumps({"format": 1, "columns": columns, "cases": cases}))
    report = Report.load(tmp_path / "r.json")
    assert [column.kind for column in report.columns] == ["dynamic_shapes", "runtime"]
    assert [(suite.name, suite.kind) for suite in report.suites] == [
        ("real", "official"),
        ("extra", "added"),
        ("matrix", "derived"),
        ("cases", "folders"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_on_windows(tmp_path, encoding):
    report = report_of({"é": "pass"})
    (tmp_path / "r.json").write_text(report.to_json().decode(), encoding, newline="\r\n")
    assert Report.load(tmp_path / "r.json") == report


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (report_of({"a": "pass"}).to_json()[:-9], "cut short"),
        (b'{"format": 2, "cases": "new"}', "format 2.*upgrade"),
        (b"[]", "not a report"),
        (b"[" * 100_000, "not a report"),
        (report_of({"a": "pass"}).to_json().replace(b"pass", b"fine"), "fine"),
        (report_of({"a": "pass", "b": "pass"}).to_json().replace(b'"b"', b'"a"'), "twice"),
    ],
    ids=range(6),
)
def test_unusable_reports(tmp_path, content, words):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(UsageError, match=words):
        Report.load(tmp_path / "r.json")


def test_a_rate_is_never_rounded_up_to_all():
    report = report_of({str(n): "pass" if n else "skipped" for n in range(3000)})
    assert str(tally(report.cases, "onnxruntime")) == "2999 (99.9%)"


def test_three_shards_equal_one_run(node_report):
    shards = [onnx_coverage.run(suites=["node"], shard=f"{index}/3") for index in (3, 1, 2)]
    assert max(len(s.cases) for s in shards) - min(len(s.cases) for s in shards) <= 1
    merged = merge(shards)
    assert (merged.columns, merged.shard) == (node_report.columns, None)
    # Each shard keeps a snippet for each of its own faults, so together they have more of them.
    for joined, whole in zip(merged.cases, node_report.cases, strict=True):
        assert replace(joined, snippet="") == replace(whole, snippet="")
        assert joined.snippet == whole.snippet or not whole.snippet


def test_two_releases_measured_in_two_environments_become_two_columns():
    merged = merge([Report.load(DATA / "reports" / name) for name in ("current.json", "older.json")])
    assert [(c.label, c.versions["onnxruntime"]) for c in merged.runtimes[::2]] == [
        ("onnxruntime", "1.32.0"),
        ("old", "1.24.4"),
    ]
    assert "static_shape (onnx 1.22.0)" in [column.label for column in merged.columns]
    assert tally(merged.cases, "old").counts["not measured"] > 0


def test_conflicts_are_refused():
    with pytest.raises(UsageError, match=r"a \[onnxruntime\] is pass in one report, error"):
        merge([report_of({"a": "pass"}), report_of({"a": "error"})])
    with pytest.raises(UsageError, match="label one run"):
        merge([report_of({"a": "pass"}), report_of({"b": "pass"}, version="2.0")])
    halves = [replace(report_of({str(i): "pass"}), shard=Shard(i, 2, f"selection {i}")) for i in (1, 2)]
    with pytest.raises(UsageError, match="another selection"):
        merge(halves)


@pytest.mark.parametrize(
    ("new", "regressed", "heading"),
    [
        (report_of({"a": "skipped", "b": "error"}), True, "Regressions"),
        (report_of({"b": "error"}), True, "Vanished cases that passed (regressions)"),
        (report_of({"a": "pass", "b": "error"}, label="other"), True, "Vanished columns (regressions)"),
        (report_of({"a": "pass"}), False, "Vanished cases that failed"),
        (report_of({"a": "pass", "b": "pass"}), False, "Fixes"),
        (report_of({"a": "pass", "b": "unsupported"}), False, "Failing in another way"),
        (report_of({"a": "pass", "b": "error", "c": "error"}), False, "New cases"),
    ],
)
def test_diff(new, regressed, heading):
    changes = diff(report_of({"a": "pass", "b": "error"}), new)
    assert (changes.regressed, changes.sections()[0].heading) == (regressed, heading)


@pytest.mark.usefixtures("in_process")
def test_the_gate(tmp_path):
    for name in "ab":
        write_case(tmp_path / "cases" / name)
    run, baseline = ["run", "--cases", tmp_path / "cases"], tmp_path / "baseline.json"
    assert cli(*run, "-o", baseline).returncode == 0
    assert cli(*run, "--baseline", baseline, "--shard", "2/2", "--fail-under", 100).returncode == 0
    assert cli(*run, "--baseline", baseline, "-k", "a").returncode == 0

    write_case(tmp_path / "cases" / "b", outputs=[floats(-1.01, 2)])
    done = cli(*run, "--baseline", baseline, "-o", baseline)
    assert (done.returncode, "b [onnxruntime]: pass -> mismatch" in done.stdout) == (1, True)
    assert by_name(Report.load(baseline))["b"].passed
    assert [cli(*run, "--fail-under", bar, "-o", tmp_path / "new.json").returncode for bar in (50, 50.1)] == [0, 1]
    assert [
        cli("diff", *pair).returncode for pair in ((baseline, tmp_path / "new.json"), (tmp_path / "new.json", baseline))
    ] == [1, 0]
    assert cli(*run, "--baseline", baseline, "--tolerance", "^b$:atol=0.1").returncode == 1


def test_only_a_matrix_cell_without_a_case_is_unknown():
    [case] = report_of({"a": "invalid"}).cases
    cell = replace(case, cell=Cell(1, 5, "T", "float"))
    assert tally([case, cell], "onnxruntime").counts == {"invalid": 1, "unknown": 1}
