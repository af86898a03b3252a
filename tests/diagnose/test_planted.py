"""A small fault in any kind of node is traced to that node, and a failing group is cut down."""

import random

import numpy as np
import onnx
import pytest
from helpers import model_of
from hypothesis import given
from hypothesis import strategies as st

import onnx_coverage
from onnx_coverage import check
from onnx_coverage.diagnose.places import shrink

pytestmark = pytest.mark.usefixtures("in_process")

# Each takes and gives float[2,4,4].
KINDS = [
    "Add($, x)", "Sub($, v)", "Mul($, v)", "Div($, positive)", "MatMul($, w)", "Softmax($)", "LogSoftmax($)", "Tanh($)",
    "Sigmoid($)", "Erf($)", "Sin($)", "Elu($)", "LeakyRelu($)", "Softplus($)", "HardSwish($)", "Neg($)", "Max($, x)",
    "Transpose <perm = [0, 2, 1]> ($)", "Reshape($, shape)", "Gather <axis = 1> ($, order)", "CumSum($, one)",
    "Conv <pads = [1, 1]> ($, kernel)", "ConvTranspose <pads = [1, 1]> ($, kernel)", "Where(mask, $, x)",
    "AveragePool <kernel_shape = [3], pads = [1, 1]> ($)", "MaxPool <kernel_shape = [3], pads = [1, 1]> ($)",
    "LayerNormalization($, positive, v)", "InstanceNormalization($, positive, v)",
    "BatchNormalization($, positive, v, v, positive)", 'Einsum <equation = "bij,jk->bik"> ($, w)',
    "com.microsoft.BiasGelu($, v)", "com.microsoft.SkipLayerNormalization($, x, positive)",
    "com.microsoft.FusedMatMul <transB = 1> ($, w)", "com.microsoft.MultiHeadAttention <num_heads = 2> ($, x, x)",
]  # fmt: skip


def network():
    """All the kinds in a seeded order, with the input added now and then to keep the values lively."""
    lines, value = [], "x"
    for number in random.Random(0).sample(range(len(KINDS)), len(KINDS)):
        lines.append(f"[n{number}] a{number} = {KINDS[number].replace('$', value)} b{number} = Mean(a{number}, x)")
        value = f"b{number}"
    model = model_of(f"(float[2,4,4] x, bool[4] mask) => (float[2,4,4] {value}) {{ {' '.join(lines)} }}")
    draw = np.random.default_rng(0)
    weights = {name: draw.uniform(-1, 1, shape) for name, shape in {"v": 4, "w": (4, 4), "kernel": (4, 4, 3)}.items()}
    weights = {
        name: array.astype(np.float32) for name, array in (weights | {"positive": draw.uniform(1, 2, 4)}).items()
    }
    weights |= {"shape": np.array([2, 4, 4]), "order": np.array([3, 1, 0, 2]), "one": np.array(1)}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def test_a_fault_of_a_twentieth_of_a_percent_in_each_kind_of_node():
    planted = [f"p{number}=fakes:Planted,node=n{number}" for number in range(len(KINDS))]
    found = []
    for start in range(0, len(KINDS), 4):
        found += check(network(), planted[start : start + 4]).answers
    assert [[culprit.node.name for culprit in answer.culprits] for answer in found] == [
        [f"n{n}"] for n in range(len(KINDS))
    ]
    assert check(network()).ok


def test_a_group_is_found_and_written_as_a_case_that_fails(tmp_path):
    planted = "p=fakes:Scaling,by=1.01,ops=Erf+Conv"
    [answer] = check(network(), [planted], write=tmp_path).answers
    assert {"Erf", "Conv"} < {node.op for node in answer.group}
    assert len(answer.group) == 3
    [case] = onnx_coverage.run(cases=[tmp_path], runtimes=[planted, "onnxruntime"]).cases
    assert (case.results["p"].status, case.results["onnxruntime"].status) == ("mismatch", "pass")


@given(
    st.integers(1, 300).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1, max_size=4)))
)
def test_shrinking_finds_exactly_the_nodes_that_are_needed(drawn):
    count, needed = drawn
    assert shrink(list(range(count)), needed.issubset, 150) == sorted(needed)
