import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest
from fakes import borrow
from helpers import by_name, cli_process, floats, model_of, write_case

import onnx_coverage
from onnx_coverage import Report


def moody_cases(root, moods):
    for mood in moods:
        model = model_of("(float[2] x) => (float[2] y) { y = Neg(x) }")
        model.graph.name = mood
        write_case(root / mood, model, [floats(1, -2)], [floats(-1, 2)])
    return root


def test_each_misbehaviour_gets_its_status_and_costs_nothing_else(tmp_path, monkeypatch):
    expected = {
        **dict.fromkeys(("right", "flood", "scribble", "borrow", "telemetry"), "pass"),
        **dict.fromkeys(("nan", "wider", "axis", "nothing", "empty", "python_list"), "mismatch"),
        **dict.fromkeys(("decline", "not_implemented", "incompatible"), "unsupported"),
        **dict.fromkeys(("abort", "exit", "eat", "no_memory"), "crash"),
        "raise": "error",
        "hang": "timeout",
    }
    monkeypatch.chdir(moody_cases(tmp_path, expected))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    report = onnx_coverage.run(cases=["."], runtimes=["m=fakes:Moody", "onnxruntime"], timeout=3, memory_limit=600)
    results = by_name(report, "m")
    assert {name: result.status for name, result in results.items()} == expected
    assert "memory limit of 600 MB" in results["eat"].reason
    assert results["exit"].reason == "it called sys.exit(0)"
    assert "SIGABRT" in results["abort"].reason
    assert results["raise"].reason == "bad file a.bin at <object object at 0x…>"
    assert all(result.passed for case in report.cases for label, result in case.results.items() if label != "m")
    assert not (tmp_path / "litter.txt").exists()


@pytest.mark.usefixtures("in_process")
def test_outputs_may_borrow_the_memory_of_inputs_in_check_and_the_library_too(tmp_path):
    folder = moody_cases(tmp_path, ["borrow"]) / "borrow"
    assert onnx_coverage.check(folder, ["fakes:Moody"]).ok
    onnx_coverage.OnnxBackendTest(folder).run(lambda model: None, lambda _, x: borrow(x))


def test_a_backend_cannot_change_the_verdicts_of_others(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = model_of("(float[1] x) => (float[1] y) { y = Div(x, x) }")
    folder = write_case(tmp_path / "nan", model, [floats(0)], [floats("nan")])
    report = onnx_coverage.run(cases=[folder], runtimes=["fakes:Meddling", "reference"], jobs=1, cache=False)
    assert by_name(report, "reference")["nan"].passed


@pytest.mark.parametrize(("mood", "words"), [("full_disk", "No space left"), ("lazy", "cannot start.*no_such_engine")])
def test_what_is_no_verdict_stops_the_run(tmp_path, mood, words):
    with pytest.raises(onnx_coverage.UsageError, match=words):
        onnx_coverage.run(cases=[moody_cases(tmp_path, [mood])], runtimes=["fakes:Moody"])


def test_a_program_may_leave_a_helper_running(tmp_path):
    (tmp_path / "runner").write_text('#!/bin/sh\nsleep 60 &\ncp "$2/input_0.pb" "$3/output_0.pb"\n')
    (tmp_path / "runner").chmod(0o755)
    options = {"cases": [write_case(tmp_path / "c", outputs=[floats(1, -2)])], "timeout": 20}
    assert by_name(onnx_coverage.run(runtimes=[f"p=command,run={tmp_path}/runner"], **options), "p")["c"].passed


def test_a_crash_that_an_earlier_case_caused_is_not_blamed_on_a_later_one(tmp_path):
    report = onnx_coverage.run(
        cases=[moody_cases(tmp_path, ["poison", "poisoned"])], runtimes=["m=fakes:Moody"], jobs=1
    )
    assert [result.status for result in by_name(report, "m").values()] == ["pass", "pass"]


def gone(processes, seconds=5):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(alive, processes))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_main_process(tmp_path, number):
    marker = tmp_path / "hanging"
    words = ["onnx-coverage", "run", "--cases", moody_cases(tmp_path / "cases", ["hang"]), "--runtime", "fakes:Moody"]
    environment = os.environ | {"HANGING": str(marker), "TMPDIR": str(tmp_path)}
    # A shell that runs tests in the background would have them ignore SIGINT.
    main = subprocess.Popen(
        words,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not marker.exists():
        assert main.poll() is None
        time.sleep(0.05)
    family = psutil.Process(main.pid).children(recursive=True)
    main.send_signal(number)
    assert "Traceback" not in main.communicate()[1]
    assert len(family) >= 2
    assert gone(family)


@pytest.mark.slow
def test_fifty_kills_at_random_moments(tmp_path, own_cache):
    output = tmp_path / "report.json"
    words = ["run", "--suite", "extra", "--suite", "simple", "-o", output]
    start = time.monotonic()
    assert cli_process(*words, "--no-cache").returncode == 0
    duration, right = time.monotonic() - start, Report.load(output).cases
    moments = random.Random(0)
    for attempt in range(50):
        # A new locale setting every few times makes the run measure again, into the same cache.
        environment = os.environ | {"TMPDIR": str(tmp_path), "LC_PAPER": str(attempt // 3)}
        main = subprocess.Popen(["onnx-coverage", *words], env=environment, stdout=subprocess.DEVNULL)
        time.sleep(moments.uniform(0, min(duration, 1.0)))
        family = psutil.Process(main.pid).children(recursive=True)
        main.kill()
        main.wait()
        assert gone(family)
        assert Report.load(output).cases == right
    assert cli_process(*words, env=environment).returncode == 0
    assert Report.load(output).cases == right


def test_one_job_or_many_cached_or_not(node_report):
    assert onnx_coverage.run(suites=["node"], jobs=1, cache=False).cases == node_report.cases


def test_a_script_needs_no_main_guard_and_loads_no_runtime(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, onnx_coverage\nprint('once')\n"
        "print(len(onnx_coverage.run(suites=['extra'], filter='scaler', cache=False).cases))\n"
        "print({'onnx', 'onnxruntime', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "once\n1\nset()\n"
