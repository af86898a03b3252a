import json
from collections import Counter

import numpy as np
import pytest
from helpers import DATA, by_name, cli, pinned

import onnx_coverage


@pinned
def test_counts_of_the_node_suite(node_report):
    def counts(label):
        return Counter(result.status for result in by_name(node_report, label).values())

    ran = counts("onnxruntime")
    assert len(node_report.cases) == 2228
    assert (ran["pass"] + ran["skipped"], ran["mismatch"]) == (1755, 72)  # four need the en_US.UTF-8 locale
    assert counts("static_shape") == {"pass": 2227, "mismatch": 1}
    assert counts("dynamic_shapes") == {"pass": 2167, "mismatch": 40, "error": 21}
    causes = Counter(result.cause or result.reason for case in node_report.cases for result in case.results.values())
    assert causes["opset 29 is newer than this runtime accepts"] == 279
    assert causes["Attention infers a dimension of 0"] == 39


def test_every_failure_has_a_short_reason_without_source_paths(node_report):
    failures = [result for case in node_report.cases for result in case.results.values() if not result.passed]
    assert failures
    assert all(0 < len(result.reason) < 300 and ".cc:" not in result.reason for result in failures)


def test_an_expanded_case_belongs_to_its_function(node_report):
    cases = {case.name: case for case in node_report.cases}
    assert cases["test_softmax_example_expanded_ver18"].op == "Softmax"
    assert cases["test_ai_onnx_ml_binarizer"].domain == "ai.onnx.ml"
    [alone] = onnx_coverage.run(suites=["node"], filter="^test_hardswish_expanded$").cases
    assert alone.op == "HardSwish"


def test_narrow_types_and_random_outputs_are_not_held_against_the_runtime(node_report):
    results = by_name(node_report)
    assert results["test_cast_FLOAT_to_FLOAT8E5M2"].status in ("pass", "mismatch")
    assert results["test_cast_BFLOAT16_to_FLOAT"].passed
    assert results["test_training_dropout"].passed
    assert "random" in results["test_training_dropout"].reason
    assert results["test_training_dropout_zero_ratio"].max_abs_error == 0


def test_written_cases_get_the_same_verdicts(node_report, tmp_path):
    assert cli("cases", "--suite", "node", "--write", tmp_path).returncode == 0
    read_back = onnx_coverage.run(cases=[tmp_path])
    assert [(c.name, c.op, c.results) for c in read_back.cases] == [
        (c.name, c.op, c.results) for c in node_report.cases
    ]


@pytest.mark.slow
def test_simple_and_real_suites():
    report = onnx_coverage.run(suites=["simple", "real"], filter="squeezenet|single_relu|sequence_model1")
    assert [(case.suite, case.op) for case in report.cases] == [
        ("simple", "(model)"),
        ("simple", "Relu"),
        ("real", "(model)"),
    ]
    assert all(result.passed for result in by_name(report).values())


@pinned
def test_known_cases_get_their_verdicts():
    expected = json.loads((DATA / "cases" / "expected.json").read_text())
    report = onnx_coverage.run(cases=[DATA / "cases"])
    assert {case.name for case in report.cases} == set(expected)
    for case in report.cases:
        assert case.results["onnxruntime"].status in expected[case.name]["onnxruntime"].split("|"), case.name
        assert case.results["static_shape"].status == expected[case.name].get("static_shape", "pass"), case.name


def test_generating_cases_leaves_numpy_and_onnx_as_they_were():
    from onnx.backend.test.case import node

    from onnx_coverage.cases import official

    np.random.seed(5)
    registry = list(node._NodeTestCases)
    assert [case.name for _ in range(2) for case in official.node_cases_of("ai.onnx", "Abs")] == [
        "test_abs",
        "test_abs",
    ]
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert node._NodeTestCases == registry
