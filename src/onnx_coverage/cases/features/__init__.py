"""The features suite: cases that each depart from an operator's everyday use in one named way, or in two."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import onnx.version_converter

from ...graphs.schemas import operators
from ...graphs.stamp import stamped
from ...operators.catalog import example
from ...oracle.expected import NoOracleError
from ...report.model import DEFAULT_DOMAIN, Tolerance
from ...values.types import Value, arrays_in, element_name, is_float
from .. import matrix
from ..case import Case, DataSet
from ..matrix.seed import ORACLE
from ..suites import Group, Listing
from .plan import Planned, plan

_DOMAINS = (DEFAULT_DOMAIN, "ai.onnx.ml")
_CANCELLED = 2e-5  # the share of the largest output that rounding may leave in any element
_LARGEST = 50.0  # past this, a large output excuses no more in its neighbours


def list_groups(suite: str) -> list[Listing]:
    listings = []
    for domain, op in operators():
        if domain in _DOMAINS and (names := [planned.name for planned in plan(domain, op)]):
            listings.append(Listing(Group(suite, f"{domain}.{op}", __name__), names))
    return sorted(listings, key=lambda listing: -len(listing.names or ()))


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    domain, _, op = group.name.rpartition(".")
    for planned in plan(domain, op):
        if names is None or planned.name in names:
            yield replace(
                _case(planned, domain),
                name=planned.name,
                operator=(domain, op),
                type=planned.type,
                feature=planned.feature,
            )


def _case(planned: Planned, domain: str) -> Case:
    schema = planned.version.schema
    opsets = {schema.domain: planned.opset}
    if planned.use is None:
        case = matrix.everyday_case(domain, schema, planned.type)
        return replace(case, model=stamped(case.model.graph, opsets))
    try:
        model, inputs, outputs = example(schema, planned.written_at or planned.opset, planned.use)
    except NoOracleError as error:  # with another onnx than the cases were written for
        return Case("", stamped(onnx.GraphProto(), opsets), problem=f"the oracle has no result: {error}")
    if planned.written_at and planned.written_at < planned.opset:
        try:
            model = _converted(model, planned.opset)
        except RuntimeError as error:
            return Case("", stamped(onnx.GraphProto(), opsets), problem=f"onnx cannot convert the pattern: {error}")
    return Case("", model, [DataSet(inputs, outputs)], _tolerance(outputs, planned.use.get("rtol")), oracle=ORACLE)


def _converted(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    graph = onnx.version_converter.convert_version(model, opset).graph
    del graph.value_info[:]
    return stamped(graph, {"": opset})


def _tolerance(outputs: list[Value], looser: float | None) -> Tolerance:
    sizes = [np.abs(array.astype(np.float64)) for array in arrays_in(outputs) if is_float(element_name(array.dtype))]
    largest = max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0.0)
    atol = (looser or _CANCELLED) * min(largest or 1.0, _LARGEST)
    return Tolerance(looser or Tolerance().rtol, float(f"{atol:.1e}"))
