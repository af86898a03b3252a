"""Answers questions about cases, from the cache or from workers."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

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


class Question(NamedTuple):
    found: Selected
    planned: Planned
    opset: int | None = None  # in place of the case's own


class _Page(Struct):
    """The cached results of one group under one scenario."""

    date: int = 0
    results: dict[str, Result] = {}
    retried: set[str] = set()  # those that took a second try, after a crash


class _Job(NamedTuple):
    """A question that the cache cannot answer, and where its answer goes."""

    position: int
    loosened: Tolerance | None
    page_key: str
    slot: str


class Grader:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._pages: dict[str, _Page] = {}
        self.survived_crashes = Counter[str]()  # by column label

    @property
    def newest(self) -> int | None:
        """When the latest of the results was measured."""
        return max((page.date for page in self._pages.values() if page.date), default=None)

    def answer(self, questions: Sequence[Question]) -> list[Result]:
        """The questions' scenarios share one pool. It is fastest when each group's cases come together."""
        results: dict[int, Result] = {}
        jobs = []
        for position, question in enumerate(questions):
            known = self._look_up(position, question)
            if isinstance(known, Result):
                results[position] = known
            else:
                jobs.append(known)
        if jobs:
            results |= self._run(jobs, questions)
        return [results[position] for position in range(len(questions))]

    def _look_up(self, position: int, question: Question) -> Result | _Job:
        (group, case, problem), planned, opset = question
        if problem:
            return Result("invalid", reason=problem)
        for skip in self._workers.settings.skips if planned.scenario.compares_values else ():
            if skip.pattern.search(case.name):
                return Result("skipped", reason=skip.reason)
        page_key = f"results {group.key} {planned.key or planned.scenario.label}"
        if page_key not in self._pages:
            self._pages[page_key] = self._workers.cache.get(page_key, _Page) or _Page()
        rules = self._workers.settings.tolerances
        loosened = _loosened(rules, case) if rules and planned.scenario.compares_values else None
        slot = f"{case.name} {opset} {loosened}"
        page = self._pages[page_key]
        if slot in page.retried:
            self.survived_crashes[planned.scenario.label] += 1
        return page.results.get(slot) or _Job(position, loosened, page_key, slot)

    def _run(self, jobs: Sequence[_Job], questions: Sequence[Question]) -> dict[int, Result]:
        workers, calls = self._workers, []
        for job in jobs:
            (group, case, _), planned, opset = questions[job.position]
            tolerance = job.loosened or case.tolerance
            calls.append(call(tasks.grade, workers.cache_folder, group, case.name, planned.scenario, tolerance, opset))
        scenarios = tuple(dict.fromkeys(questions[job.position].planned.scenario for job in jobs))
        answers = planned.pool.map(calls, workers.settings.timeout, call(tasks.start, scenarios))
        results: dict[int, Result] = {}
        unsaved: dict[str, _Page] = {}
        due = time.monotonic() + _SAVE_INTERVAL
        try:
            for index, answer in workers.progress.over(answers, len(calls), "measuring"):
                job, page = jobs[index], self._pages[jobs[index].page_key]
                result = answer.result() if isinstance(answer, Died) else answer
                results[job.position] = replace(result, loosened=job.loosened) if job.loosened else result
                page.date = int(time.time())
                asked = questions[job.position].planned
                has_survived = index in asked.pool.retried and result.status != "crash"
                self.survived_crashes[asked.scenario.label] += has_survived
                if asked.key and _is_repeatable(answer):
                    if has_survived:
                        page.retried.add(job.slot)
                    page.results[job.slot] = results[job.position]
                    unsaved[job.page_key] = page
                if time.monotonic() > due:
                    workers.cache.put(unsaved)
                    unsaved, due = {}, time.monotonic() + _SAVE_INTERVAL
        finally:
            workers.cache.put(unsaved)
        return results


def _is_repeatable(answer: Result | Died) -> bool:
    return answer.repeatable if isinstance(answer, Died) else answer.status not in ("crash", "invalid")


def _loosened(rules: Sequence[Loosening], case: CaseReport) -> Tolerance | None:
    tolerance = case.tolerance
    for rule in rules:
        if rule.pattern.search(case.name):
            tolerance = Tolerance(max(tolerance.rtol, rule.rtol), max(tolerance.atol, rule.atol))
    return None if tolerance == case.tolerance else tolerance
