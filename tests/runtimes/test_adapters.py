import sys
from importlib.util import find_spec

import pytest
from helpers import DATA, IS_PINNED, ROOT, by_name, cli_process, missing, write_case

import onnx_coverage
from onnx_coverage import UsageError

SAMPLE = (
    "^test_(abs|add_uint8|conv_with_strides_padding|greater|shape|cast_BFLOAT16_to_FLOAT|identity_sequence|adagrad)$"
)


@pytest.mark.skipif(not IS_PINNED, reason="the oldest environment has no optional runtime")
@pytest.mark.parametrize(
    ("name", "module", "others"),
    [
        ("onnxruntime", "onnxruntime", {"test_adagrad": "unsupported"}),
        ("reference", "onnx", {}),
        ("openvino", "openvino", {"test_adagrad": "unsupported", "test_identity_sequence": "unsupported"}),
        (
            "tract",
            "tract",
            {
                "test_adagrad": "unsupported",
                "test_cast_BFLOAT16_to_FLOAT": "unsupported",
                "test_identity_sequence": "unsupported",
                "test_shape": "skipped",
            },
        ),
        ("opencv", "cv2", {"test_adagrad": "unsupported", "test_identity_sequence": "skipped"}),
    ],
)
def test_a_sample_on_each_built_in_runtime(name, module, others):
    if not find_spec(module):
        missing(name)
    folders = [DATA / "cases" / case for case in ("inputs_named_out_of_order", "external_data_weights")]
    sample = onnx_coverage.run(suites=["node"], filter=SAMPLE, runtimes=[name])
    results = by_name(sample, name) | by_name(onnx_coverage.run(cases=folders, runtimes=[name]), name)
    assert len(results) == 10
    assert {case: result.status for case, result in results.items() if not result.passed} == others
    assert sample.columns[0].versions


@pytest.mark.usefixtures("in_process")
def test_a_real_backend_by_import_path_honours_overridden_initializers():
    report = onnx_coverage.run(
        cases=[DATA / "cases/reshape_overridden_initializer"], runtimes=["b=onnxruntime.backend"]
    )
    assert report.cases[0].results["b"].passed


@pytest.mark.usefixtures("in_process")
def test_optimize_reaches_the_runtime():
    runtimes = [
        "off=onnxruntime,optimize=none",
        "basic=onnxruntime,optimize=basic",
        "some=onnxruntime,disable=DivMulFusion",
    ]
    [case] = onnx_coverage.run(cases=[DATA / "cases/integer_reciprocal_then_mul"], runtimes=runtimes).cases
    assert [case.results[label].status for label in ("off", "basic", "some")] == ["pass", "mismatch", "pass"]


@pytest.mark.slow
def test_the_example_runner():
    runner = ROOT / "examples" / "numpy_runner.py"
    report = onnx_coverage.run(suites=["node"], filter="^test_(add|relu)$", runtimes=[f"mine=command,run={runner}"])
    results = by_name(report, "mine")
    assert results["test_add"].passed
    assert (results["test_relu"].status, results["test_relu"].reason) == ("unsupported", "no kernel for Relu")
    assert str(ROOT) not in report.to_json().decode()


@pytest.mark.slow
def test_programs_that_misbehave(tmp_path):
    programs = {
        "error": "sys.exit('it broke')",
        "crash": "os.abort()",
        "mismatch": "print('x' * 10**7, file=sys.stderr)",
        "timeout": "time.sleep(60)",
        "garbage": "open(sys.argv[3] + '/output_0.pb', 'w').write('garbage')",
    }
    for name, code in programs.items():
        path = tmp_path / f"{name} $(a); b"
        path.write_text(f"#!{sys.executable}\nimport os, sys, time\n{code}\n")
        path.chmod(0o755)
    runtimes = [f"{name}=command,run={tmp_path}/{name} $(a); b" for name in programs]
    [case] = onnx_coverage.run(cases=[write_case(tmp_path / "c")], runtimes=runtimes, timeout=2).cases
    assert [case.results[name].status for name in programs] == ["error", "crash", "mismatch", "timeout", "error"]
    assert case.results["error"].reason == "it broke"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("onnxruntim", "built-in runtimes are onnxruntime, reference"),
        ("onnxruntime,provider=CUDAExecutionProvider", "onnxruntime-gpu"),
        ("onnxruntime,optimize=most", "none, basic, extended, all"),
        ("onnxruntime,custom_ops=absent.so", "does not exist"),
        (f"onnxruntime,custom_ops={__file__}", "Failed to load library"),
        ("onnxruntime,disable=DivMulFuson", "did you mean DivMulFusion"),
        ("onnxruntime,provider=Mine,provider_library=absent.so", "provider library .* does not exist"),
        (f"onnxruntime,provider=Mine,provider_library={__file__}", "oad"),
        ("fakes:Absent", "Absent"),
        ("json", "has no prepare"),
        ("command", "name the program"),
        (f"command,run={__file__}", "not executable"),
    ],
)
@pytest.mark.usefixtures("in_process")
def test_a_runtime_that_cannot_start_stops_the_run(spec, words):
    with pytest.raises(UsageError, match=f"(?s)cannot start.*{words}"):
        onnx_coverage.run(suites=["extra"], runtimes=[spec], jobs=1)


@pytest.mark.parametrize(
    ("module", "code", "words"),
    [("tract", "raise ImportError('gone')", "pip install tract"), ("dying", "import os; os.abort()", "SIGABRT")],
)
def test_a_runtime_that_breaks_on_import(tmp_path, monkeypatch, module, code, words):
    (tmp_path / f"{module}.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = cli_process("run", "--suite", "extra", "--runtime", module)
    assert done.returncode == 2
    assert words in done.stderr
