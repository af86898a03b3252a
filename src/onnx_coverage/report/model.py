"""The report: the only thing that crosses from measuring to showing."""

import os
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .. import files
from ..errors import UsageError, require_known

if TYPE_CHECKING:
    from .support import Answer, Support

FORMAT = 1
DEFAULT_DOMAIN = "ai.onnx"
WHOLE_MODEL = "(model)"  # the `op` of a case that tests no single operator

ShapeKind = Literal["static_shape", "dynamic_shapes"]
ColumnKind = Literal["runtime", ShapeKind]
SHAPE_TITLES: dict[ShapeKind, str] = {"static_shape": "static shape", "dynamic_shapes": "dynamic_shapes"}

# onnx's own; ours, in the same rates; ours, with a summary of their own; the user's. Reports list them in this order.
SuiteKind = Literal["official", "added", "derived", "folders"]

Status = Literal["pass", "mismatch", "unsupported", "error", "crash", "timeout", "skipped", "invalid"]
STATUSES: tuple[Status, ...] = get_args(Status)

_EXPANDED = re.compile(r"_expanded(_ver\d+)?$")


def unexpanded(name: str) -> str:
    """The name of the case that an `_expanded` case expands; any other name as it is."""
    return _EXPANDED.sub("", name)


class Worst(Struct, frozen=True, gc=False):
    """The element that misses by most. Values are text, since JSON has neither NaN nor 64-bit integers."""

    output: str
    index: tuple[int, ...]
    expected: str
    got: str


class Tolerance(Struct, frozen=True, gc=False):
    rtol: float = 1e-3
    atol: float = 1e-7


