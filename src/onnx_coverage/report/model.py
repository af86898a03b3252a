"""The report: the only thing that crosses from measuring to showing."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .. import files
from ..errors import UsageError, unknown

FORMAT = 1
DEFAULT_DOMAIN = "ai.onnx"
WHOLE_MODEL = "(model)"  # the `op` of a case that tests no single operator
SUITES = ("node", "simple", "real", "extra", "matrix")
FOLDER_SUITE = "cases"
SHAPE_SCENARIOS = {"static_shape": "static shape", "dynamic_shapes": "dynamic_shapes"}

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

    @property
    def passed(self) -> bool:
        return self.status == "pass"


class Cell(Struct, frozen=True, gc=False):
    """A place in an operator's support matrix, which holds from opset `version` to `until`."""

    version: int
    until: int
    parameter: str
    type: str


class CaseReport(Struct, omit_defaults=True, gc=False):
    name: str
    suite: str
    domain: str
    op: str
    results: dict[str, Result]  # a column that is absent was not measured
    opset: int | None = None
    tolerance: Tolerance = Tolerance()
    cell: Cell | None = None
    oracle: str = ""  # where derived expected values come from
    folder: str = ""
    model: str = ""

    @property
    def id(self) -> tuple[str, str]:
        return self.suite, self.name

    @property
    def expanded(self) -> bool:
        return unexpanded(self.name) != self.name


def case_order(case: CaseReport) -> tuple[int, str, str]:
    return SUITES.index(case.suite) if case.suite in SUITES else len(SUITES), case.suite, case.name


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
    spec: str = ""  # empty for a shape scenario
    versions: dict[str, str] = {}
    platform: str = ""
    ceiling: int | None = None  # the default-domain opset from which the matrix found the runtime to refuse models


class Report(Struct):
    """Verdicts for cases under scenarios, with what was measured and when."""

    cases: list[CaseReport]
    columns: list[Column] = []
    date: str = ""
    platform: str = ""
    shard: Shard | None = None
    format: int = FORMAT

    def __post_init__(self) -> None:
        described = {column.label for column in self.columns}
        for label in dict.fromkeys(label for case in self.cases for label in case.results):
            if label not in described:
                is_shape = label in SHAPE_SCENARIOS
                self.columns.append(Column(label, SHAPE_SCENARIOS.get(label, label), "" if is_shape else label))

    def __repr__(self) -> str:
        return f"<Report of {len(self.cases)} cases: {', '.join(c.label for c in self.columns)}>"

    @property
    def runtimes(self) -> list[Column]:
        return [column for column in self.columns if column.spec]

    def only(self, labels: Sequence[str]) -> "Report":
        """The report with just these columns."""
        known = {column.label: column for column in self.columns}
        for label in labels:
            if label not in known:
                raise unknown("column", label, known)
        cases = [
            replace(case, results={label: case.results[label] for label in labels if label in case.results})
            for case in self.cases
        ]
        return replace(self, cases=cases, columns=[known[label] for label in labels])

    def to_json(self) -> bytes:
        """Strict JSON with one case to a line, so that a baseline kept in git diffs cleanly."""
        encode = msgspec.json.encode
        head = {"format": self.format, "date": self.date, "platform": self.platform, "shard": self.shard}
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
