"""Gets a group's cases, from the cache where it has them. Unlike the planner, this imports onnx."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path

from ..cases.case import Case, Packed
from ..cases.catalog import Entry, Group
from ..errors import UsageError
from .cache import Cache
from .fingerprint import case_digest


class Store:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        # A worker's calls come in runs: all of a group's cases, and each case under every scenario.
        self._packed = lru_cache(maxsize=4)(self._pack)
        self.case = lru_cache(maxsize=1)(self._case)

    def entries(self, group: Group) -> list[Entry]:
        if group.path:
            return [self.case(group, group.name).describe(group.suite)]
        return [packed.entry for packed in self._packed(group).values()]

    def reader(self, group: Group, name: str) -> Callable[[], Case]:
        """A function that gives the case, and needs the cache no more."""
        return partial(_read, group) if group.path else self._packed(group)[name].unpack

    def _case(self, group: Group, name: str) -> Case:
        self.case.cache_clear()  # free the last case before reading the next
        return self.reader(group, name)()

    def _seeds(self, group: Group) -> list[Case]:
        """The cases of a matrix group's operator."""
        return [
            self.reader(part, entry.case.name)()
            for part in group.seeds
            for entry in self.entries(part)
            if f"{entry.case.domain}.{entry.case.op}" == group.name and not entry.case.expanded
        ]

    def _pack(self, group: Group) -> dict[str, Packed]:
        key = f"cases {group.key}"
        packed = self._cache.get(key, dict[str, Packed])
        if packed is None:
            packed = {case.name: Packed.of(case, group.suite) for case in _generate(group, self._seeds(group))}
            self._cache.put({key: packed})
        return packed


def _generate(group: Group, seeds: list[Case]) -> Iterator[Case]:
    cases: Iterator[Case] = import_module(f"..cases.{group.source}", __package__).generate(group, seeds)
    return cases


def _read(group: Group) -> Case:
    case = next(_generate(group, []))
    if group.content and group.content != case_digest(group.path):
        # Its results would be filed under content that they were not measured on.
        raise UsageError(f"{group.path} changed during the run; run again")
    return case


@lru_cache(maxsize=1)
def store_at(folder: str) -> Store:
    return Store(Cache(Path(folder)))
