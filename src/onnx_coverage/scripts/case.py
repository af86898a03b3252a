"""A case as a script that needs only onnx, numpy and onnxruntime."""

import ast
import re
from functools import cache
from importlib.resources import files

from ..cases.case import Case
from ..errors import UsageError
from ..graphs.walk import positional
from ..oracle.randomness import random_outputs
from ..runtimes.base import VerdictError
from ..runtimes.onnxruntime.route import Route, plain, route
from ..values.types import type_text
from .source import call, source

# The name stays off the first two lines, where Python looks for "coding=".
_HEAD = """\
# Rebuilds an ONNX test case, runs it on onnxruntime, and checks the outputs.
#
# The case is {name}.
import os
{imports}
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
"""

_CHECK = '''\
def check(name, expected, got, random=False):
    """Random outputs are held to their type and shape only."""
    if isinstance(expected, (list, dict)):
        assert type(got) is type(expected) and len(got) == len(expected), f"{name}: got {got}"
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            # onnxruntime gives the values of a map as Python scalars.
            item = np.array(got[key], expected[key].dtype) if isinstance(got, dict) else got[key]
            check(f"{name}[{key!r}]", expected[key], item, random)
    elif expected is None or got is None:
        assert expected is got, f"{name}: expected {expected}, got {got}"
    else:
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), f"{name}: got {got.dtype}{got.shape}"
        inexact = expected.dtype.name.startswith(("float", "bfloat", "complex"))
        wrong = excess(expected, got, RTOL, ATOL) > 0 if inexact else expected != got
        assert random or not np.any(wrong), f"{name}: expected {expected[wrong]}, got {got[wrong]}"\
'''


@cache
def _borrowed(module: str, *names: str) -> list[str]:
    """The source of our own functions, so that the script and the verdict cannot drift apart."""
    tree = ast.parse(files(__name__.partition(".")[0]).joinpath(module).read_text(encoding="utf-8"))
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name in names]
    for function in functions:
        function.returns = None
        for argument in function.args.args:
            argument.annotation = None
    return [ast.unparse(function) for function in functions]


def to_python(case: Case) -> str:
    if case.by_path:
        raise UsageError(f"{case.name} has more than 2 GB of weights, which no script can hold")
    model = case.model
    overrides = model.ir_version < 4 and any(positional(model, data.inputs) is not model for data in case.data_sets)
    steps = [step for index in range(len(case.data_sets)) for step in _data_set(case, index, overrides)]
    used = [name for name in ("to_ort_value", "from_ort_value") if any(f"{name}(" in step for step in steps)]
    functions = [
        *_borrowed("runtimes/onnxruntime/ort_values.py", *used),
        *_borrowed("values/compare.py", "excess"),
        _CHECK,
    ]
    body = "\n\n".join(
        [
            f"model = {source(case.model)}",
            f"RTOL, ATOL = {case.tolerance.rtol!r}, {case.tolerance.atol!r}",
            "\n" + "\n\n\n".join(functions) + "\n",
            *steps,
            f"print({f'{case.name} passes'!r})",
        ]
    )
    imports = "".join(f"import {module}\n" for module in ("base64", "ctypes", "zlib") if f"{module}." in body)
    return f"{_HEAD.format(name=ascii(case.name), imports=imports)}\n{body}\n"


def _data_set(case: Case, index: int, overrides: bool) -> list[str]:
    data, model = case.data_sets[index], case.model
    steps = [f"inputs = {source(data.inputs)}", f"expected = {source(data.outputs)}"]
    if overrides:
        steps.append(
            "# Before IR version 4, onnxruntime lets no input override an initializer.\n"
            "stripped = onnx.ModelProto.FromString(model.SerializeToString())\n"
            "for tensor in [t for t in stripped.graph.initializer if t.name in inputs]:\n"
            "    stripped.graph.initializer.remove(tensor)"
        )
    if overrides or index == 0:
        content, providers = f"{'stripped' if overrides else 'model'}.SerializeToString()", '["CPUExecutionProvider"]'
        steps.append(f"session = {call('onnxruntime.InferenceSession', content, providers=providers)}")
    types = [re.sub(r"(\w+)\[.*?\]", r"tensor(\1)", type_text(output.type)) for output in model.graph.output]
    try:
        way = route(data.inputs, types)
    except VerdictError:  # the binding will raise, as it should
        way = Route([], False)
    feeds = {name: f"to_ort_value(inputs[{name!r}])" for name in way.packed_inputs}
    maps = {name: source(plain(value)) for name, value in data.inputs.items() if isinstance(value, dict)}
    changed = "{" + ", ".join(f"{name!r}: {text}" for name, text in (feeds | maps).items()) + "}"
    if way.packed_outputs:
        got = f"[from_ort_value(value) for value in session.run_with_ort_values(None, {changed})]"
    else:
        got = f"session.run(None, inputs{f' | {changed}' if feeds or maps else ''})"
    random = random_outputs(model, data.inputs)
    checks = []
    for position, name in enumerate(case.output_names):
        flag = ", random=True" if name in random else ""
        checks.append(f"check({name!r}, expected[{position}], got[{position}]{flag})")
    return [*steps, "\n".join([f"got = {got}", *checks])]
