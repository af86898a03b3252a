"""The part of a bug report's script that is the same for every runtime: the case, and a check of its outputs."""

import contextlib

import numpy as np
import onnx
from onnx import ModelProto

from ..cases.case import Case
from ..graphs.walk import all_nodes, all_tensors, positional
from ..oracle.randomness import random_outputs
from ..values.types import Value, arrays_in, element_name, is_float, is_narrow
from .source import source

_LONGEST = 12_000  # characters that are still fit to paste
_MOST_BYTES = 20_000


def snippet(case: Case) -> str:
    """It defines `model`, `inputs` and `check(outputs)`. Empty for a case that no small, plain script can hold."""
    if len(case.data_sets) != 1 or case.by_path or case.problem:
        return ""
    [data] = case.data_sets
    size = case.model.ByteSize() + sum(array.nbytes for array in arrays_in([data.inputs, data.outputs]))
    if size > _MOST_BYTES or not all(map(_is_plain, [*data.inputs.values(), *data.outputs])):
        return ""
    if random_outputs(case.model, data.inputs):
        return ""
    checks = [line for index, value in enumerate(data.outputs) for line in _checks(case, value, f"[{index}]")]
    body = "\n\n".join(
        [
            f"model = {_model_source(positional(case.model, data.inputs))}",
            f"inputs = {source(data.inputs)}\nexpected = {source(data.outputs)}\n",
            "\n    ".join(["def check(got):", f"assert len(got) == {len(data.outputs)}", *checks]),
        ]
    )
    imports = [f"import {module}" for module in ("base64", "zlib") if f"{module}." in body]
    imports += ["import numpy as np", "import onnx"]
    if helpers := [name for name in ("TensorProto", "helper", "numpy_helper") if f"{name}." in body]:
        imports.append(f"from onnx import {', '.join(helpers)}")
    return "\n".join([*imports, "", body]) if len(body) <= _LONGEST else ""


def _is_plain(value: Value) -> bool:
    """Each runtime has its own way to take the types that numpy lacks, and maps and optionals."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, np.ndarray) and not is_narrow(value.dtype)


def _checks(case: Case, value: Value, at: str) -> list[str]:
    if isinstance(value, list):
        inner = (line for index, item in enumerate(value) for line in _checks(case, item, f"{at}[{index}]"))
        return [f"assert len(got{at}) == {len(value)}", *inner]
    element = element_name(value.dtype)
    if element == "string":
        return [f"assert got{at}.tolist() == expected{at}.tolist(), got{at}"]
    if not is_float(element):
        return [f"np.testing.assert_array_equal(got{at}, expected{at}, strict=True)"]
    bounds = f"rtol={case.tolerance.rtol!r}, atol={case.tolerance.atol!r}"
    return [f"np.testing.assert_allclose(got{at}, expected{at}, {bounds}, strict=True)"]


def _model_source(model: ModelProto) -> str:
    """As ONNX text, where that gives the same model back."""
    with contextlib.suppress(Exception):  # the printer and the parser raise several types
        text = onnx.printer.to_text(model)
        is_quotable = '"""' not in text and "\\" not in text and text.isascii()
        if is_quotable and _canonical(onnx.parser.parse_model(text)) == _canonical(model):
            return f'onnx.parser.parse_model("""\n{text}\n""")'
    return source(model)


def _canonical(model: ModelProto) -> object:
    """What must survive the text: all that is printed, and every bit of the weights and of float attributes."""
    nodes = list(all_nodes(model.graph.node))
    floats = [(attribute.f, *attribute.floats) for node in nodes for attribute in node.attribute]
    tensors = [onnx.numpy_helper.to_array(tensor) for tensor in all_tensors(model)]
    return onnx.printer.to_text(model), floats, [a.tolist() if a.dtype == object else a.tobytes() for a in tensors]
