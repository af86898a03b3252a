"""From settings to a report."""

import platform
import time
import warnings
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..errors import UsageError
from ..fingerprint import digest, own_source
from ..report.model import SHAPE_TITLES, Column, Report
from ..scenarios.protocol import Execution, Scenario, ShapeInference
from ..settings import Settings
from .calls import Died, call
from .grading import Grader, Planned, Question
from .pool import Pool
from .progress import Progress
from .ranges import add_spans, with_limits
from .selection import CaseId, Selected, select
from .snippets import add_snippets
from .workers import LOAD_ONNX, Workers, tasks


class Measurement(NamedTuple):
    report: Report
    elsewhere: set[CaseId]  # the cases that other shards run

    def warnings(self) -> Iterator[str]:
        """One for each case that could not be read. Derived suites' gaps are expected, and get none."""
        for case in self.report.cases:
            result = next(iter(case.results.values()), None)
            if result and result.status == "invalid" and not case.is_derived:
                yield f"case {case.name} is invalid: {result.reason}"


def run(**options: Any) -> Report:
    """Measure, and return the report.

    The keyword options mirror the command line: `suites`, `cases`, `runtimes`, `filter`, `inference`,
    `tolerances`, `skips`, `jobs`, `timeout`, `memory_limit`, `cache` and `shard`.
    Those left out come from `pyproject.toml`. Unusable input raises `UsageError`.
    """
    measurement = measure(Settings.of_project(**options))
    for warning in measurement.warnings():
        warnings.warn(warning, stacklevel=2)
    return measurement.report


def measure(settings: Settings, log: Callable[[str], None] | None = None) -> Measurement:
    """`log` receives the lines of progress, which otherwise go to standard error."""
    machine = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    with Workers(settings, Progress(log)) as workers:
        workers.install_releases()
        plan = _plan(workers)
        columns = {planned.scenario.label: replace(_column(workers, planned), platform=machine) for planned in plan}
        selection, grader = select(workers), Grader(workers)
        by_group = sorted(selection.cases, key=lambda found: (found.group.suite, found.group.name))
        cells = [found for found in by_group if found.case.cell and not found.problem]
        for pool in dict.fromkeys(planned.pool for planned in plan):
            together = [planned for planned in plan if planned.pool is pool]
            questions = [Question(found, planned) for found in by_group for planned in together]
            for (found, planned, _), result in zip(questions, grader.answer(questions), strict=True):
                found.case.results[planned.scenario.label] = result
            for planned in together:
                _require_started(planned, selection.cases)
                label = planned.scenario.label
                if cells and columns[label].is_runtime:
                    columns[label] = with_limits(workers, planned, columns[label])
                    add_spans(grader, cells, planned, columns[label])
            measured = [columns[planned.scenario.label] for planned in together]
            add_snippets(workers, selection.cases, [column for column in measured if column.is_runtime])
            pool.close()
    cases = [found.case for found in selection.cases]
    for case in cases:
        case.results = {label: case.results[label] for label in columns}
    # The date is that of the newest measurement, so that an unchanged project gives an unchanged report.
    date = datetime.fromtimestamp(grader.newest or time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    shown = [replace(column, survived_crashes=grader.survived_crashes[label]) for label, column in columns.items()]
    report = Report(cases, shown, date, machine, selection.shard, selection.suites)
    return Measurement(report, selection.elsewhere)


def environment_digest() -> str:
    """Changes whenever this package, or what it runs on by default, could give another result."""
    settings = Settings.create()
    with Workers(settings) as workers:
        return digest(
            own_source(), workers.fingerprints.foundation, *map(workers.fingerprints.runtime, settings.runtimes)
        )


def _plan(workers: Workers) -> list[Planned]:
    """Code that we cannot identify gets its own workers, and so does another release.

    Loading it can change floating-point modes, numpy's settings or onnx's schemas, and with them
    the cached cases and verdicts of others.
    """
    settings, plan = workers.settings, []
    scenarios: list[Scenario] = [
        *map(Execution, settings.runtimes),
        *(ShapeInference(engine, kind) for engine in settings.inference for kind in SHAPE_TITLES),
    ]
    own_pools: dict[object, Pool] = {}
    for scenario in scenarios:
        identity, pool = scenario.digest(workers.fingerprints), workers.pool
        if identity is None or scenario.spec.folder:
            pool = own_pools[scenario.spec] = own_pools.get(scenario.spec) or workers.new_pool()
        # A pass under other limits says nothing of these.
        plan.append(Planned(scenario, identity and f"{identity} {settings.timeout} {settings.memory_limit}", pool))
    return plan


def _column(workers: Workers, planned: Planned) -> Column:
    """Start a scenario that the cache does not know, so that one that cannot start stops the run now."""
    label = planned.scenario.label
    entry = f"column {workers.fingerprints.foundation} {planned.key} {label}"
    if known := workers.cache.get(entry, Column):
        return known
    if workers.settings.suites and not workers.settings.filter.pattern:
        planned.pool.fill(LOAD_ONNX)  # whole suites need every worker, and their imports can overlap
    answer = planned.pool.call(call(tasks.start, (planned.scenario,)), workers.internal_timeout)
    if isinstance(answer, Died):
        raise UsageError(f"runtime {label!r} cannot start: {answer.reason}")
    if planned.key:
        workers.cache.put({entry: answer[0]})
    return answer[0]


def _require_started(planned: Planned, selected: list[Selected]) -> None:
    """A user's runtime may import its engine only when it gets a model."""
    label = planned.scenario.label
    reasons = [case.results[label].reason for _, case, problem in selected if not problem]
    if planned.key is None and len(set(reasons)) == 1 and "No module named" in reasons[0]:
        raise UsageError(f"runtime {label!r} cannot start: {reasons[0]}; install it")
