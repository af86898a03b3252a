import resource
import signal
import subprocess
import sys

import pytest
from helpers import HOSTILE, cli, cli_process, hostile_report, report_of, write_case

from onnx_coverage import Report


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report_of({"a": "pass"}).save("old.json")
    (tmp_path / "cut.json").write_bytes((tmp_path / "old.json").read_bytes()[:50])
    (tmp_path / "empty").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --cases absent -o old.json", "absent does not exist"),
        ("run --cases empty -o old.json", "no case in"),
        ("run --cases old.json", "not a folder"),
        ("run -k ( -o old.json", "not a regular expression"),
        ("run --suite extra -k nothing -o old.json", "no case matches 'nothing'"),
        ("run --suite nodes", "invalid choice"),
        ("run --runtime onnxruntime,speed=1", "unknown onnxruntime option 'speed'"),
        ("run --runtime onnxruntime,basic", "option=value"),
        ("run --runtime reference --runtime reference", "two runtimes are labelled"),
        ("run --runtime static_shape=reference", "cannot be the label"),
        ("run --jobs 0", "jobs must be"),
        ("run --timeout nan", "timeout must be"),
        ("run --memory-limit -1", "memory limit must be"),
        ("run --suite extra --memory-limit 1 --no-cache", "memory limit of 1 MB"),
        ("run --shard 0/3", "from 1 to N"),
        ("run --tolerance dft", "REGEX:atol"),
        ("run --tolerance dft:tol=1", "unknown tolerance"),
        ("run --fail-under 101", "not a percentage"),
        ("run --baseline cut.json -o old.json", "cut short"),
        ("run -o empty", "it is a folder"),
        ("run -o old.json/report.json", "not a folder"),
        ("cases --suite extra --python", "prints one case"),
        ("cases --suite extra -k scaler --write old.json", "cannot write"),
        ("diff old.json absent.json", "cannot read the report absent.json"),
        ("merge old.json cut.json -o old.json", "cut short"),
        ("export old.json --format badge --column gpu", "unknown column 'gpu'"),
        ("export old.json --format csv -o old.json", "the report itself"),
        ("site cut.json -o empty", "cut short"),
        ("site old.json -o old.json", "not a folder"),
        ("site old.json -o empty --history cut.json", "cut short"),
        ("check absent.onnx", "does not exist"),
        ("check old.json", "not an ONNX file"),
        ("check empty", "model.onnx is missing"),
        ("check old.json --dim N", "NAME=SIZE"),
    ],
)
def test_bad_input(here, words, message):
    before = {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}
    done = cli(*words.split())
    assert done.returncode == 2
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in here.rglob("*") if path.is_file()} == before


def full_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize("words", ["run --suite extra -o old.json", "site old.json -o site"])
def test_a_full_disk_leaves_what_was_there(here, own_cache, words):
    assert cli("site", "old.json", "-o", "site").returncode == 0
    before = {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}
    done = cli_process(*words.split(), preexec_fn=full_disk)
    assert (done.returncode, "Traceback" in done.stderr, "File too large" in done.stderr) == (2, False, True)
    assert {
        path: path.read_bytes() for path in here.rglob("*") if path.is_file() and own_cache not in path.parents
    } == before


@pytest.mark.usefixtures("in_process")
def test_writing_cases_keeps_files_that_are_not_ours(here):
    write = ["cases", "--suite", "extra", "-k", "scaler", "--write", "out"]
    assert cli(*write).returncode == 0
    (here / "out/extra_scaler/notes.txt").write_text("mine")
    assert cli(*write).returncode == 0
    assert (here / "out/extra_scaler/notes.txt").read_text() == "mine"
    theirs = (write_case(here / "other/extra_scaler") / "model.onnx").read_bytes()
    assert "not written by onnx-coverage" in cli(*write[:-1], "other").stderr
    assert (here / "other/extra_scaler/model.onnx").read_bytes() == theirs


def test_a_site_removes_only_its_own_files(here):
    hostile_report().save("hostile.json")
    assert cli("site", "hostile.json", "-o", "site").returncode == 0
    assert len(list((here / "site/onnx-operators").iterdir())) == len(HOSTILE)
    (here / "site/onnx-operators/mine.html").write_text("mine")
    assert cli("site", "old.json", "-o", "site").returncode == 0
    assert sorted(path.name for path in (here / "site/onnx-operators").iterdir()) == ["Abs.html", "mine.html"]
    assert sorted(path.name for path in here.iterdir()) == ["cut.json", "empty", "hostile.json", "old.json", "site"]


@pytest.mark.usefixtures("in_process")
def test_odd_folder_names_stay_text(here):
    for name in ("<b>&", "=1+1", "\x1b[31m", "new\nline", "日本語", "caf\udce9"):
        write_case(here / "tree" / name)
    done = cli("run", "--cases", "tree", "-o", "r.json")
    assert done.returncode == 0
    assert [case.results["onnxruntime"].status for case in Report.load("r.json").cases] == ["pass"] * 6
    listing = cli("cases", "--cases", "tree").stdout
    assert ("\x1b" in listing, len(listing.splitlines())) == (False, 6)
    assert cli("cases", "--cases", "tree", "--write", "out").returncode == 0
    assert len(list((here / "out").glob("*/model.onnx"))) == 6


def test_commands_that_read_reports_load_neither_onnx_nor_numpy(here):
    code = (
        "import sys; from onnx_coverage.cli import main\n"
        "for words in ('diff old.json old.json', 'merge old.json -o m.json', 'export old.json --format junit', 'site old.json -o s'):\n"
        "    assert main(words.split()) == 0\n"
        "print({'onnx', 'onnxruntime', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


@pytest.mark.usefixtures("in_process")
def test_a_shard_neither_replaces_nor_stands_in_for_a_baseline(tmp_path):
    for name in "ab":
        write_case(tmp_path / "cases" / name)
    run = ["run", "--cases", "cases"]
    assert cli(*run, "--shard", "1/2", "-o", "1.json", cwd=tmp_path).returncode == 0
    for words in (["--shard", "2/2"], ["--shard", "1/2", "-o", "1.json"]):
        done = cli(*run, "--baseline", "1.json", *words, cwd=tmp_path)
        assert (done.returncode, "one shard" in done.stderr) == (2, True)
    for format in ("markdown", "badge"):
        assert "shard 1" in cli("export", tmp_path / "1.json", "--format", format).stdout


@pytest.mark.usefixtures("in_process")
def test_a_new_namesake_is_no_regression(tmp_path):
    write_case(tmp_path / "cases/conv/basic")
    cli("run", "--cases", "cases", "-o", "old.json", cwd=tmp_path)
    write_case(tmp_path / "cases/pool/basic")
    done = cli("run", "--cases", "cases", "--baseline", "old.json", cwd=tmp_path)
    assert done.stdout.endswith(
        "pool/basic: pass [onnxruntime], pass [static_shape], pass [dynamic_shapes]\nNo regressions.\n"
    )
