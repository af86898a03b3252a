"""Gives one case of each fault the Python that rebuilds it, so that a saved report is enough to show a script."""

from collections.abc import Sequence

from ..report.faults import faults, has_own_fault
from ..report.model import Column
from .calls import Died, call
from .selection import Selected
from .workers import Workers, tasks

_TRIED = 6  # cases of one fault, of which the smallest may have types that no plain script can hold


def add_snippets(workers: Workers, selected: Sequence[Selected], runtimes: Sequence[Column]) -> None:
    """A user's own cases get none: a report must not hold their data."""
    built_in = {found.case.id: found for found in selected if not found.group.content}
    queues = [
        [built_in[case.id] for case in fault.cases if has_own_fault(case.results[column.label])][:_TRIED]
        for column in runtimes
        for fault in faults((found.case for found in built_in.values()), column)
    ]
    while queues := [queue for queue in queues if queue]:
        _fill(workers, [queue[0] for queue in queues])
        queues = [queue[1:] for queue in queues if not queue[0].case.snippet]


def _fill(workers: Workers, wanted: Sequence[Selected]) -> None:
    missing = {}
    for found in wanted:
        key = f"snippet {found.group.key} {found.case.name}"
        if (known := workers.cache.get(key, str)) is None:
            missing[key] = found
        else:
            found.case.snippet = known
    keys = sorted(missing)  # so that each group's cases come together
    calls = [call(tasks.snippet, workers.cache_folder, missing[key].group, missing[key].case.name) for key in keys]
    fresh = {keys[i]: text for i, text in workers.call_each(calls, "writing scripts") if not isinstance(text, Died)}
    for key, text in fresh.items():
        missing[key].case.snippet = text
    workers.cache.put(fresh)
