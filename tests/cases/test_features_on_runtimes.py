"""The whole features suite on four independent runtimes: it finds known faults, and blames them for nothing else."""

import itertools
import math
import re
from importlib.util import find_spec

import pytest
from helpers import measured_once, missing, pinned

pytestmark = [pytest.mark.slow, pinned]

RUNTIMES = {"onnxruntime": "onnxruntime", "openvino": "openvino", "tract": "tract", "opencv": "cv2"}


@pytest.fixture(scope="module")
def report():
    for name, module in RUNTIMES.items():
        if not find_spec(module):
            missing(name)
    return measured_once(suites=["features"], runtimes=list(RUNTIMES))


# Faults from public bug reports: the operator, the column, its verdict, and the feature that should show it.
KNOWN = [
    ("Pad", "tract", "crash", "negative pads"),
    ("AveragePool", "onnxruntime", "error", "pads as large as the window"),
    ("Resize", "onnxruntime", "unsupported", "linear with sizes that change the batch and the channels"),
    ("Slice", "onnxruntime", "mismatch", "negative step and an end of INT64_MAX"),
    ("ReduceSum", "opencv", "error", "reducing an empty axis, with keepdims=0"),
    ("ReduceLogSumExp", "tract", "mismatch", "large numbers"),
    ("NonZero", "onnxruntime", "mismatch", "a scalar"),
    ("Squeeze", "openvino", "unsupported", "no axes.*symbolic"),
    ("GRU", "tract", "mismatch", "activations that start with HardSigmoid"),
    ("TreeEnsemble", "onnxruntime", "mismatch", "LOGISTIC with one target"),
    ("ReduceMean", "onnxruntime", "mismatch", "layer normalization, with keepdims=0"),
    ("Slice", "static_shape", "mismatch", "symbolic"),
]


def test_known_faults_show_up(report):
    for op, label, status, words in KNOWN:
        found = [
            c
            for c in report.cases
            if c.op == op and re.search(words, c.feature.words) and c.results[label].status == status
        ]
        assert found, (op, label)
        if label in RUNTIMES:
            limits = report.support(op, opset=found[0].opset, type="float", runtime=label).limits
            assert any(limit.startswith(found[0].feature.words) for limit in limits), (op, label)


# Where two runtimes give the same result and we expect another: the cases, and the rule that decides it.
SETTLED = {
    r"int(32|64)_(past_2_\d+|at_its_limits)|uint(32|64)_past|past_2_\d+_to": "integer tensors hold and compare their values exactly",
    r"^(Average|Lp|Max)Pool_.*ceil_mode_1_with_auto_pad_VALID": "the VALID formula for ceil_mode is ceil((size - span + 1) / stride)",
    r"^MaxPool_.*nothing_but_minus_infinity|^Reduce(Max|Min)_.*infinity": "the maximum is one of the elements",
    r"^Reduce(Max|Min)_.*reducing_.*empty": "'reduction over an empty set of values yields minus infinity', or plus",
    r"^Reduce.*noop_with_empty_axes_1": "'composite-reduction operators will still perform the non-reduction steps'",
    r"^ReduceMean_.*normalization_with_keepdims_0|^Erf_.*GELU_with_a_row": "a graph means what its nodes mean, fused or not",
    r"^Attention_v25_.*window_size": "keys outside the window may not be attended",
    r"^DFT_v20_axis_at_its_default": "the default axis is -2",
    r"^(RNN|GRU|LSTM)_.*activations": "`activations` lists the functions for each direction",
    r"^(RNN|GRU|LSTM)_.*clip": "`clip` 'is applied to the input of activations'",
    r"^(LogSoftmax|Softplus)_.*numbers": "the function's value is finite, and a float holds it",
    r"^Tanh_.*NaN": "floats are IEEE 754's, whose tanh of NaN is NaN",
    r"^HammingWindow_v29_": "from opset 29, alpha is 0.54 and beta 0.46",
    r"^MeanVarianceNormalization_v29_epsilon": "epsilon is added to the deviation",
    r"^NonMaxSuppression_.*(limit_of_0|no_limit)": "the limit defaults to 0, 'which means no output'",
    r"^NonZero_.*a_scalar": "'for scalar input, NonZero produces output shape (0, N)'",
    r"^Normalizer_.*MAX_with_negative": "'Y = X / max(X)'",
    r"^QuantizeLinear_.*precision_float16": "`precision` is that of the division",
    r"^Slice_.*(step_of_INT64_MAX|negative_step_and_an_end_of_INT64_MAX)": "starts and ends are clamped, and only then stepped through",
    r"^SpaceToDepth_v28_mode_CRD": "from opset 28 it has a mode",
}


def is_same_answer(first, second):
    if first.status != "mismatch" or second.status != "mismatch":
        return False
    if not first.worst or not second.worst:
        return first.reason == second.reason
    if (first.worst.output, first.worst.index) != (second.worst.output, second.worst.index):
        return False
    try:
        return first.worst.got == second.worst.got or math.isclose(
            float(first.worst.got), float(second.worst.got), rel_tol=1e-3
        )
    except ValueError:
        return False


def test_wherever_two_runtimes_agree_against_us_a_rule_decides(report):
    contested = [
        case.name
        for case in report.cases
        if any(is_same_answer(case.results[a], case.results[b]) for a, b in itertools.combinations(RUNTIMES, 2))
    ]
    assert contested
    assert [name for name in contested if not re.search("|".join(SETTLED), name)] == []
