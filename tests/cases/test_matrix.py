from collections import Counter

import onnx
import pytest
from helpers import by_name, pinned

import onnx_coverage
from onnx_coverage.cases import matrix
from onnx_coverage.cases.suites import Group
from onnx_coverage.diagnose.step import Step
from onnx_coverage.diagnose.step_oracle import StepOracle
from onnx_coverage.graphs.schemas import operators
from onnx_coverage.graphs.walk import opsets_of
from onnx_coverage.operators.catalog import family_of
from onnx_coverage.oracle.expected import NoOracleError
from onnx_coverage.oracle.randomness import random_outputs
from onnx_coverage.report.support import Support
from onnx_coverage.values.compare import compare_outputs
from onnx_coverage.values.types import arrays_in, leaf_type


@pytest.fixture(scope="module")
def cells(full_report):
    return list(onnx_coverage.enumerate_onnx_tests("matrix"))


@pinned
def test_every_operator_has_a_case(full_report):
    tested = {case.op for case in full_report.cases if case.suite in ("node", "extra")}
    assert {schema.name for schema in onnx.defs.get_all_schemas() if not schema.deprecated} <= tested


@pinned
def test_extra_cases_hold_on_an_independent_implementation(full_report):
    """The rest can be run by neither, and were worked out from the specification alone."""
    extra = [case for case in full_report.cases if case.suite == "extra"]
    unconfirmed = {c.op for c in extra if not c.results["onnxruntime"].passed and not c.results["reference"].passed}
    assert unconfirmed == {"CastMap", "DictVectorizer", "Gradient", "MaxRoiPool", "Multinomial", "Optional"}
    assert all(case.results["static_shape"].passed for case in extra)


@pinned
def test_what_the_matrix_says_of_onnxruntime(full_report):
    results = by_name(full_report)
    for name in ("Conv_v11_T_double", "Where_v16_T_bool", "MatMul_v13_T_bfloat16"):
        assert results[name].status == "unsupported"
    assert results["Gemm_v13_T_float"].passed
    assert results["Softmax_v11_T_float"].passed
    assert results["Gemm_v29_T_float"].reason == "opset 29 is newer than this runtime accepts"
    assert results["Relu_v1_T_float"].reason == "opset 1 is older than this runtime supports"
    cases = Support(full_report).cells
    assert len(cases) == 7409
    wrong = {(case.op, case.cell.type) for case in cases if results[case.name].status == "mismatch"}
    assert wrong == {("DictVectorizer", "float"), ("Gather", "string"), ("Loop", "string")}
    assert "compared with" in results["DictVectorizer_v1_T2_float"].reason


def test_an_operator_that_a_later_onnx_adds_gets_cells_from_its_official_cases(monkeypatch):
    monkeypatch.setattr("onnx_coverage.cases.matrix.seeds.family_of", lambda schema: None)
    cases = list(matrix.build(Group("matrix", "ai.onnx.Softsign", ""), None))
    assert [case.problem for case in cases] == [""] * 7
    assert any("the official outputs of test_softsign" in case.oracle for case in cases)


@pinned
def test_every_operator_has_an_everyday_use():
    assert [op for (_, op), versions in operators().items() if not family_of(versions[-1].schema)] == ["Gradient"]


@pytest.mark.parametrize(
    ("name", "fed"), [("Conv_v11_T_float16", ["X"]), ("Reshape_v14_T_int64", ["data"]), ("Resize_v19_T1_float", ["X"])]
)
def test_weights_shapes_and_scales_are_initializers(name, fed):
    [case] = matrix.build(Group("matrix", f"ai.onnx.{name.partition('_')[0]}", ""), [name])
    assert [value.name for value in case.model.graph.input] == fed
    assert case.model.graph.initializer


def test_nearly_every_cell_has_a_case_and_the_rest_say_why(full_report):
    results = [case.results["onnxruntime"] for case in Support(full_report).cells]
    unknown = [result for result in results if result.status == "invalid"]
    assert len(unknown) < 0.02 * len(results)
    assert all(result.reason for result in unknown)


