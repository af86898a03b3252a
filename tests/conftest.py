import os

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import locale
import pickle
import sys
from pathlib import Path

import pytest
from helpers import measured_once
from hypothesis import settings

from onnx_coverage.runner import pool, store
from onnx_coverage.runtimes import model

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


@pytest.fixture
def in_process(monkeypatch, tmp_path_factory):
    """Makes workers' calls in this process, which saves a second for each worker. Not for what may crash."""

    def map_here(self, calls, timeout, setup=None):
        store.store_at.cache_clear()
        if setup and calls:
            setup.run()
        for index, call in enumerate(calls):
            yield index, pickle.loads(pickle.dumps(call.run()))

    monkeypatch.setattr(pool.Pool, "map", map_here)
    monkeypatch.setattr(pool.Pool, "start", lambda self, setup: None)
    monkeypatch.setattr(model, "SCRATCH", tmp_path_factory.mktemp("worker"))
    before = locale.setlocale(locale.LC_ALL)
    yield
    locale.setlocale(locale.LC_ALL, before)  # onnxruntime's StringNormalizer changes it


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whole suites are run only by `make test-slow`."""
    for item in items:
        if {"node_report", "full_report"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def sample_report():
    """A few operators in every built-in suite."""
    ops = "abs|attention_3d|binarizer|conv|dft|gemm|label_?encoder|adam"
    options = {"filter": f"(?i)^(test_(ai_onnx_ml_)?|extra_)?({ops})(_|$)", "runtimes": ["onnxruntime", "reference"]}
    return measured_once(suites=["node", "simple", "extra", "matrix", "features"], **options)


@pytest.fixture(scope="session")
def node_report():
    return measured_once(suites=["node"])


@pytest.fixture(scope="session")
def full_report():
    return measured_once(suites=["node", "simple", "extra", "matrix"], runtimes=["onnxruntime", "reference"])
