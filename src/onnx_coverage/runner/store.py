"""Gets a group's cases, from the cache where it has them. Unlike the selection, this imports onnx."""

from collections.abc import Callable, Collection
from functools import lru_cache, partial
from pathlib import Path

from ..cache import Cache
from ..cases.case import Case, Packed
from ..cases.suites import Entry, Group, load_source
from ..errors import UsageError
from ..fingerprint import case_digest


class Store:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        # A worker's calls come in runs: all of a group's cases, and each case under every scenario.
        self._recent: Callable[[Group], dict[str, Packed]] = lru_cache(maxsize=4)(lambda group: {})
        self.case = lru_cache(maxsize=1)(self._case)

    def entries(self, group: Group, names: Collection[str] | None) -> dict[str, Entry]:
        """The entries of at least the named cases, or of all for None."""
        if group.path:
            return {group.name: self.case(group, group.name).describe(group.suite)}
        return {name: packed.entry for name, packed in self._packed(group, names).items()}

    def reader(self, group: Group, name: str) -> Callable[[], Case]:
        """A function that gives the case, and needs the cache no more."""
        return partial(_read, group) if group.path else self._packed(group, [name])[name].unpack

    def _case(self, group: Group, name: str) -> Case:
        self.case.cache_clear()  # free the last case before reading the next
        return self.reader(group, name)()

    def _packed(self, group: Group, names: Collection[str] | None) -> dict[str, Packed]:
        packed = self._recent(group)

        def is_complete() -> bool:
            return bool(packed) and all(name in packed for name in names or ())

        key = f"cases {group.key}"
        if not is_complete():
            packed |= self._cache.get(key, dict[str, Packed]) or {}
        if not is_complete():
            missing = None if names is None else set(names) - packed.keys()
            for case in load_source(group.source).build(group, missing):
                packed[case.name] = Packed.of(case, group.suite)
            self._cache.put({key: packed})
        return packed


def _read(group: Group) -> Case:
    [case] = load_source(group.source).build(group, None)
    if group.content and group.content != case_digest(group.path):
        # Its results would be filed under content that they were not measured on.
        raise UsageError(f"{group.path} changed during the run; run again")
    return case


@lru_cache(maxsize=1)
def store_at(folder: str) -> Store:
    return Store(Cache(Path(folder)))
