"""Fills in the selected cases' results, from the cache or from workers."""

import platform
import time
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..cases.catalog import Group
from ..errors import UsageError
from ..report.model import SHAPE_SCENARIOS, CaseReport, Column, Report, Result, Tolerance
from ..settings import RuntimeSpec, Settings
from . import fingerprint
from .ceiling import find_ceiling
from .pool import Call, Died, Pool
from .session import Selected, Session

_SAVE_INTERVAL = 0.5  # seconds of work that a killed run can lose


class _Scenario(NamedTuple):
    label: str
    what: RuntimeSpec | str
    key: str | None  # None: never cached
    pool: Pool


class _Page(Struct):
    """The cached results of one group under one scenario, by case name and loosened tolerance."""

    date: int = 0
    results: dict[str, Result] = {}


class _Job(NamedTuple):
    group: Group
    case: CaseReport
    scenario: _Scenario
    loosened: Tolerance | None
    page_key: str
    slot: str


def run(**options: Any) -> Report:
    """Measure, and return the report.

    The keyword options mirror the command line: `suites`, `cases`, `runtimes`, `filter`, `tolerances`,
    `jobs`, `timeout`, `memory_limit`, `cache` and `shard`. Unusable input raises `UsageError`.
    """
    with Session(Settings.create(**options)) as session:
        report = measure(session)
    for warning in unreadable(report):
        warnings.warn(warning, stacklevel=2)
    return report


def unreadable(report: Report) -> Iterator[str]:
    """A warning for each case that could not be read. The matrix's gaps are expected, and get none."""
    for case in report.cases:
        result = next(iter(case.results.values()), None)
        if result and result.status == "invalid" and case.cell is None:
            yield f"case {case.name} is invalid: {result.reason}"


