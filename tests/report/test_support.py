"""`Report.support`, from real runs of the matrix."""

import numpy as np
import pytest
from helpers import DATA, cli, pinned
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import onnx_coverage
from onnx_coverage import Report, UsageError
from onnx_coverage.report.diff import diff
from onnx_coverage.report.model import CaseReport, Cell, Column, Feature, Result, Span
from onnx_coverage.report.support import Support
from onnx_coverage.report.type_names import onnx_name
from onnx_coverage.runner.ranges import add_spans
from onnx_coverage.runner.selection import Selected
from onnx_coverage.site.words import remark
from onnx_coverage.values.types import ELEMENT_TYPES, dtype_of

pytestmark = pytest.mark.usefixtures("in_process")


def matrix(pattern, *runtimes):
    return onnx_coverage.run(suites=["matrix"], filter=pattern, runtimes=list(runtimes))


def answers(report, op, type, *opsets, runtime="onnxruntime"):
    return [report.support(op, opset=opset, type=type, runtime=runtime).answer for opset in opsets]


@pinned
def test_a_runtime_that_stops_part_of_the_way_through_a_version():
    report = matrix("^(Swish|PRelu|LeakyRelu|Mish)_.*_(float|double)$")
    assert answers(report, "Swish", "float32", 23, 24, 25, 28) == ["unknown", "yes", "no", "no"]
    for op in ("PRelu", "LeakyRelu", "Mish"):
        assert answers(report, op, "float64", 18, 19, 21) == ["yes", "no", "no"]
        assert answers(report, op, "float", 18, 28, 29) == ["yes", "yes", "no"]
    assert "opset 29 is newer" in report.support("PRelu", opset=29, type="float", runtime="onnxruntime").reason
    assert (report.runtimes[0].ceiling, report.runtimes[0].ir_version) == (29, 14)


def test_any_runtime_is_credited_only_with_the_opsets_and_ir_versions_that_it_takes():
    report = matrix("^Neg_v13_T_float$", "old=fakes:Dated", "reference")
    assert [column.ceiling for column in report.runtimes] == [18, None]
    assert report.runtimes[0].ir_version == 9
    assert answers(report, "Neg", "float", 12, 13, 17, 18, runtime="old") == ["unknown", "yes", "yes", "no"]


@pinned
def test_the_answer_follows_the_type_of_the_data():
    report = matrix(
        "^(Where_v16|Greater_v13|OneHot_v11|DequantizeLinear_v13|ConstantOfShape_v9)_.*_(bool|float|int64|uint8)$"
    )
    assert [answers(report, "Where", type, 17) for type in ("bool", "float")] == [["no"], ["yes"]]
    assert [answers(report, "Greater", type, 17) for type in ("bool", "float")] == [["unknown"], ["yes"]]
    assert [answers(report, "OneHot", type, 17) for type in ("uint8", "float")] == [["no"], ["yes"]]
    assert [answers(report, "DequantizeLinear", type, 17) for type in ("uint8", "float")] == [["yes"], ["yes"]]
    assert answers(report, "ConstantOfShape", "float", 17) == ["yes"]


def test_operators_without_a_type_parameter_and_those_since_deprecated():
    report = matrix(
        "^(NonMaxSuppression|StringNormalizer|ZipMap|SequenceEmpty|TreeEnsemble[CR].*|Upsample|Scatter)_v.*_(float|string)$"
    )
    for op, opset, type in [
        ("NonMaxSuppression", 17, "float"),
        ("StringNormalizer", 17, "string"),
        ("ZipMap", 1, "float"),
        ("SequenceEmpty", 17, "float"),
        ("TreeEnsembleClassifier", 1, "float"),
        ("ai.onnx.ml.TreeEnsembleRegressor", 4, "float"),
        ("Upsample", 9, "float"),
        ("Scatter", 10, "float"),
    ]:
        assert answers(report, op, type, opset) == ["yes"], op
    assert (
        answers(report, "Upsample", "float", 10) + answers(report, "TreeEnsembleRegressor", "float", 5)
        == ["unknown"] * 2
    )


def test_what_the_python_api_cannot_carry_is_unknown():
    report = matrix("^DictVectorizer_v1_T1_int64$")
    answer = report.support("DictVectorizer", opset=1, type="int64", runtime="onnxruntime")
    assert (answer.answer, "binding" in answer.reason) == ("unknown", True)
    assert Support(report).otherwise(("ai.onnx.ml", "DictVectorizer"), "onnxruntime") == "unknown"