def test_each_model_is_valid_and_is_its_cell(cells):
    for test in cells:
        model, cell = test.onnx_model, test._case.cell
        onnx.checker.check_model(model, full_check=True)
        [node], [opset] = model.graph.node, model.opset_import
        schema = onnx.defs.get_schema(node.op_type, opset.version, node.domain)
        assert schema.since_version == cell.version, test.name
        assert opset.version == (7 if cell.version < 7 <= cell.until and not node.domain else cell.version), test.name
        types = {
            value.name: leaf_type(value.type).tensor_type.elem_type
            for value in (*model.graph.input, *model.graph.output)
        }
        types |= {tensor.name: tensor.data_type for tensor in model.graph.initializer}
        bound = {
            types[name]
            for names, formals in ((node.input, schema.inputs), (node.output, schema.outputs))
            for index, name in enumerate(names)
            if name
            and cell.parameter in ((formal := formals[min(index, len(formals) - 1)]).type_str, formal.name)
            and (formal.type_str == cell.parameter or formal.type_str.startswith("tensor("))
        }
        assert bound == {getattr(onnx.TensorProto, cell.type.upper())}, test.name
    ir_versions = {test.name: test.onnx_model.ir_version for test in cells}
    assert (ir_versions["Abs_v6_T_float"], ir_versions["Softmax_v11_T_float"]) == (3, 6)


def test_a_kernel_that_returns_zeros_or_its_input_fails(cells):
    lenient = Counter()
    for test in cells:
        case = test._case
        if case.cell.type in ("float", "int32") and case.operator[1] in (
            "Abs",
            "Add",
            "Conv",
            "Relu",
            "Softmax",
            "Transpose",
        ):
            [data] = case.data_sets
            first = next(iter(data.inputs.values()))
            for wrong in (first, data.outputs[0] * 0):
                lenient[test.name] += not compare_outputs(["y"], data.outputs, [wrong], case.tolerance).kind
    assert len(lenient) > 20
    assert not +lenient


def test_no_cell_expects_only_zeros(cells):
    for test in cells:
        arrays = arrays_in(test.tests[0].outputs)
        assert test.is_random() or test.name.startswith("SequenceEmpty") or any(any(array.flat) for array in arrays), (
            test.name
        )


def test_check_distrusts_the_reference_wherever_the_matrix_shows_it_wrong(cells):
    """Many cells' values were converted or moved from another version, not computed."""
    wrong = []
    for test in cells:
        case = test._case
        [data], [node] = case.data_sets, case.model.graph.node
        if case.cell.type not in ("float", "int32", "int8", "string", "complex64", "bool"):
            continue
        inputs = data.inputs | {t.name: onnx.numpy_helper.to_array(t) for t in case.model.graph.initializer}
        step = Step(node, opsets_of(case.model), case.model.ir_version, inputs)
        step.declared = {value.name: value.type for value in case.model.graph.input}
        try:
            got = StepOracle().outputs(step)
        except NoOracleError:
            continue
        if compare_outputs(
            case.output_names, data.outputs, got, case.tolerance, random_outputs(case.model, data.inputs)
        ).kind:
            wrong.append(test.name)
    assert not wrong, wrong


@pytest.mark.parametrize(
    ("element", "rtol", "share"), [("float", 1e-3, 1e-5), ("float16", 5e-3, 1.25e-3), ("bfloat16", 4e-2, 1e-2)]
)
def test_tolerances_follow_the_type_and_the_largest_output(element, rtol, share):
    [case] = matrix.build(Group("matrix", "ai.onnx.Neg", ""), [f"Neg_v13_T_{element}"])
    largest = float(abs(case.data_sets[0].outputs[0]).max())
    assert (case.tolerance.rtol, case.tolerance.atol) == (rtol, pytest.approx(share * largest, rel=0.05))
