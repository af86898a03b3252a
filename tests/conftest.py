import os

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import fcntl
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import onnx_coverage

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """One cache for the whole test run, shared by xdist's workers as it would be by two builds."""
    base = tmp_path_factory.getbasetemp()
    os.environ["XDG_CACHE_HOME"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "onnx-coverage"


def measured_once(**options):
    """While one of xdist's workers measures, the others wait and then find it all cached."""
    with (Path(os.environ["XDG_CACHE_HOME"]).parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return onnx_coverage.run(**options)


@pytest.fixture(scope="session")
def node_report():
    return measured_once(suites=["node"])


@pytest.fixture(scope="session")
def full_report():
    return measured_once(suites=["node", "simple", "extra", "matrix"], runtimes=["onnxruntime", "reference"])
