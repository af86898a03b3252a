"""Finds the opset from which a runtime refuses even the operators that it has.

A matrix cell runs at the first opset that selects its version, but is shown for all of them. A runtime that
stops at some opset would be credited with the later ones, so one passing cell is tried again at those.
"""

from collections.abc import Sequence

from ..report.model import DEFAULT_DOMAIN
from ..settings import RuntimeSpec
from .pool import Died, Pool
from .session import Selected, Session


def find_ceiling(
    session: Session, pool: Pool, selected: Sequence[Selected], spec: RuntimeSpec, identity: str | None
) -> int | None:
    """None if no opset is refused, or no cell passes. `identity` is the runtime's key in the cache, if any."""
    passing = [
        (case.cell.until, -case.opset, case.name, group)
        for group, case, _ in selected
        if case.cell and case.opset and case.domain == DEFAULT_DOMAIN and case.results[spec.label].passed
    ]
    if not passing:
        return None
    last, negated_first, name, group = max(passing)  # the cell that spans most of the newest opsets
    ceiling = None
    for opset in range(last, -negated_first, -1):
        key = f"restamped {group.key} {name} {opset} {identity}"
        works = session.cache.get(key, bool)
        if works is None:
            call = "runner.tasks:works_at", (str(session.cache.folder), group, name, spec, opset)
            works = pool.call(call, session.settings.timeout, ("runner.tasks:prepare", ((spec,),)))
            if identity and not isinstance(works, Died):
                session.cache.put({key: works})
        if works is True:
            break
        ceiling = opset
    return ceiling
