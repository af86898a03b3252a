"""Containers' quotas, and how many workers a run starts."""

import os
import shutil
from types import SimpleNamespace

import proclimits
import pytest
from helpers import by_name, floats, model_of, write_case

import onnx_coverage
from onnx_coverage.runner import machine, pool


@pytest.fixture
def container(monkeypatch):
    def limit(cpus=None, megabytes=None, cores=64):
        monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(cores), raising=False)
        monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: cpus)
        monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=megabytes * 2**20))
        machine.usable_megabytes.cache_clear()

    yield limit
    machine.usable_megabytes.cache_clear()


@pytest.mark.parametrize(
    ("cpus", "megabytes", "cores", "jobs"),
    [(1.5, 9000, 64, 2), (0.2, 9000, 64, 1), (None, 9000, 3, 3), (None, 1300, 64, 3), (8, 100, 64, 1)],
)
def test_the_default_job_count(container, cpus, megabytes, cores, jobs):
    container(cpus, megabytes, cores)
    assert machine.default_jobs() == jobs


def cases_that(mood, folder, number):
    model = model_of("(float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.name = mood
    write_case(folder / "0", model, [floats(1, -2)], [floats(-1, 2)])
    for copy in range(1, number):
        shutil.copytree(folder / "0", folder / str(copy))
    return {"cases": [folder], "runtimes": ["m=fakes:Moody"]}


def test_a_worker_may_take_half_of_the_container(container, tmp_path):
    container(megabytes=600)
    assert "memory limit of 300 MB" in by_name(onnx_coverage.run(**cases_that("large", tmp_path, 1)), "m")["0"].reason


@pytest.mark.slow
def test_workers_that_do_not_fit_together_cost_no_verdict(container, tmp_path, monkeypatch):
    container(megabytes=1000)
    retired, retire = [], pool.Pool._retire
    monkeypatch.setattr(pool.Pool, "_retire", lambda *arguments: retired.append(retire(*arguments)))
    report = onnx_coverage.run(**cases_that("large", tmp_path, 6), jobs=3)
    assert retired
    assert ({result.status for result in by_name(report, "m").values()}, report.columns[0].survived_crashes) == (
        {"pass"},
        0,
    )


def test_one_case_starts_one_worker(tmp_path, monkeypatch):
    started, process = [], pool.Process
    monkeypatch.setattr(pool, "Process", lambda *arguments: started.append(1) or process(*arguments))
    monkeypatch.setattr(pool, "_PATIENCE", 60)  # a busy machine must not change the count
    onnx_coverage.run(cases=[write_case(tmp_path)], jobs=16, cache=False)
    assert len(started) == 1