@pinned
def test_passes_at_older_opsets_is_said_only_of_the_type_in_question():
    report = onnx_coverage.run(suites=["node", "matrix"], filter="^(test_gemm_alpha|Gemm_v.*_(float|int64))$")
    [case], column = [case for case in report.cases if not case.cell], report.runtimes[0]
    assert remark(case, column, Support(report)).endswith("Gemm in float passes at opsets 7\N{EN DASH}28")
    assert "passes" not in remark(replace(case, type="int64"), column, Support(report))


def test_a_report_that_measured_one_opset_answers_for_that_one():
    assert answers(Report.load(DATA / "reports/current.json"), "Conv", "float", 11, 12) == ["yes", "unknown"]
    for op, parameter, answer in (
        ("Resize", "T1", "yes"),
        ("Resize", "T2", "unknown"),
        ("If", "V", "yes"),
        ("Greater", "T1", "unknown"),
    ):
        case = CaseReport(
            "c", "matrix", "ai.onnx", op, {"r": Result("pass")}, opset=13, cell=Cell(13, 15, parameter, "bool")
        )
        assert answers(Report([case]), op, "bool", 13, runtime="r") == [answer]


@pytest.mark.parametrize("name", sorted(ELEMENT_TYPES.keys() - {"undefined"}))
def test_types_in_either_spelling(name):
    assert {onnx_name(spelt) for spelt in (name, name.upper(), dtype_of(name), dtype_of(name).type)} == {name}


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"type": "real"}, "unknown type 'real'"),
        ({"runtime": "static_shape"}, "unknown runtime"),
        ({"opset": "17"}, "whole number"),
    ],
)
def test_a_question_that_makes_no_sense(wrong, words):
    with pytest.raises(UsageError, match=words):
        Report.load(DATA / "reports/current.json").support(
            "Conv", **{"opset": 11, "type": np.float32, "runtime": "onnxruntime"} | wrong
        )


def one_cell(result):
    case = CaseReport("c", "matrix", "ai.onnx", "Abs", {"r": result}, opset=7, cell=Cell(7, 29, "T", "float", True))
    return Report([case])


@given(st.integers(7, 30), st.booleans(), st.none() | st.integers(8, 29))
def test_the_edge_is_found_wherever_it_is(edge, passes_first, ceiling):
    def truth(opset):
        return (opset < edge) == passes_first and opset < (ceiling or 99)

    class Grader:
        def answer(self, questions):
            return [Result("pass" if truth(question.opset) else "error", reason="why") for question in questions]

    report = one_cell(Result("pass" if truth(7) else "error"))
    add_spans(Grader(), [Selected(None, report.cases[0], "")], None, Column("r", "r", "runtime", ceiling=ceiling))
    assert answers(report, "Abs", "float", *range(7, 30), runtime="r") == [
        "yes" if truth(n) else "no" for n in range(7, 30)
    ]


def test_a_cell_that_loses_later_opsets_is_a_regression(tmp_path):
    whole = one_cell(Result("pass", spans=(Span(7, 29, "pass"),)))
    part = one_cell(Result("pass", spans=(Span(7, 27, "pass"), Span(28, 29, "error", "why"))))
    assert [diff(whole, part).regressed, diff(part, whole).regressed] == [True, False]
    whole.save(tmp_path / "a.json")
    part.save(tmp_path / "b.json")
    assert "no longer passes at opsets 28, 29" in cli("diff", tmp_path / "a.json", tmp_path / "b.json").stdout


def limits_given(**statuses):
    """`own` and `other` are the everyday uses that the feature `f` needs."""
    cases = [
        CaseReport(
            name,
            "features",
            "ai.onnx",
            "Abs",
            {"r": Result(status)},
            10,
            type="float",
            feature=Feature(name, 7, 29, ("own", "other") if name == "f" else ()),
        )
        for name, status in statuses.items()
    ]
    return Report(cases).support("Abs", opset=17, type="float", runtime="r").limits


@pytest.mark.parametrize(
    ("statuses", "limits"),
    [
        ({"own": "pass", "f": "mismatch"}, ["f: wrong result, at opset 10 in float"]),
        ({"own": "pass", "other": "pass", "f": "crash"}, ["f: crash, at opset 10 in float"]),
        ({"own": "pass", "f": "pass"}, []),
        ({"own": "pass", "f": "skipped"}, None),
        ({"own": "error", "f": "error"}, None),
        ({"own": "pass", "other": "error", "f": "error"}, None),
        ({"f": "error"}, None),
        ({"own": "pass"}, None),
    ],
)
def test_a_failure_is_a_limit_only_where_the_everyday_use_passes(statuses, limits):
    assert limits_given(**statuses) == limits
