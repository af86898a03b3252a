"""Fills in the selected cases' results, from the cache or from workers."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..cases.suites import Group
from ..report.model import CaseReport, Result, Tolerance
from ..scenarios.protocol import Scenario
from ..settings import Loosening
from .calls import Died, call
from .pool import Pool
from .selection import Selected
from .workers import Workers, tasks

_SAVE_INTERVAL = 0.5  # seconds of work that a killed run can lose


class Planned(NamedTuple):
    """A scenario with the workers that run it."""

    scenario: Scenario
    key: str | None  # what its verdicts are cached under; None if they never are
    pool: Pool


class _Page(Struct):
    """The cached results of one group under one scenario, by case name and loosened tolerance."""

    date: int = 0
    results: dict[str, Result] = {}


class _Job(NamedTuple):
    group: Group
    case: CaseReport
    planned: Planned
    loosened: Tolerance | None
    page_key: str
    slot: str


class Grader:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._pages: dict[str, _Page] = {}

    @property
    def newest(self) -> int | None:
        """When the latest of the results was measured."""
        return max((page.date for page in self._pages.values() if page.date), default=None)

    def grade(self, selected: Sequence[Selected], plan: Sequence[Planned], pool: Pool) -> None:
        """Give each case a result in each of the scenarios, which all run in `pool`."""
        jobs = list(self._from_cache(selected, plan))
        folder = self._workers.cache_folder
        calls = [
            call(
                tasks.grade, folder, job.group, job.case.name, job.planned.scenario, job.loosened or job.case.tolerance
            )
            for job in jobs
        ]
        scenarios = tuple(dict.fromkeys(job.planned.scenario for job in jobs))
        answers = pool.map(calls, self._workers.settings.timeout, call(tasks.start, scenarios))
        unsaved: dict[str, _Page] = {}
        due = time.monotonic() + _SAVE_INTERVAL
        try:
            for index, answer in self._workers.progress.over(answers, len(calls), "measuring"):
                job = jobs[index]
                if self._record(job, answer):
                    unsaved[job.page_key] = self._pages[job.page_key]
                if time.monotonic() > due:
                    self._workers.cache.put(unsaved)
                    unsaved, due = {}, time.monotonic() + _SAVE_INTERVAL
        finally:
            self._workers.cache.put(unsaved)

    def _from_cache(self, selected: Sequence[Selected], plan: Sequence[Planned]) -> Iterator[_Job]:
        """Fill in the results that are known, and yield the others, with each group's cases together."""
        for group, case, problem in sorted(selected, key=lambda found: (found.group.suite, found.group.name)):
            looser = _loosened(self._workers.settings.tolerances, case)
            for planned in plan:
                scenario = planned.scenario
                if problem:
                    case.results[scenario.label] = Result("invalid", reason=problem)
                    continue
                page_key = f"results {group.key} {planned.key}"
                if page_key not in self._pages:
                    self._pages[page_key] = self._workers.cache.get(page_key, _Page) or _Page()
                loosened = looser if scenario.compares_values else None
                slot = f"{case.name} {loosened}" if loosened else case.name
                if known := self._pages[page_key].results.get(slot):
                    case.results[scenario.label] = known
                else:
                    yield _Job(group, case, planned, loosened, page_key, slot)

    def _record(self, job: _Job, answer: Result | Died) -> bool:
        """Put a result on its case and, if it would come again, on its page. Returns whether it would."""
        if isinstance(answer, Died):
            result, is_repeatable = answer.result(), answer.repeatable
        else:
            result, is_repeatable = answer, answer.status not in ("crash", "invalid")
        if job.loosened:
            result = replace(result, loosened=job.loosened)
        job.case.results[job.planned.scenario.label] = result
        page = self._pages[job.page_key]
        page.date = int(time.time())
        if job.planned.key is None or not is_repeatable:
            return False
        page.results[job.slot] = result
        return True


def _loosened(rules: Sequence[Loosening], case: CaseReport) -> Tolerance | None:
    tolerance = case.tolerance
    for rule in rules:
        if rule.pattern.search(case.name):
            tolerance = Tolerance(max(tolerance.rtol, rule.rtol), max(tolerance.atol, rule.atol))
    return None if tolerance == case.tolerance else tolerance
