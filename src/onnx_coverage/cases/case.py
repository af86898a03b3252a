"""A test case in memory, and its packed form in the cache."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from onnx import ModelProto, NodeProto

from ..graphs.pretty import sketch
from ..graphs.schemas import data_type
from ..graphs.walk import opsets_of
from ..report.model import DEFAULT_DOMAIN, WHOLE_MODEL, CaseReport, Cell, Feature, Tolerance
from ..text import one_line, printable
from ..values import codec
from ..values.types import Value
from .suites import Entry


class DataSet(NamedTuple):
    """`inputs` by name, in the graph's order; `outputs` in the graph's order."""

    inputs: dict[str, Value]
    outputs: list[Value]
    name: str = "test_data_set_0"


@dataclass
class Case:
    name: str
    model: ModelProto = field(default_factory=ModelProto)
    data_sets: list[DataSet] = field(default_factory=list)
    tolerance: Tolerance = field(default_factory=Tolerance)
    model_file: Path | None = None
    by_path: bool = False  # the weights pass 2 GB, so they stay in their files beside `model_file`
    problem: str = ""  # why the case cannot be run
    operator: tuple[str, str] | None = None  # (domain, operator), where the graph does not tell
    type: str = ""  # of the operator's data, where the graph does not tell
    cell: Cell | None = None
    feature: Feature | None = None
    oracle: str = ""

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self.model.graph.output]

    def describe(self, suite: str) -> Entry:
        domain, op = self.operator or operator_under_test(self.model.graph.node)
        report = CaseReport(
            name=self.name,
            suite=suite,
            domain=one_line(domain or DEFAULT_DOMAIN),
            op=one_line(op),
            results={},
            opset=opsets_of(self.model).get("" if domain == DEFAULT_DOMAIN else domain),
            tolerance=self.tolerance,
            type=self.type or data_type(self.model, op),
            cell=self.cell,
            feature=self.feature,
            oracle=self.oracle,
            model="" if self.problem else printable(sketch(self.model)),
        )
        return Entry(report, one_line(self.problem))


def operator_under_test(nodes: Iterable[NodeProto]) -> tuple[str, str]:
    """The domain and operator that a graph tests. Operators outside the default domain take precedence."""
    used = list(dict.fromkeys((node.domain or DEFAULT_DOMAIN, node.op_type) for node in nodes))
    used = [op for op in used if op != (DEFAULT_DOMAIN, "Constant")] or used
    used = [op for op in used if op[0] != DEFAULT_DOMAIN] or used
    if len(used) == 1:
        return used[0]
    domain = used[0][0] if used else DEFAULT_DOMAIN
    return domain, WHOLE_MODEL


def encode_data_set(model: ModelProto, data: DataSet) -> tuple[dict[str, bytes], list[bytes]]:
    graph = model.graph
    return (
        {v.name: codec.encode(data.inputs[v.name], v.type, v.name) for v in graph.input if v.name in data.inputs},
        [codec.encode(value, v.type, v.name) for v, value in zip(graph.output, data.outputs, strict=False)],
    )


class Packed(Struct, array_like=True, gc=False):
    """A generated case as plain bytes: nothing in it executes when it is read."""

    model: bytes
    data_sets: list[tuple[dict[str, bytes], list[bytes]]]
    entry: Entry

    @classmethod
    def of(cls, case: Case, suite: str) -> "Packed":
        data_sets = [encode_data_set(case.model, data) for data in case.data_sets]
        return cls(case.model.SerializeToString(), data_sets, case.describe(suite))

    def unpack(self) -> Case:
        model = ModelProto.FromString(self.model)
        graph, about = model.graph, self.entry.case
        data_sets = [
            DataSet(
                {v.name: codec.decode(inputs[v.name], v.type) for v in graph.input if v.name in inputs},
                [codec.decode(data, v.type) for v, data in zip(graph.output, outputs, strict=True)],
                f"test_data_set_{number}",
            )
            for number, (inputs, outputs) in enumerate(self.data_sets)
        ]
        return Case(
            about.name,
            model,
            data_sets,
            about.tolerance,
            problem=self.entry.problem,
            operator=(about.domain, about.op),
            cell=about.cell,
            feature=about.feature,
            oracle=about.oracle,
        )
