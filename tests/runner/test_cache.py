"""A stale verdict is a wrong verdict: one test for each cause."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import by_name, floats, model_of, write_case, write_data_set

import onnx_coverage
from onnx_coverage import Report, cache, fingerprint
from onnx_coverage.cases.matrix.derive import Derivation
from onnx_coverage.runner import pool

EVERYTHING = {"onnxruntime", "static_shape", "dynamic_shapes"}


@pytest.fixture
def case(tmp_path):
    return write_case(tmp_path / "c")


@pytest.fixture
def measured(case, own_cache, monkeypatch, request):
    """Runs, and returns the scenarios that were really measured. `.report` is the last report."""
    if not request.node.get_closest_marker("slow"):
        request.getfixturevalue("in_process")
    calls, real_map = [], pool.Pool.map

    def spy(self, batch, *args):
        calls.extend(call.arguments[3] for call in batch if call.function.endswith(":grade"))
        return real_map(self, batch, *args)

    def run(**options):
        calls.clear()
        run.report = onnx_coverage.run(cases=[case], jobs=1, **options)
        run.status = next(iter(run.report.cases[0].results.values())).status
        return {scenario.label for scenario in calls}

    monkeypatch.setattr(pool.Pool, "map", spy)
    return run


def overlay(tmp_path, monkeypatch, package):
    """A second installation of a package, first on the path, that the test may change."""
    site, installed = tmp_path / "site", distribution(package)
    record = next(path for path in installed.files if path.name == "RECORD").locate().parent
    shutil.copytree(record, site / record.name)
    shutil.copytree(record.parent / package, site / package, copy_function=os.symlink)
    for libraries in record.parent.glob(f"{package}.libs"):
        (site / libraries.name).symlink_to(libraries)
    monkeypatch.syspath_prepend(site)
    return site / package, site / record.name


def forge(path, old, new):
    """Change a file but not its size or its time."""
    before, content = path.stat(), path.read_bytes()
    assert old in content
    path.unlink()
    path.write_bytes(content.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_nothing_changed(measured):
    assert measured() == EVERYTHING
    first = measured.report
    assert measured() == set()
    assert measured.report == first
    assert measured(cache=False) == EVERYTHING


def test_a_case_file_with_the_same_size_and_time(measured, case):
    measured()
    forge(case / "test_data_set_0/output_0.pb", floats(2).tobytes(), floats(3).tobytes())
    assert (measured(), measured.status) == (EVERYTHING, "mismatch")


def test_external_data(measured, case):
    model = model_of("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(floats(10, 20), "w"))
    onnx.save(model, case / "model.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    write_data_set(case / "test_data_set_0", [floats(1, 2)], [floats(11, 22)])
    assert (measured(), measured.status) == (EVERYTHING, "pass")
    forge(case / "w.bin", floats(20).tobytes(), floats(30).tobytes())
    assert (measured(), measured.status) == (EVERYTHING, "mismatch")


def test_tolerances(measured, case):
    write_case(case, outputs=[floats(-1.1, 2)])
    measured()
    assert (measured(tolerances={"c": {"atol": 0.5}}), measured.status) == ({"onnxruntime"}, "pass")
    assert (measured(), measured.status) == (set(), "mismatch")
    (case / "data.json").write_text('{"atol": 0.5}')
    assert (measured(), measured.status) == (EVERYTHING, "pass")


def test_options_but_not_labels(measured):
    measured()
    assert measured(runtimes=["onnxruntime,optimize=none"]) == {"onnxruntime"}
    assert measured(runtimes=["renamed=onnxruntime"]) == set()


def test_a_rebuilt_runtime(measured, tmp_path, monkeypatch):
    home, _ = overlay(tmp_path, monkeypatch, "onnxruntime")
    measured()
    assert measured() == set()
    forge(home / "__init__.py", b"Microsoft", b"microsoft")
    assert measured() == {"onnxruntime"}


def test_a_hard_link_to_an_installed_file_changes_nothing(measured, tmp_path, monkeypatch):
    """As uv makes when it installs the same package into another environment."""
    home, _ = overlay(tmp_path, monkeypatch, "onnxruntime")
    forge(home / "__init__.py", b"Microsoft", b"Microsoft")
    measured()
    before = (home / "__init__.py").stat().st_ctime_ns
    (tmp_path / "link").hardlink_to(home / "__init__.py")
    assert (home / "__init__.py").stat().st_ctime_ns > before
    assert measured() == set()


def test_grading_imports_no_part_that_the_cache_leaves_out():
    code = """if True:
        import sys
        from onnx_coverage.cases.suites import SUITES
        from onnx_coverage.runtimes.registry import BUILT_IN
        for module in (
            "onnx_coverage.runner.tasks", "onnx_coverage.runner.measure", "onnx_coverage.scenarios.execution",
            "onnx_coverage.scenarios.shapes", *(registered.source for registered in SUITES.values()),
            *(BUILT_IN[name].adapter.partition(":")[0] for name in ("onnxruntime", "reference", "command")),
        ):
            __import__(module)
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {f"onnx_coverage.{part.replace('/', '.')}" for part in fingerprint.UNINVOLVED} & set(loaded)


