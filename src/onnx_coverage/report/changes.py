"""What one verdict's change means."""

from typing import Literal, NamedTuple

from .model import CaseReport, Result, Status, Tolerance
from .summary import status_of

Kind = Literal["none", "regression", "fix", "other"]

_FATAL = ("crash", "timeout")
_GROWTH = 10  # how many times larger a discrepancy must be to count as worse


class Change(NamedTuple):
    kind: Kind
    words: str = ""


def compare(before: CaseReport, now: CaseReport, label: str) -> Change:
    old, new = before.results.get(label), now.results.get(label)
    if old is None:
        return Change("none")
    reason = f" ({new.reason})" if new and not new.passed else ""
    moved = f"{old.status} -> {status_of(new)}{reason}"
    if new is None:
        return Change("regression" if old.passed else "other", moved)
    if _is_worse(old.status, new.status):
        return Change("regression", moved)
    is_loosened = new.passed and _needs_more(before, old, now, new)
    if is_loosened and old.passed:
        return Change("regression", f"it now needs a looser tolerance ({_growth(old, new)})")
    if old.status == "mismatch" and (new.status == "mismatch" or is_loosened) and _has_grown(old, new):
        return Change("regression", f"it is much further off ({_growth(old, new)})")
    if old.status == new.status:
        return _in_later_opsets(old, new)
    if new.passed:
        return Change("fix", f"{moved}, with a looser tolerance" if is_loosened else moved)
    return Change("other", moved)


def _is_worse(old: Status, new: Status) -> bool:
    """From best to worst: a pass, no result, a wrong result, a dead or hung process."""
    if old == new:
        return False
    return old == "pass" or new in _FATAL or (new == "mismatch" and old not in _FATAL)


def _has_grown(old: Result, new: Result) -> bool:
    """A discrepancy that is no number, such as NaN or a wrong shape, is the largest."""
    if not old.max_abs_error:
        return False
    return new.max_abs_error is None or new.max_abs_error >= _GROWTH * old.max_abs_error


def _growth(old: Result, new: Result) -> str:
    before, now = ("no number" if r.max_abs_error is None else f"{r.max_abs_error:.2e}" for r in (old, new))
    return f"discrepancy {before} -> {now}"


def _is_within(tolerance: Tolerance, other: Tolerance) -> bool:
    return tolerance.rtol <= other.rtol and tolerance.atol <= other.atol


def _needs_more(before: CaseReport, old: Result, now: CaseReport, new: Result) -> bool:
    """Whether a pass rests on a looser tolerance than the old one. A report holds no values to compare again."""
    allowed = old.loosened or before.tolerance
    enough = now.tolerance if new.needs_loosening is False else new.loosened or now.tolerance
    error = new.max_abs_error or 0.0
    if _is_within(enough, allowed) or error <= allowed.atol:
        return False
    if not old.passed or (new.needs_loosening and _is_within(allowed, now.tolerance)):
        return True
    return error > (old.max_abs_error or 0.0)


def _in_later_opsets(old: Result, new: Result) -> Change:
    """For a matrix case that kept its status at its first opset."""
    if old.spans == new.spans:
        return Change("none")
    before, now = ({n: span.status for span in r.spans for n in range(span.first, span.last + 1)} for r in (old, new))
    both = [(opset, before[opset], now[opset]) for opset in sorted(before.keys() & now.keys())]
    found: list[tuple[Kind, str, list[int]]] = [
        ("regression", "no longer passes", [opset for opset, a, b in both if a == "pass" != b]),
        ("regression", "fails in a worse way", [opset for opset, a, b in both if _is_worse(a, b)]),
        ("fix", "now passes", [opset for opset, a, b in both if a != "pass" == b]),
    ]
    for kind, words, opsets in found:
        if opsets:
            return Change(kind, f"{words} at opsets {', '.join(map(str, opsets))}")
    return Change("none")
