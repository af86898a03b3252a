"""One use of the workers and the cache: finds the cases that the settings select."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import platformdirs
from msgspec.structs import replace

from ..cases import catalog
from ..cases.catalog import Entry, Group
from ..errors import UsageError
from ..report.model import DEFAULT_DOMAIN, FOLDER_SUITE, WHOLE_MODEL, CaseReport, Shard, case_order, unexpanded
from ..settings import Settings
from ..text import one_line
from . import fingerprint
from .cache import Cache
from .pool import Call, Died, Pool
from .progress import Progress

_PREPARE: Call = ("runner.tasks:prepare", ())


class Selected(NamedTuple):
    group: Group
    case: CaseReport
    problem: str


class Session(ExitStack):
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        super().__init__()
        self.settings, self.progress = settings, progress or Progress()
        self.shard: Shard | None = None
        self.elsewhere: set[tuple[str, str]] = set()  # the ids of the cases that other shards run

    def __enter__(self) -> Self:
        scratch = tempfile.TemporaryDirectory(prefix="onnx-coverage-", ignore_cleanup_errors=True)
        self.scratch = Path(self.enter_context(scratch))
        self.pool = self.new_pool()
        return self

    def new_pool(self) -> Pool:
        pool = Pool(self.scratch, self.settings.jobs, self.settings.memory_limit)
        self.callback(pool.close)
        return pool

    @cached_property
    def cache(self) -> Cache:
        """The user's cache, or one that lasts for this session: workers share generated cases through it."""
        cache = Cache(platformdirs.user_cache_path("onnx-coverage").absolute()) if self.settings.cache else None
        if not cache or not cache.usable:
            cache = Cache(self.scratch)
        self.callback(cache.close)
        return cache

    @cached_property
    def foundation(self) -> str:
        return fingerprint.foundation()

    @property
    def patience(self) -> float:
        """The time allowed for our own work, which a short time-out for runtimes must not cut."""
        return max(600.0, self.settings.timeout)

    def each(self, calls: Sequence[Call], stage: str, setup: Call | None = _PREPARE) -> Iterator[tuple[int, Any]]:
        return self.progress.over(self.pool.map(calls, self.patience, setup), len(calls), stage)

    def need(self, call: Call, doing: str, setup: Call = _PREPARE) -> Any:
        """The answer to a call of our own, without which the work cannot go on."""
        answer = self.pool.call(call, self.patience, setup)
        if isinstance(answer, Died):
            raise UsageError(f"cannot {doing}: {answer.reason}")
        return answer

    def select(self) -> list[Selected]:
        """The selected cases of this shard, in the report's order."""
        settings = self.settings
        groups = self._folder_groups()
        for suite in settings.suites:
            groups += self._matrix_groups() if suite == "matrix" else self._narrowed(self._suite_groups(suite))
        selected = [found for found in self._list(groups) if settings.filter.search(found.case.name)]
        if not selected:
            raise UsageError(f"no case matches {settings.filter.pattern!r}")
        selected.sort(key=lambda found: case_order(found.case))
        if settings.shard:
            index, count = settings.shard
            self.shard = Shard(index, count, fingerprint.digest([found.case.id for found in selected]))
            self.elsewhere = {found.case.id for n, found in enumerate(selected) if n % count != index - 1}
            selected = selected[index - 1 :: count]
        return selected

    def _keyed(self, group: Group, content: str = "") -> Group:
        key = fingerprint.digest(self.foundation, group.suite, group.name, content)
        return replace(group, key=key, content=content)

    def _suite_groups(self, suite: str) -> list[Group]:
        return [self._keyed(group) for group in catalog.suite_groups(suite)]

    def _narrowed(self, groups: list[Group]) -> list[Group]:
        """Drop the folders that the filter rules out, but not those that tell an expanded case's operator."""
        names = {group.name for group in groups if self.settings.filter.search(group.name)}
        names |= {unexpanded(name) for name in names}
        return [group for group in groups if not group.path or group.name in names]

    def _folder_groups(self) -> list[Group]:
        groups = self._narrowed(catalog.folder_groups(self.settings.cases))
        # Workers read the files, so that no tensor passes through this process.
        calls = [("runner.fingerprint:case_digest", (group.path,)) for group in groups]
        digests = dict(self.each(calls, "reading folders", setup=None))
        for index, digest in digests.items():
            if isinstance(digest, Died):
                raise UsageError(f"cannot read {groups[index].path}: {digest.reason}")
        return [self._keyed(group, digests[index]) for index, group in enumerate(groups)]

    def _matrix_groups(self) -> list[Group]:
        """One group for each selected operator, seeded with the groups that hold its node and extra cases."""
        key = f"operators {self.foundation}"
        operators = self.cache.get(key, list[tuple[Group, list[str]]])
        if operators is None:
            seeds: dict[str, dict[Group, None]] = defaultdict(dict)
            for group, case, _ in self._list(self._suite_groups("node") + self._suite_groups("extra")):
                if not case.expanded:
                    seeds[f"{case.domain}.{case.op}"][group] = None
            operators = [
                (self._keyed(Group("matrix", operator, "matrix", seeds=tuple(seeds[operator]))), cells)
                for operator, cells in self.need(("cases.matrix:operators", ()), "list the operators")
            ]
            self.cache.put({key: operators})
        return [group for group, cells in operators if any(map(self.settings.filter.search, cells))]

    def _list(self, groups: list[Group]) -> list[Selected]:
        listed = [self.cache.get(f"list {group.key}", list[Entry]) for group in groups]
        missing = [index for index, entries in enumerate(listed) if entries is None]
        calls = [("runner.tasks:describe", (str(self.cache.folder), groups[index])) for index in missing]
        fresh = {}
        try:
            for number, entries in self.each(calls, "collecting cases"):
                group = groups[missing[number]]
                if not isinstance(entries, Died):
                    fresh[f"list {group.key}"] = entries
                elif group.path:
                    case = CaseReport(group.name, group.suite, DEFAULT_DOMAIN, WHOLE_MODEL, {})
                    entries = [Entry(case, f"reading it failed: {entries.reason}")]
                else:
                    raise UsageError(f"cannot generate the {group.suite} cases of {group.name}: {entries.reason}")
                listed[missing[number]] = entries
        finally:
            self.cache.put(fresh)
        found = [
            Selected(group, entry.case, entry.problem)
            for group, entries in zip(groups, listed, strict=True)
            for entry in entries or ()
        ]
        by_id = {case.id: case for _, case, _ in found}
        here = Path.cwd()
        for group, case, _ in found:
            if "_expanded" in case.name and (original := by_id.get((case.suite, unexpanded(case.name)))):
                case.domain, case.op = original.domain, original.op
            if group.suite == FOLDER_SUITE:  # a report holds no path of this machine
                folder = Path(group.path)
                relative = folder.relative_to(here).as_posix() if folder.is_relative_to(here) else case.name
                case.folder = one_line(relative)
        return found