def test_a_shard_builds_only_its_own_cases(own_cache, in_process, monkeypatch):
    built, real_case = [], Derivation.case
    monkeypatch.setattr(
        Derivation, "case", lambda self, name, *rest: built.append(name) or real_case(self, name, *rest)
    )
    options = {"suites": ["matrix"], "filter": "^(Abs|Neg)_v13"}
    shard = onnx_coverage.run(shard="2/5", **options)
    assert sorted(built) == [case.name for case in shard.cases]
    whole = onnx_coverage.run(**options)
    assert sorted(built) == [case.name for case in whole.cases]
    assert whole.cases[1::5] == shard.cases


def test_an_upgraded_numpy(measured, tmp_path, monkeypatch):
    measured()
    overlay(tmp_path, monkeypatch, "numpy")
    assert measured() == EVERYTHING


def test_an_editable_runtime_is_never_cached(measured, tmp_path, monkeypatch):
    _, record = overlay(tmp_path, monkeypatch, "onnxruntime")
    (record / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
    measured()
    assert measured() == {"onnxruntime"}


def test_a_users_backend_is_never_cached(measured):
    measured(runtimes=["mine=fakes:Moody", "reference"])
    assert measured(runtimes=["mine=fakes:Moody", "reference"]) == {"mine"}


def test_a_package_that_has_since_been_installed(measured, tmp_path, monkeypatch):
    measured(runtimes=["reference"])
    (tmp_path / "site" / "re2").mkdir(parents=True)
    (tmp_path / "site" / "re2" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert measured(runtimes=["reference"]) == {"reference"}


def test_a_locale_that_has_since_been_installed(measured, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCPATH", str(tmp_path / "locales"))
    measured()
    (tmp_path / "locales" / "en_US.UTF-8").mkdir(parents=True)
    (tmp_path / "locales" / "en_US.UTF-8" / "LC_CTYPE").touch()
    assert measured() == {"onnxruntime"}


def test_a_variable_that_steers_the_runtime(measured, monkeypatch):
    measured()
    monkeypatch.setenv("ALLOW_RELEASED_ONNX_OPSET_ONLY", "0")
    assert measured() == {"onnxruntime"}


def test_another_cpu(measured, monkeypatch):
    measured()
    assert fingerprint.cpu()
    monkeypatch.setattr(fingerprint, "cpu", lambda: "another")
    assert measured() == EVERYTHING


def test_our_own_source(measured, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(onnx_coverage.__file__).parent, tmp_path / "copy")
    measured()
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    forge(copy / "site" / "static" / "coverage.css", b"color", b"COLOR")
    forge(copy / "cli" / "terminal.py", b"Why", b"why")
    assert measured() == set()
    forge(copy / "values" / "compare.py", b"2**-6", b"2**-5")
    assert measured() == EVERYTHING


@pytest.mark.parametrize(("limit", "status"), [({"timeout": 0.3}, "timeout"), ({"memory_limit": 400}, "crash")])
@pytest.mark.slow
def test_a_limit_that_was_hit(measured, case, limit, status):
    graph = """(int64[2] s) => (float y) { x = ConstantOfShape(s) p = MatMul(x, x) y = ReduceSum <keepdims = 0> (p) }"""
    write_case(case, model_of(graph), [np.array([9000, 9000])], [np.array(0, np.float32)])
    measured(**limit)
    assert (measured(**limit), measured.status) == ({"onnxruntime"}, status)


def test_an_interrupted_run_resumes(measured, monkeypatch):
    def interrupt(self, items, total, stage):
        for done, item in enumerate(items):
            if stage == "measuring" and done == 2:
                raise KeyboardInterrupt
            yield item

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("onnx_coverage.runner.progress.Progress.over", interrupt)
        measured()
    assert measured() == {"dynamic_shapes"}


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"rubbish", lambda data: data[: len(data) // 2], lambda data: data.replace(b"\xa4pass", b"\xa4fail")],
)
def test_corruption(measured, own_cache, damage):
    measured()
    path = next(own_cache.glob("*.sqlite"))
    path.write_bytes(damage(path.read_bytes()))
    assert (measured(), measured.status) == (EVERYTHING, "pass")
    measured()
    assert measured() == set()


def test_a_home_that_cannot_be_written(measured, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "cache"))
    assert (measured(), measured.status) == (EVERYTHING, "pass")


@pytest.mark.slow
def test_two_runs_at_once(own_cache, tmp_path):
    outputs = [tmp_path / f"{n}.json" for n in range(2)]
    runs = [
        subprocess.Popen(["onnx-coverage", "run", "--suite", "extra", "--suite", "simple", "-o", o]) for o in outputs
    ]
    assert [run.wait() for run in runs] == [0, 0]
    first, second = (by_name(Report.load(output)) for output in outputs)
    assert first == second


def test_the_size_is_bounded_and_the_newest_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 1_000_000)
    for number in range(30):
        store = cache.Cache(tmp_path)
        store.put({str(number): os.urandom(100_000)})
        store.close()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_100_000
    store = cache.Cache(tmp_path)
    assert store.get("29", bytes)
    assert store.get("0", bytes) is None
