"""Releases, and the runtimes that take long to install or load."""

import json
import runpy
import shutil
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import pytest
from helpers import ROOT, by_name, cli, cli_process, missing, pinned, require

import onnx_coverage
from onnx_coverage import UsageError
from onnx_coverage.runtimes import releases
from onnx_coverage.runtimes.registry import BUILT_IN

slow = pytest.mark.slow


def statuses(runtime, **options):
    report = onnx_coverage.run(**{"suites": ["node"]} | options, runtimes=[f"r={runtime}"], inference=["none"])
    return Counter(result.status for result in by_name(report, "r").values()), report.columns[0].versions


@pytest.mark.parametrize(
    "spec", ["onnxruntime,version=../x", "tract,version=>=1", "tvm,version=-r x", "command,version=1"]
)
def test_a_version_is_only_a_version(spec):
    assert cli("run", "--runtime", spec).returncode == 2


@slow
@pinned
def test_an_older_onnxruntime_is_installed_once_beside_the_current_one(own_cache):
    words = [
        "run",
        "--suite",
        "node",
        "--inference",
        "none",
        "--runtime",
        "old=onnxruntime,version=1.24.4",
        "--runtime",
        "onnxruntime",
    ]
    first, second = cli_process(*words), cli_process(*words, "--timeout", 60)
    assert "installing onnxruntime 1.24.4" in first.stderr
    assert (second.stderr, second.stdout) == ("", first.stdout)  # cached: not even a line of progress
    assert "onnxruntime 1.24.4, onnx 1.24.0, onnxruntime 1.32.0" in first.stdout
    passed = [int(line.split()[2]) for line in first.stdout.splitlines() if " CPU  " in line]
    assert passed[0] in (1441, 1446)  # five need a locale
    assert passed[1] > 1700


@slow
def test_installing_without_pip(own_cache, monkeypatch):
    monkeypatch.setattr(releases, "find_spec", lambda name: None)
    releases.install(BUILT_IN["onnxruntime"], "1.24.4", print)
    assert [path.name.split("-")[1] for path in (own_cache / "releases").iterdir()] == ["1.24.4"]
    with pytest.raises(UsageError, match=r"cannot install onnxruntime 0\.0\.1: .*from versions"):
        releases.install(BUILT_IN["onnxruntime"], "0.0.1", print)


@slow
@pinned
@pytest.mark.parametrize("version", ["1.19.2", "1.20.1"])
def test_a_release_that_lacks_an_api_is_skipped(version):
    found, _ = statuses(f"onnxruntime,version={version}", suites=["matrix"], filter="^Cast_v19")
    assert (found["skipped"] > 0, found["pass"] > 0, found["error"]) == (True, True, 0)


@slow
@pinned
def test_a_release_that_cannot_start_says_why():
    with pytest.raises(UsageError, match=r"release 1\.17\.3 does not work with this Python and numpy"):
        statuses("onnxruntime,version=1.17.3")


@slow
@pinned
@pytest.mark.parametrize("spec", ["reference,version=1.20.0", "tract,version=0.21.13", "opencv,version=4.12.0.88"])
def test_other_runtimes_releases(spec):
    found, versions = statuses(spec, filter="^test_(abs|atanh_example|and2d|add_uint8)$")
    assert any(spec.partition("=")[2].startswith(version) for version in versions.values())
    assert found["pass"]
    assert found.keys() <= {"pass", "skipped", "unsupported"}


@slow
@pinned
def test_the_web_runtime_by_version_and_from_node_modules(monkeypatch):
    if not shutil.which("npm"):
        missing("npm")
    found, versions = statuses("onnxruntime-web,version=1.31.1", shard="1/20")
    assert (found["pass"] >= 71, versions["onnxruntime-web"]) == (True, "1.31.1")
    monkeypatch.chdir(releases.release_folder(BUILT_IN["onnxruntime-web"], "1.31.1").parents[1])
    assert statuses("onnxruntime-web", shard="1/20")[0] == found


@slow
@pinned
def test_tvm():
    require("tvm")
    assert statuses("tvm", shard="1/20")[0]["pass"] >= 37


@slow
@pinned
def test_jaxonnxruntime():
    if not find_spec("jaxonnxruntime"):
        missing("jaxonnxruntime")
    found, versions = statuses("jaxonnxruntime.backend", filter="^test_(abs|add|matmul_2d|relu)$")
    assert (found, versions["jaxonnxruntime"]) == ({"pass": 4}, "0.3.0")


def test_the_pages_workflow_takes_the_last_patch_of_five_earlier_releases():
    earlier = runpy.run_path(ROOT / ".github/plan_pages.py")["earlier_releases"]
    found = ["1.9.1", "1.9.0", "1.8.2", "1.8.1", "1.7.0", "1.6.0", "1.5.0", "1.4.0", "1.3.0"]
    assert earlier(found) == ["1.8.2", "1.7.0", "1.6.0", "1.5.0", "1.4.0"]


@slow
def test_the_pages_workflow_plans_jobs_that_parse(tmp_path):
    printed = subprocess.check_output([sys.executable, ROOT / ".github/plan_pages.py"], text=True)
    jobs = json.loads(printed.partition("columns=")[2])
    assert len(onnx_coverage.settings.Settings.create(runtimes=[job["runtime"] for job in jobs]).runtimes) == 12


def test_a_site_is_built_without_the_report_of_a_job_that_broke(tmp_path, in_process):
    onnx_coverage.run(suites=["extra"], filter="(?i)binarizer|scaler", runtimes=["reference"]).save(tmp_path / "r.json")
    assert cli("merge", tmp_path / "r.json", ROOT / "conf/front-page.json", "-o", tmp_path / "all.json").returncode == 0
    report = onnx_coverage.Report.load(tmp_path / "all.json")
    assert [column.label for column in report.columns] == ["reference", "onnxruntime", "static_shape", "dynamic_shapes"]
