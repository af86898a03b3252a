"""The features suite blames a runtime only for what the specification settles, and misses no attribute."""

import re
from collections import Counter
from functools import cache

import onnx
import pytest
from helpers import pinned

import onnx_coverage
from onnx_coverage.cases import features
from onnx_coverage.cases.features.plan import measured_versions, plan
from onnx_coverage.cases.suites import Group
from onnx_coverage.graphs.schemas import operators
from onnx_coverage.graphs.walk import opsets_of, schema_of
from onnx_coverage.operators.catalog import example, family_of
from onnx_coverage.oracle.expected import NoOracleError
from onnx_coverage.oracle.randomness import RANDOM_OPS
from onnx_coverage.report.model import Tolerance
from onnx_coverage.values.compare import compare_outputs

OPERATORS = [operator for operator in operators() if operator[0] in ("ai.onnx", "ai.onnx.ml")]


@cache
def all_cases():
    return [case for listing in features.list_groups("features") for case in features.build(listing.group, None)]


def check_legal(case):
    """Sizes are left out of the outputs, since inference is graded on them and is sometimes wrong."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    for output in model.graph.output:
        for dim in output.type.tensor_type.shape.dim:
            dim.Clear()
    onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("op", ["Gemm", "Slice", "Loop", "LRN"])
def test_a_family_builds_legal_cases_and_the_same_ones_each_time(op):
    group = Group("features", f"ai.onnx.{op}", "")
    cases = list(features.build(group, None))
    for case in cases:
        check_legal(case)
    [alone] = features.build(group, [cases[7].name])
    assert (alone.model, alone.feature) == (cases[7].model, cases[7].feature)
    assert str(alone.data_sets) == str(cases[7].data_sets)


@pinned
@pytest.mark.parametrize(
    ("op", "ranges"),
    [
        ("Abs", [(7, 29)]),
        ("Conv", [(7, 10), (11, 29)]),
        ("Softmax", [(7, 10), (11, 12), (13, 29)]),
        ("Upsample", [(9, 9)]),
    ],
)
def test_a_version_that_changed_only_its_types_shares_the_cases_before_it(op, ranges):
    assert [(version.first, version.last) for version in measured_versions("ai.onnx", op)] == ranges


@pinned
@pytest.mark.slow
def test_every_operator_has_legal_cases_with_names_of_their_own():
    cases = all_cases()
    assert [case.name for case in cases if case.problem] == []
    assert [name for name, count in Counter(case.name for case in cases).items() if count > 1] == []
    assert {case.operator for case in cases if case.feature.needs} == set(OPERATORS)
    assert {name for case in cases for name in case.feature.needs} <= {case.name for case in cases}
    for case in cases:
        check_legal(case)


# They cannot change a result, so they are not counted.
HINTS = {"nodes_hitrates", "nodes_hitrates_as_tensor", "chunk_size", "consumed_inputs"}
UNSET = {
    "CastLike.round_mode",  # the oracle lacks it
    "Constant.sparse_value",  # whether the output is then dense is open
    "LSTM.input_forget",  # how the gates are coupled is open
    "LayerNormalization.stash_type",  # its one other value, bfloat16, leaves the rounding open
    "RoiAlign.mode",  # the text and the official case disagree
    "SVMClassifier.prob_a",  # how they give probabilities is open
    "SVMClassifier.prob_b",
}


@pinned
@pytest.mark.slow
def test_nearly_every_attribute_is_set_off_its_default():
    declared = {
        (op, name) for domain, op in OPERATORS for v in measured_versions(domain, op) for name in v.schema.attributes
    }
    declared = {(op, name) for op, name in declared if name not in HINTS}
    varied = set()
    for case in all_cases():
        for node in case.model.graph.node:
            schema = schema_of(node, opsets_of(case.model))
            for attribute in node.attribute:
                default = schema.attributes[attribute.name].default_value
                value = onnx.helper.get_attribute_value(attribute)
                if not default.type or value != onnx.helper.get_attribute_value(default):
                    varied.add((node.op_type, attribute.name))
    assert {f"{op}.{name}" for op, name in declared - varied} == UNSET
    assert len(UNSET) <= 0.03 * len(declared)


# Attributes whose cases show only that the runtime accepts them, and why no data can show more.
UNTELLING = {
    "stash_type|softmax_precision": "they ask for more precision than any tolerance needs",
    "multi_class|zeros|sorted": "the other value gives the same result, or an open one",
    "map_form": "what fills a gap is open",
    "hidden_size|num_outputs|targets|training_mode": "shapes and outputs imply them",
}


@pinned
@pytest.mark.slow
def test_a_runtime_that_ignored_an_attribute_would_fail():
    named, telling = set(), set()
    for domain, op in OPERATORS:
        for planned in plan(domain, op):
            if op in RANDOM_OPS or not planned.use or "nodes" in planned.use:
                continue
            schema = planned.version.schema
            everyday = family_of(schema).everyday()
            for name in schema.attributes:
                is_changed = planned.use.get(name) is not None and repr(planned.use[name]) != repr(everyday.get(name))
                if not is_changed or name not in planned.feature.words or (op, name) in telling:
                    continue
                named.add((op, name))
                expected = example(schema, planned.opset, planned.use).outputs
                try:
                    ignoring = example(schema, planned.opset, planned.use | {name: everyday.get(name)}).outputs
                except NoOracleError:
                    ignoring = None
                if compare_outputs(["y"] * len(expected), expected, ignoring, Tolerance()).kind:
                    telling.add((op, name))
    assert len(telling) > 150
    assert {f"{op}.{name}" for op, name in named - telling if not re.fullmatch("|".join(UNTELLING), name)} == {
        "Clip.min",  # named only where it equals max
        "Optional.type",  # an empty optional shows no type
        "Upsample.mode",  # where a pixel lies is open
    }


@pinned
def test_a_failing_feature_is_a_limit_in_every_type_and_at_later_versions(in_process):
    report = onnx_coverage.run(suites=["matrix", "features"], filter="^Conv_v(11_(every|auto_pad_SAME_UPPER)|.*_T_)")
    for type, opset, answer in (("float32", 17, "yes"), ("float16", 22, "yes"), ("double", 22, "no")):
        found = report.support("Conv", opset=opset, type=type, runtime="onnxruntime")
        assert (found.answer, found.limits) == (
            answer,
            ["auto_pad=SAME_UPPER with dilations: refused, at opset 11 in float"],
        )
    assert report.support("Conv", opset=10, type="float", runtime="onnxruntime").limits is None


@pinned
def test_a_pattern_is_measured_at_later_versions_too(in_process):
    report = onnx_coverage.run(suites=["features"], filter="^ReduceMean_.*(everyday_use$|subtraction_reversed)")
    for opset, measured in ((17, 13), (21, 18)):
        assert report.support("ReduceMean", opset=opset, type="float", runtime="onnxruntime").limits == [
            f"a layer normalization, with the subtraction reversed: wrong result, at opset {measured} in float"
        ]
