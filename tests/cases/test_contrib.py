import numpy as np
import pytest
from helpers import by_name, model_of, pinned

import onnx_coverage
from onnx_coverage.oracle.contrib import OPERATORS
from onnx_coverage.oracle.expected import NoOracleError, evaluate
from onnx_coverage.report import summary


@pinned
def test_onnxruntime_gives_what_the_oracle_gives_for_every_operator(in_process):
    report = onnx_coverage.run(suites=["contrib"], cache=False)
    assert {case.op for case in report.cases} == {*OPERATORS, "SimplifiedLayerNormalization"}
    assert {name: result.reason for name, result in by_name(report).items() if not result.passed} == {}
    assert {case.domain for case in report.cases} == {"com.microsoft"}


def test_it_is_listed_but_not_rated(in_process):
    report = onnx_coverage.run(suites=["extra", "contrib"], filter="Binarizer|binarizer|QuickGelu")
    assert {case.suite for case in summary.rated_cases(report)} == {"extra"}
    assert {case.suite for case in summary.listed_cases(report)} == {"extra", "contrib"}


@pytest.mark.parametrize("node", ["Gelu <tomorrow = 1> (x)", "QuickGelu(x, x)"])
def test_the_oracle_abstains_from_an_attribute_or_input_that_it_does_not_know(node):
    with pytest.raises(NoOracleError, match="it does not know"):
        evaluate(
            model_of(f"(float[1] x) => (float[1] y) {{ y = com.microsoft.{node} }}"), {"x": np.ones(1, np.float32)}
        )
