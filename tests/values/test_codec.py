import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper

from onnx_coverage.report.model import Tolerance
from onnx_coverage.scripts.source import source
from onnx_coverage.values import codec
from onnx_coverage.values.compare import compare_outputs
from onnx_coverage.values.types import ELEMENT_TYPES, dtype_of

ELEMENTS = [name for name in ELEMENT_TYPES if name != "undefined"]


def tensors(name):
    items = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=3)
    if name != "string":
        items = st.floats(width=32) if "float" in name or name == "double" else st.integers(0, 1)

    def of_shape(shape):
        size = int(np.prod(shape))
        return st.lists(items, min_size=size, max_size=size).map(
            lambda v: np.array(v).astype(dtype_of(name)).reshape(shape)
        )

    return helper.make_tensor_type_proto(ELEMENT_TYPES[name], None), st.lists(st.integers(0, 3), max_size=2).flatmap(
        of_shape
    )


def wrap(kind, inner):
    type_, values = inner
    if kind == "sequence":
        return helper.make_sequence_type_proto(type_), st.lists(values, max_size=2)
    if kind == "optional":
        return helper.make_optional_type_proto(type_), st.none() | values
    key_type, keys = (TensorProto.STRING, st.text("aé")) if kind == "names" else (TensorProto.INT64, st.integers(-9, 9))
    return helper.make_map_type_proto(key_type, type_), st.dictionaries(keys, values, max_size=2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ELEMENTS)
@given(st.data(), st.lists(st.sampled_from(["sequence", "optional", "names", "numbers"]), max_size=2, unique=True))
def test_values_survive_files_and_scripts(name, data, kinds):
    typed = tensors(name)
    for kind in kinds:
        typed = wrap(kind, typed)
    type_, value = typed[0], data.draw(typed[1])
    names = {"np": np, "helper": helper, "TensorProto": TensorProto}
    for restored in (codec.decode(codec.encode(value, type_, "v"), type_), eval(source(value), names)):
        assert not compare_outputs(["v"], [value], [restored], Tolerance(0, 0)).kind
