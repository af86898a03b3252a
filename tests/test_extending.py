"""The recipes of the architecture page, run as they are printed."""

import re
import subprocess
import sys

import pytest
from helpers import ROOT, by_name, cli

import onnx_coverage
from onnx_coverage import Report
from onnx_coverage.cases.suites import SUITES, Registered
from onnx_coverage.report.model import Suite


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path with the recipes' files, and the runtime among them installed as a package."""
    for name, code in re.findall(
        r"(?ms)^```python\n# (\w+\.py)\n(.*?)^```", (ROOT / "docs/architecture.md").read_text()
    ):
        (tmp_path / name).write_text(code)
    about = tmp_path / "tiny_runtime-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny-runtime\nVersion: 1.0\n")
    (about / "RECORD").write_text("tiny_runtime.py,,\n")
    (about / "entry_points.txt").write_text(
        "[onnx_coverage.runtimes]\ntiny = tiny_runtime:DESCRIPTION\nbroken = absent:X\nother = json:loads\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(SUITES, "lengths", Registered(Suite("lengths", "derived", "Lengths"), "lengths"))
    return tmp_path


def test_a_runtime_and_a_suite_take_one_file_each(site, own_cache):
    words = ["run", "--suite", "lengths", "--suite", "extra", "-k", "^neg_|scaler", "--runtime", "tiny,longest=10"]
    done = cli(*words, "-o", site / "r.json")
    statuses = {name: result.status for name, result in by_name(Report.load(site / "r.json"), "tiny").items()}
    assert statuses == {"extra_scaler": "unsupported", "neg_1": "pass", "neg_7": "pass", "neg_64": "unsupported"}
    assert re.search(r"(?s)Scenario.*\ntiny +0 +1 .*Lengths.*\ntiny +2 +3 ", done.stdout)
    assert "### Lengths" in cli("export", site / "r.json", "--format", "markdown").stdout
    assert "unknown tiny option 'speed'" in cli("run", "--runtime", "tiny,speed=1").stderr

    source = site / "tiny_runtime.py"
    source.write_text(source.read_text().replace("[-x]", "[+x, x]"))
    assert "neg_1 [tiny]: pass -> mismatch" in cli(*words, "--baseline", site / "r.json").stdout


@pytest.mark.parametrize(("name", "words"), [("broken", "absent"), ("other", "json:loads is not a Description")])
def test_a_bad_entry_point_is_named(site, name, words):
    with pytest.raises(onnx_coverage.UsageError, match=f"'{name}' cannot start.*{words}"):
        onnx_coverage.run(runtimes=[name])


@pytest.mark.slow
def test_mypy_checks_the_arguments_and_replies_of_tasks(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(
        "from onnx_coverage.runner.calls import call\n"
        "from onnx_coverage.runner.workers import Workers, tasks\n"
        "def use(workers: Workers) -> str:\n"
        "    call(tasks.list_groups, 'node', 1)\n"
        "    return workers.call_or_raise(call(tasks.list_groups, 'node', 'source'), 'list')\n"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", tmp_path / "use.py"], cwd=ROOT, capture_output=True, text=True)
    assert re.findall(r"use.py:(\d): error", done.stdout) == ["4", "5"]