class Span(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Opsets at both ends of which a matrix case had one outcome."""

    first: int
    last: int
    status: Status
    reason: str = ""  # left empty where it is that of the case's result


class Result(Struct, frozen=True, omit_defaults=True, gc=False):
    """The verdict on one case in one column."""

    status: Status
    max_abs_error: float | None = None
    exact: bool | None = None
    reason: str = ""
    cause: str = ""  # what it shares with similar failures, where `reason` is particular to this one
    message: str = ""  # the full text, where `reason` abridges it
    worst: Worst | None = None
    shapes: tuple[tuple[str, str, str], ...] = ()  # output, inferred, real
    loosened: Tolerance | None = None
    needs_loosening: bool | None = None  # for a loosened pass, whether it misses the case's own tolerance
    spans: tuple[Span, ...] = ()  # for a matrix case on a runtime

    @property
    def passed(self) -> bool:
        return self.status == "pass"


class Cell(Struct, frozen=True, omit_defaults=True, gc=False):
    """A place in an operator's support matrix, which holds from opset `version` to `until`."""

    version: int
    until: int
    parameter: str
    type: str
    is_data: bool | None = None  # whether it is the cell that answers for the operator in this type
    slot: str = ""  # the first input or output that the parameter types, such as "input 0"; it outlasts a renaming
    values: str = ""  # the names of all that it types


class Feature(Struct, frozen=True, omit_defaults=True, gc=False):
    """How a case departs from its operator's everyday use, which means the same from opset `first` to `until`."""

    words: str
    first: int
    until: int
    needs: tuple[str, ...] = ()  # the everyday uses that must pass for a failure to be a limit; none for one of those


class CaseReport(Struct, omit_defaults=True, gc=False):
    name: str
    suite: str
    domain: str
    op: str
    results: dict[str, Result]  # a column that is absent was not measured
    opset: int | None = None
    tolerance: Tolerance = Tolerance()
    type: str = ""  # the element type of the operator's data
    cell: Cell | None = None
    feature: Feature | None = None
    oracle: str = ""  # where derived expected values come from
    folder: str = ""
    model: str = ""
    snippet: str = ""  # Python that rebuilds it, for one case of each fault

    @property
    def id(self) -> tuple[str, str]:
        return self.suite, self.name

    @property
    def is_derived(self) -> bool:
        """Whether we made it from the specification. Where that fails, the case is unknown rather than invalid."""
        return bool(self.cell or self.feature)

    @property
    def expanded(self) -> bool:
        return unexpanded(self.name) != self.name


class Suite(Struct, frozen=True, omit_defaults=True):
    """A named set of cases."""

    name: str
    kind: SuiteKind
    title: str = ""  # the heading of a derived suite's summary
    in_tables: bool = False  # whether a derived suite's cases are listed beside the rated ones

    @property
    def counts_in_rates(self) -> bool:
        return self.kind != "derived"


FOLDERS = Suite("cases", "folders")
MATRIX = Suite("matrix", "derived", "Support matrix")


def in_order(suites: Iterable[Suite]) -> list[Suite]:
    """Each suite once, in the order of a report."""
    return sorted(dict.fromkeys(suites), key=lambda suite: (get_args(SuiteKind).index(suite.kind), suite != MATRIX))


class Shard(Struct, frozen=True):
    index: int
    count: int
    selection: str  # a digest of the case names that were split

    def __str__(self) -> str:
        return f"shard {self.index}/{self.count}"


class Column(Struct, frozen=True, omit_defaults=True):
    """A runtime or a shape scenario. `label` is its key in each case's results."""

    label: str
    title: str
    kind: ColumnKind
    spec: str = ""  # how to name a runtime on the command line
    versions: dict[str, str] = {}
    platform: str = ""
    ceiling: int | None = None  # the default-domain opset from which the matrix found the runtime to refuse models
    ir_version: int | None = None  # the newest that the matrix found it to take
    survived_crashes: int = 0  # cases that killed their process, and then ran in a fresh one

    @property
    def is_runtime(self) -> bool:
        return self.kind == "runtime"


class Report(Struct, dict=True):
    """Verdicts for cases under scenarios, with what was measured and when."""

    cases: list[CaseReport]
    columns: list[Column] = []
    date: str = ""
    platform: str = ""
    shard: Shard | None = None
    suites: list[Suite] = []
    format: int = FORMAT

    def __post_init__(self) -> None:
        """Describe the columns and suites that only the cases name, as format 1 allows."""
        labels = {column.label for column in self.columns}
        for label in dict.fromkeys(label for case in self.cases for label in case.results):
            if label not in labels:
                self.columns.append(_implied_column(label))
        names = {suite.name for suite in self.suites}
        used = dict.fromkeys(case.suite for case in self.cases)
        self.suites = in_order([*self.suites, *(_implied_suite(name) for name in used if name not in names)])

    def __repr__(self) -> str:
        return f"<Report of {len(self.cases)} cases: {', '.join(c.label for c in self.columns)}>"

    @property
    def runtimes(self) -> list[Column]:
        return [column for column in self.columns if column.is_runtime]

    @cached_property
    def _support(self) -> "Support":
        from .support import Support  # it builds on this module

        return Support(self)

    def support(self, op: str, *, opset: int, type: object, runtime: str) -> "Answer":
        """Whether a runtime runs an operator's everyday use, as the matrix suite measured it.

        `op` may start with its domain, as in `ai.onnx.ml.Scaler`, and `opset` is of that domain. `type` is that of
        the operator's data, in ONNX's or numpy's spelling. `runtime` is a column's label.
        """
        return self._support.ask(op, opset, type, runtime)

    def suite_of(self, case: CaseReport) -> Suite:
        return next(suite for suite in self.suites if suite.name == case.suite)

    def only(self, labels: Sequence[str]) -> "Report":
        """The report with just these columns."""
        known = {column.label: column for column in self.columns}
        require_known("column", labels, known)
        cases = [
            replace(case, results={label: case.results[label] for label in labels if label in case.results})
            for case in self.cases
        ]
        return replace(self, cases=cases, columns=[known[label] for label in labels])

    def to_json(self) -> bytes:
        """Strict JSON with one case to a line, so that a baseline kept in git diffs cleanly."""
        encode = msgspec.json.encode
        head = {field: getattr(self, field) for field in ("format", "date", "platform", "shard", "suites")}
        lines = [b"%s: %s" % (encode(key), encode(value)) for key, value in head.items() if value]
        for key, rows in ((b"columns", self.columns), (b"cases", self.cases)):
            lines.append(b'"%s": [\n%s\n]' % (key, b",\n".join(map(encode, rows))))
        return b"{\n%s\n}\n" % b",\n".join(lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON, atomically."""
        files.write(Path(path), self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Report":
        """Read a saved report. Raises `UsageError` if it is cut short, newer, or no report."""
        try:
            data = files.read_json(Path(path))
            version = data.get("format") if isinstance(data, dict) else None
            if not isinstance(version, int) or version < 1:
                raise ValueError('it has no "format" number')
            if version <= FORMAT:
                _state_column_kinds(data.get("columns"))
                report = msgspec.convert(data, cls)
                if len({case.id for case in report.cases}) < len(report.cases):
                    raise ValueError("it lists a case twice")
                if report.date:
                    datetime.fromisoformat(report.date)
                report.to_json()  # refuses text that is not Unicode
                return report
        except OSError as error:
            raise UsageError(f"cannot read the report {path}: {error.strerror}") from error
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise UsageError(f"{path} is cut short or is not a report: {error}") from error
        raise UsageError(f"{path} has format {version}, newer than format {FORMAT}; upgrade onnx-coverage")


# What a report of format 1 means where it does not say.


def _implied_column(label: str) -> Column:
    for kind, title in SHAPE_TITLES.items():
        if label == kind:
            return Column(label, title, kind)
    return Column(label, label, "runtime", label)


def _implied_suite(name: str) -> Suite:
    if name in ("node", "simple", "real"):
        return Suite(name, "official")
    return {FOLDERS.name: FOLDERS, MATRIX.name: MATRIX}.get(name, Suite(name, "added"))


def _state_column_kinds(columns: object) -> None:
    """A column without a kind is a runtime if it has a SPEC. Otherwise its label starts with its scenario's."""
    if not isinstance(columns, list):
        return
    for column in columns:
        if not isinstance(column, dict) or "kind" in column:
            continue
        if column.get("spec"):
            column["kind"] = "runtime"
        elif str(column.get("label")).startswith("dynamic_shapes"):
            column["kind"] = "dynamic_shapes"
        else:
            column["kind"] = "static_shape"
