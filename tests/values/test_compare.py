import numpy as np
import pytest
from helpers import floats
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from onnx_coverage.report.model import Tolerance
from onnx_coverage.values.compare import compare_outputs
from onnx_coverage.values.types import dtype_of

NAN, INF = np.nan, np.inf


def differ(expected, got, **tolerance):
    return compare_outputs(["y"], [expected], [got], Tolerance(**tolerance))


@pytest.mark.parametrize(
    ("expected", "got", "kind"),
    [
        (floats(1000), floats(1000.9), ""),
        (floats(1000), floats(1001.1), "values"),
        (floats(0), floats(0.9e-7), ""),
        (floats(0), floats(1.1e-7), "values"),
        (floats(NAN, INF, -INF, 0), floats(NAN, INF, -INF, -0.0), ""),
        (floats(INF), floats(-INF), "values"),
        (floats(INF), floats(3e38), "values"),
        (floats(1), floats(NAN), "values"),
        (floats(NAN), floats(1), "values"),
        (floats(1), np.ones(1), "type"),
        (floats(1), floats([1]), "shape"),
        (np.array(1, np.float32), np.float32(1), ""),
        (np.array([100000]), np.array([100050]), "values"),
        (np.array([2**53 + 1]), np.array([2**53]), "values"),
        (np.array([True]), np.array([1], np.uint8), "type"),
        (np.array(["a"], object), np.array(["a"]), ""),
        (np.array(["1.0"], object), np.array(["1"]), "values"),
        (np.array([1 + 1j]), np.array([1 - 1j]), "values"),
        (np.array([complex(NAN, 1)]), np.array([complex(NAN, 2)]), "values"),
        (np.array([1], dtype_of("bfloat16")), np.array([1.0078], dtype_of("bfloat16")), ""),
        (np.array([1], dtype_of("bfloat16")), np.array([1.03], dtype_of("bfloat16")), "values"),
        (np.array([-8], dtype_of("int4")), np.array([7], dtype_of("int4")), "values"),
        ([floats(1)], (floats(1),), ""),
        ([floats(1)], [], "length"),
        ([floats(1)], floats([1]), "kind"),
        (floats(1), [1.0], "kind"),
        (None, None, ""),
        (None, floats(1), "kind"),
        ([], None, "kind"),
        ({1: np.array(0.1, np.float32)}, {1: 0.1}, ""),
        ({1: np.array(1)}, {1: 1.0}, "kind"),
        ({1: floats(1)}, {2: floats(1)}, "keys"),
    ],
)
def test_rules(expected, got, kind):
    assert differ(expected, got).kind == kind


@pytest.mark.parametrize("got", [[], [floats(1), floats(1)], floats(1)])
def test_the_number_of_outputs(got):
    assert compare_outputs(["y"], [floats(1)], got, Tolerance()).kind == "output count"


def test_the_relative_tolerance_is_of_the_expected_value():
    assert [differ(floats(a), floats(b), rtol=0.6).kind for a, b in ((1, 2), (2, 1))] == ["values", ""]


def test_worst_element_is_the_one_furthest_past_its_tolerance():
    difference = differ(floats([1e6, 1], [2, 3]), floats([1e6 + 500, 1], [2.5, 3]))
    assert (difference.worst.index, difference.worst.expected, difference.worst.got) == ((1, 0), "2.0", "2.5")
    assert difference.error == 500


def test_a_fault_past_the_first_chunk_is_found():
    expected = np.zeros(3_000_000, np.float32)
    got = expected.copy()
    got[-1] = 1
    assert differ(expected, got).worst.index == (2_999_999,)


def test_random_outputs_still_need_their_type_and_shape():
    def kind(got):
        return compare_outputs(["y"], [floats(1)], [got], Tolerance(), {"y"}).kind

    assert [kind(floats(5)), kind(floats(5, 5)), kind(np.ones(1))] == ["", "shape", "type"]


@given(st.data(), st.sampled_from([np.float16, np.float32, np.float64]), st.floats(0, 1), st.floats(0, 1))
def test_floats_agree_with_numpy(data, dtype, rtol, atol):
    a, b = (data.draw(arrays.arrays(dtype, 3)) for _ in range(2))
    with np.errstate(all="ignore"):
        close = np.isclose(b.astype(float), a.astype(float), rtol, atol, equal_nan=True).all()
    difference = differ(a, b, rtol=rtol, atol=atol)
    assert (not difference.kind) == close
    assert difference.error is None or np.isfinite(difference.error)


@given(st.data(), arrays.integer_dtypes(endianness="=") | arrays.unsigned_integer_dtypes(endianness="="))
def test_integers_are_exact(data, dtype):
    a, b = (data.draw(arrays.arrays(dtype, 2)) for _ in range(2))
    largest = max(abs(int(x) - int(y)) for x, y in zip(a, b, strict=True))
    difference = differ(a, b, rtol=1.0, atol=1e9)
    assert (bool(difference.kind), difference.error) == (largest > 0, float(largest))
