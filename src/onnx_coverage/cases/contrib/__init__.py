"""The contrib suite: onnxruntime's own operators, as its optimizer and quantizers and published models use them."""

import re
from collections.abc import Collection, Iterator

import numpy as np
from onnx import GraphProto, ValueInfoProto, helper, numpy_helper

from ...graphs.stamp import stamped
from ...operators.use import array_of, is_constant
from ...oracle.contrib import DOMAIN, OPERATORS
from ...oracle.expected import expected_outputs
from ...report.model import Tolerance
from ...values.types import element_name, is_float, type_of
from ..case import Case, DataSet
from ..matrix.seed import ORACLE
from ..suites import Group, Listing
from . import attention, layers, quantized
from .call import Call

_OPSETS = {"": 21, DOMAIN: 1}
# The share of the largest output that rounding may leave in any element.
_ROUNDING = {"float": 2e-5, "float16": 4e-3}


def _calls() -> Iterator[tuple[str, Call]]:
    for file in (attention, layers, quantized):
        for call in file.calls():
            yield "_".join(["contrib", call.op, *re.findall(r"\w+", call.words)]), call


def list_groups(suite: str) -> list[Listing]:
    return [Listing(Group(suite, suite, __name__), [name for name, _ in _calls()])]


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    return (_case(name, call) for name, call in _calls() if names is None or name in names)


def _case(name: str, call: Call) -> Case:
    given = {key: value for key, value in call.inputs.items() if value is not None}
    fed = {key: value for key, value in given.items() if not is_constant(value)}
    taken = [key if key in given else "" for key in call.inputs]
    while not taken[-1]:
        taken.pop()
    domain = DOMAIN if call.op in OPERATORS else ""
    graph = GraphProto(
        name="g",
        node=[helper.make_node(call.op, taken, call.outputs, domain=domain, **call.attributes)],
        input=[ValueInfoProto(name=key, type=type_of(value)) for key, value in fed.items()],
        output=[ValueInfoProto(name=output) for output in call.outputs if output],
        initializer=[numpy_helper.from_array(array_of(given[key]), key) for key in given if key not in fed],
    )
    model = stamped(graph, _OPSETS)
    outputs = expected_outputs(model, fed)
    for declared, value in zip(model.graph.output, outputs, strict=True):
        declared.type.CopyFrom(type_of(value))
    element, tolerance = element_name(outputs[0].dtype), Tolerance()
    if is_float(element):
        atol = (call.rounding or _ROUNDING[element]) * float(np.abs(outputs[0]).max())
        tolerance = Tolerance(tolerance.rtol, float(f"{atol:.1e}"))
    return Case(name, model, [DataSet(fed, outputs)], tolerance, operator=(DOMAIN, call.op), oracle=ORACLE)