def measure(session: Session) -> Report:
    scenarios = _scenarios(session)
    machine = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    columns = [_column(session, scenario, machine) for scenario in scenarios]
    selected = session.select()
    pages: dict[str, _Page] = {}
    jobs = list(_from_cache(session, selected, scenarios, pages))
    for pool in dict.fromkeys(scenario.pool for scenario in scenarios):
        _run_jobs(session, pool, [job for job in jobs if job.scenario.pool is pool], pages)
        for index, (_, what, key, own) in enumerate(scenarios):
            if own is pool and not isinstance(what, str):
                columns[index] = replace(columns[index], ceiling=find_ceiling(session, pool, selected, what, key))
        pool.close()
    for scenario in scenarios:
        _require_started(scenario, selected)
    for _, case, _ in selected:
        case.results = {scenario.label: case.results[scenario.label] for scenario in scenarios}
    # The date is that of the newest measurement, so that an unchanged project gives an unchanged report.
    newest = max((page.date for page in pages.values()), default=0) or int(time.time())
    date = datetime.fromtimestamp(newest, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return Report([case for _, case, _ in selected], columns, date, machine, session.shard)


def _scenarios(session: Session) -> list[_Scenario]:
    """Code that we cannot identify gets its own workers.

    Loading it can change floating-point modes, numpy's settings or onnx's schemas, and with them
    the cached cases and verdicts of others.
    """
    settings, scenarios = session.settings, []
    limits = f"{settings.timeout} {settings.memory_limit}"  # a pass under other limits says nothing of these
    for spec in settings.runtimes:
        key = fingerprint.runtime_digest(spec)
        pool = session.pool if key else session.new_pool()
        scenarios.append(_Scenario(spec.label, spec, key and f"{key} {limits}", pool))
    return scenarios + [_Scenario(name, name, f"{name} {limits}", session.pool) for name in SHAPE_SCENARIOS]


def _column(session: Session, scenario: _Scenario, machine: str) -> Column:
    """Start a runtime that the cache does not know, so that one that cannot start stops the run now."""
    label, what, key, pool = scenario
    entry = f"column {session.foundation} {key}"
    identity = session.cache.get(entry, tuple[str, dict[str, str]])
    if identity is None:
        # Spare calls start the other workers, which would otherwise wait for this one's imports.
        spares: list[Call] = [("runner.tasks:prepare", ())] * (min(session.settings.jobs, 8) - 1)
        identity = dict(pool.map([("runner.tasks:identify", (what,)), *spares], session.patience))[0]
        if isinstance(identity, Died):
            raise UsageError(f"runtime {label!r} cannot start: {identity.reason}")
        if key:
            session.cache.put({entry: identity})
    title = SHAPE_SCENARIOS.get(label) or f"{label} {identity[0]}".strip()
    return Column(label, title, "" if isinstance(what, str) else str(what), identity[1], machine)


def _require_started(scenario: _Scenario, selected: list[Selected]) -> None:
    """A user's runtime may import its engine only when it gets a model."""
    reasons = {case.results[scenario.label].reason for _, case, problem in selected if not problem}
    if not scenario.key and len(reasons) == 1 and "No module named" in (reason := reasons.pop()):
        raise UsageError(f"runtime {scenario.label!r} cannot start: {reason}; install it")


def _loosened(settings: Settings, case: CaseReport) -> Tolerance | None:
    tolerance = case.tolerance
    for rule in settings.tolerances:
        if rule.pattern.search(case.name):
            tolerance = Tolerance(max(tolerance.rtol, rule.rtol), max(tolerance.atol, rule.atol))
    return None if tolerance == case.tolerance else tolerance


def _from_cache(
    session: Session, selected: list[Selected], scenarios: list[_Scenario], pages: dict[str, _Page]
) -> Iterator[_Job]:
    """Fill in the results that are known, and yield the others, with each group's cases together."""
    for group, case, problem in sorted(selected, key=lambda found: (found.group.suite, found.group.name)):
        looser = _loosened(session.settings, case)
        for scenario in scenarios:
            if problem:
                case.results[scenario.label] = Result("invalid", reason=problem)
                continue
            page_key = f"results {group.key} {scenario.key}"
            if page_key not in pages:
                pages[page_key] = session.cache.get(page_key, _Page) or _Page()
            loosened = None if isinstance(scenario.what, str) else looser
            slot = f"{case.name} {loosened}" if loosened else case.name
            if known := pages[page_key].results.get(slot):
                case.results[scenario.label] = known
            else:
                yield _Job(group, case, scenario, loosened, page_key, slot)


def _run_jobs(session: Session, pool: Pool, jobs: list[_Job], pages: dict[str, _Page]) -> None:
    cache = str(session.cache.folder)
    calls = [
        ("runner.tasks:measure", (cache, group, case.name, scenario.what, loosened or case.tolerance))
        for group, case, scenario, loosened, _, _ in jobs
    ]
    specs = tuple(dict.fromkeys(job.scenario.what for job in jobs if not isinstance(job.scenario.what, str)))
    answers = pool.map(calls, session.settings.timeout, ("runner.tasks:prepare", (specs,)))
    unsaved: dict[str, _Page] = {}
    due = time.monotonic() + _SAVE_INTERVAL
    try:
        for index, answer in session.progress.over(answers, len(calls), "measuring"):
            job, page = jobs[index], pages[jobs[index].page_key]
            result: Result = answer.result() if isinstance(answer, Died) else answer
            if job.loosened:
                result = replace(result, loosened=job.loosened)
            job.case.results[job.scenario.label] = result
            page.date = int(time.time())
            repeatable = answer.repeatable if isinstance(answer, Died) else result.status not in ("crash", "invalid")
            if job.scenario.key and repeatable:
                page.results[job.slot] = result
                unsaved[job.page_key] = page
            if time.monotonic() > due:
                session.cache.put(unsaved)
                unsaved, due = {}, time.monotonic() + _SAVE_INTERVAL
    finally:
        session.cache.put(unsaved)
