"""Finds the opset from which a runtime refuses even the operators that it has.

A matrix cell runs at the first opset that selects its version, but is shown for all of them. A runtime that
stops at some opset would be credited with the later ones, so one passing cell is tried again at those.
"""

from collections.abc import Sequence

from ..report.model import DEFAULT_DOMAIN
from .calls import Died, call
from .grading import Planned
from .selection import Selected
from .workers import Workers, tasks


def find_ceiling(workers: Workers, selected: Sequence[Selected], planned: Planned) -> int | None:
    """None if no opset is refused, or no cell passes."""
    scenario, identity, pool = planned
    passing = [
        (case.cell.until, -case.opset, case.name, group)
        for group, case, _ in selected
        if case.cell and case.opset and case.domain == DEFAULT_DOMAIN and case.results[scenario.label].passed
    ]
    if not passing:
        return None
    last, negated_first, name, group = max(passing)  # the cell that spans most of the newest opsets
    ceiling = None
    for opset in range(last, -negated_first, -1):
        key = f"restamped {group.key} {name} {opset} {identity}"
        works = workers.cache.get(key, bool)
        if works is None:
            attempt = call(tasks.passes_at, workers.cache_folder, group, name, scenario, opset)
            answer = pool.call(attempt, workers.settings.timeout, call(tasks.start, (scenario,)))
            works = answer is True
            if identity and not isinstance(answer, Died):
                workers.cache.put({key: works})
        if works:
            break
        ceiling = opset
    return ceiling
