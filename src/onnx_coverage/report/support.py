"""The one answer to "does this runtime run this operator, at this opset, in this type?". Pages only look it up."""

from collections import defaultdict
from collections.abc import Iterable
from numbers import Integral
from typing import Literal, NamedTuple

from ..errors import UsageError, require_known
from .data_parameters import answers_for_type
from .limits import Limits
from .model import DEFAULT_DOMAIN, CaseReport, Column, Report, Span
from .summary import grouped
from .type_names import onnx_name, type_order

Word = Literal["yes", "no", "unknown"]
OperatorId = tuple[str, str]  # domain, operator


class Answer(NamedTuple):
    """`reason` says why, unless the answer is yes. `limits` is None if no feature was judged there."""

    answer: Word
    reason: str
    limits: list[str] | None


class Stretch(NamedTuple):
    """Opsets that have one answer."""

    first: int
    last: int
    answer: Word
    reason: str = ""

    @property
    def opsets(self) -> str:
        return opset_range(self.first, self.last)


def opset_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}\N{EN DASH}{last}"


def word_for(status: str) -> Word:
    """What could not be asked, of the runtime's Python API or for want of a case, says nothing of the runtime."""
    if status == "pass":
        return "yes"
    return "unknown" if status in ("skipped", "invalid") else "no"


def cell_stretches(case: CaseReport, column: Column) -> list[Stretch]:
    """What one matrix case says of each opset in its range."""
    assert case.cell is not None
    first, last, result = case.opset or case.cell.version, case.cell.until, case.results.get(column.label)
    if result is None or result.status == "invalid":
        return [Stretch(first, last, "unknown", result.reason if result else "it was not measured")]
    stretches = []
    for span in result.spans or [Span(first, first, result.status)]:
        reason = "" if span.status == "pass" else span.reason or result.reason or span.status
        if span.status == "mismatch":
            reason = f"wrong result: {reason}"
        stretches.append(Stretch(span.first, span.last, word_for(span.status), reason))
    if stretches[-1].last < last:
        stretches.append(Stretch(stretches[-1].last + 1, last, "unknown", f"it was measured only at opset {first}"))
    return stretches


def joined(stretches: Iterable[Stretch]) -> list[Stretch]:
    """In order, with neighbours that say the same as one."""
    found: list[Stretch] = []
    for stretch in sorted(stretches):
        if found and found[-1].last + 1 == stretch.first and found[-1][2:] == stretch[2:]:
            found[-1] = found[-1]._replace(last=stretch.last)
        else:
            found.append(stretch)
    return found


class Support:
    def __init__(self, report: Report) -> None:
        self.cells = [case for case in report.cases if case.cell]
        self.operators = dict(sorted(grouped(self.cells, lambda case: (case.domain, case.op)).items()))
        self.limits = Limits(report)
        self._runtimes = {column.label: column for column in report.runtimes}
        self._tables: dict[tuple[OperatorId, str], dict[str, list[Stretch]]] = {}

    def table(self, operator: OperatorId, label: str) -> dict[str, list[Stretch]]:
        """An operator's answers on a runtime, by the type of its data."""
        if (operator, label) not in self._tables:
            found: dict[str, list[Stretch]] = defaultdict(list)
            for case in self.operators.get(operator, ()):
                if case.cell and answers_for_type(case):
                    found[case.cell.type] += cell_stretches(case, self._runtimes[label])
            self._tables[operator, label] = {type_: joined(found[type_]) for type_ in sorted(found, key=type_order)}
        return self._tables[operator, label]

    def at(self, operator: OperatorId, label: str, opset: int, type_: str) -> Stretch | None:
        """None where the matrix has no case."""
        stretches = self.table(operator, label).get(type_, ())
        return next((stretch for stretch in stretches if stretch.first <= opset <= stretch.last), None)

    def ask(self, op: str, opset: int, type_: object, label: str) -> Answer:
        require_known("runtime", [label], self._runtimes)
        if not isinstance(opset, Integral) or opset < 1:
            raise UsageError(f"opset must be a whole number above 0, not {opset!r}")
        name, operator = onnx_name(type_), self._find(op)
        found = self.limits.at(operator, label, int(opset))
        limits = None if found is None else list(map(str, found))
        if stretch := self.at(operator, label, int(opset), name):
            return Answer(stretch.answer, stretch.reason, limits)
        if operator not in self.operators:
            return Answer("unknown", f"the report has no matrix case of {op}", limits)
        reason = f"{op} has no case in {name} at opset {opset}: ONNX does not allow that, or it was not run"
        return Answer("unknown", reason, limits)

    def _find(self, op: str) -> OperatorId:
        domain, _, name = op.rpartition(".")
        known = self.operators.keys() | self.limits.operators.keys()
        if domain or (DEFAULT_DOMAIN, name) in known:
            return domain or DEFAULT_DOMAIN, name
        return min((operator for operator in known if operator[1] == name), default=(DEFAULT_DOMAIN, name))

    def working(self, operator: OperatorId, label: str) -> dict[str, list[str]]:
        """The types whose answer is yes somewhere, by the opsets at which it is."""
        groups = defaultdict(list)
        for type_ in self.table(operator, label):
            if opsets := self.working_opsets(operator, label, type_):
                groups[opsets].append(type_)
        return dict(groups)

    def otherwise(self, operator: OperatorId, label: str) -> str:
        """What to say where no type works. "None" needs a no for every type that was asked."""
        answers = {stretch.answer for stretches in self.table(operator, label).values() for stretch in stretches}
        if answers == {"no"}:
            return "none"
        return "none of those known" if "no" in answers else "unknown"

    def working_opsets(self, operator: OperatorId, label: str, type_: str) -> str:
        stretches = self.table(operator, label).get(type_, ())
        return ", ".join(stretch.opsets for stretch in stretches if stretch.answer == "yes")
