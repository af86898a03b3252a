"""Programs that stay running, arguments to programs, and fairness to Backends."""

import sys
from pathlib import Path
from unittest import SkipTest

import fakes
import pytest
from helpers import ROOT, by_name, floats, model_of, write_case

import onnx_coverage
from onnx_coverage import UsageError
from onnx_coverage.runtimes.spec import RuntimeSpec

SERVER = """
import json, os, shutil, sys, time
print("a banner", flush=True)
print(json.dumps({"protocol": 1, "name": "moody", "version": sys.argv[1]}), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    model = open(request["model"], "rb").read()
    print('{"log": 1}', "{no json", sep="\\n", flush=True)
    if b"abort" in model: os.abort()
    if b"hang" in model: time.sleep(60)
    status = next((word for word in ("unsupported", "skipped", "error") if word.encode() in model), "done")
    shutil.copy(request["inputs"] + "/input_0.pb", request["outputs"] + "/output_0.pb")
    print(json.dumps({"status": status, "reason": f"pid {os.getpid()}"}), flush=True)
"""


def cases_named(root, names):
    for number, name in enumerate(names):
        model = model_of("(float[1] x) => (float[1] y) { y = Identity(x) }")
        model.graph.name = name
        write_case(root / "cases" / str(number), model, [floats(1)], [floats(1)])
    return {"cases": [root / "cases"], "inference": ["none"], "jobs": 1}


@pytest.mark.slow
def test_a_crash_or_a_hang_costs_one_verdict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my server.py").write_text(SERVER)
    options = cases_named(tmp_path, ["unsupported", "skipped", "error", "abort", "right", "hang", "right"])
    report = onnx_coverage.run(
        **options, runtimes=[f"m=command,run={sys.executable} 'my server.py' 2.5,protocol=1"], timeout=2
    )
    results = list(by_name(report, "m").values())
    assert [r.status for r in results] == ["unsupported", "skipped", "error", "crash", "pass", "timeout", "pass"]
    assert results[0].reason == results[1].reason == results[2].reason  # one process answered them all
    assert results[3].reason == "the program died of SIGABRT"
    assert (report.columns[0].versions["moody"], report.columns[0].survived_crashes) == ("2.5", 0)
    assert str(tmp_path) not in report.to_json().decode()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("raise SystemExit('no licence')", "exited with status 1 before it stated its name: no licence"),
        ("""print('{"protocol": 2, "name": "n", "version": "1"}')""", "speaks protocol 2"),
        ("""print('{"protocol": 1}')""", "broke the protocol"),
    ],
)
def test_a_program_that_does_not_greet(tmp_path, in_process, code, words):
    (tmp_path / "p.py").write_text(code)
    with pytest.raises(UsageError, match=words):
        onnx_coverage.run(suites=["extra"], runtimes=[f"command,run={sys.executable} {tmp_path}/p.py,protocol=1"])


def test_the_example_is_the_one_in_the_guide_and_works():
    example = ROOT / "examples/numpy_server.py"
    assert example.read_text().partition("import json")[2] in (ROOT / "docs/runtime-guide.md").read_text()
    runtime = f"mine=command,run={example},protocol=1"
    report = onnx_coverage.run(suites=["node"], filter="^test_(add|relu)$", runtimes=[runtime], inference=["none"])
    assert [result.status for result in by_name(report, "mine").values()] == ["pass", "unsupported"]


def test_arguments_that_are_paths_still_work_from_a_scratch_folder(tmp_path):
    for name in ("runner", "a.toml", "test"):
        (tmp_path / name).touch()
    spec = RuntimeSpec.parse("command,run=./runner test --config=a.toml 'b c'", tmp_path)
    assert dict(spec.options)["run"] == f"{tmp_path}/runner test --config={tmp_path}/a.toml 'b c'"
    assert str(spec) == "command,run=./runner test --config=./a.toml 'b c'"


class Foreign:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def skip(x):
    raise SkipTest("no such binding")


def test_a_backend_with_arrays_of_its_own_and_a_skip(tmp_path, in_process, monkeypatch):
    monkeypatch.setitem(fakes.MOODS, "foreign", lambda x: (Foreign(x),))
    monkeypatch.setitem(fakes.MOODS, "off", lambda x: [Foreign(2 * x)])
    monkeypatch.setitem(fakes.MOODS, "skip", skip)
    report = onnx_coverage.run(
        **cases_named(tmp_path, ["foreign", "off", "skip", "decline"]), runtimes=["m=fakes:Moody"]
    )
    assert [result.status for result in by_name(report, "m").values()] == ["pass", "mismatch", "skipped", "unsupported"]
    assert "fakes" in report.columns[0].versions


@pytest.mark.parametrize("ask", [lambda cls, model, device="CPU": device != "CUDA", lambda cls, model: False])
def test_is_compatible_gets_the_device_if_it_takes_one(tmp_path, in_process, monkeypatch, ask):
    monkeypatch.setattr(fakes.Moody, "is_compatible", classmethod(ask))
    report = onnx_coverage.run(**cases_named(tmp_path, ["right"]), runtimes=["m=fakes:Moody,device=CUDA"])
    assert by_name(report, "m")["0"].status == "unsupported"


def test_provider_options_reach_the_session(tmp_path, in_process, monkeypatch):
    import onnxruntime

    seen, session = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a, **k: seen.append(k["providers"]) or session(*a, **k)
    )
    onnx_coverage.run(**cases_named(tmp_path, ["right"]), runtimes=["onnxruntime,provider.use_arena=0"], cache=False)
    assert seen == [[("CPUExecutionProvider", {"use_arena": "0"})]]
