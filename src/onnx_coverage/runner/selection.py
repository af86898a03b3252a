"""Finds the cases that the settings select, and builds no others where their names can be told without."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..cases.suites import SUITES, Entry, Group, Listing
from ..cases.tree import folder_groups
from ..errors import UsageError
from ..fingerprint import case_digest, digest
from ..report.model import DEFAULT_DOMAIN, FOLDERS, WHOLE_MODEL, CaseReport, Shard, Suite, in_order, unexpanded
from ..text import one_line, utf8_name
from .calls import Died, call
from .workers import Workers, tasks

CaseId = tuple[str, str]  # suite, name
_Entries = dict[str, Entry]  # a group's, by name


class Selected(NamedTuple):
    group: Group
    case: CaseReport
    problem: str


class Selection(NamedTuple):
    cases: list[Selected]  # of this shard, in the report's order
    suites: list[Suite]
    shard: Shard | None
    elsewhere: set[CaseId]  # the cases that other shards run


def select(workers: Workers) -> Selection:
    settings = workers.settings
    listings = [listing for suite in settings.suites for listing in _list_suite(workers, suite)]
    listings += [Listing(group, [group.name]) for group in folder_groups(settings.cases)]
    suites = in_order([*(SUITES[name].suite for name in settings.suites), *([FOLDERS] if settings.cases else [])])

    built = _describe(workers, {listing.group: None for listing in listings if listing.names is None})
    groups: dict[CaseId, Group] = {}
    for listing in listings:
        for name in built[listing.group] if listing.names is None else listing.names:
            groups[listing.group.suite, name] = listing.group

    rank = {suite.name: index for index, suite in enumerate(suites)}
    matching = sorted((id_ for id_ in groups if settings.filter.search(id_[1])), key=lambda id_: (rank[id_[0]], id_[1]))
    if not matching:
        raise UsageError(f"no case matches {settings.filter.pattern!r}")
    chosen, shard = matching, None
    if settings.shard:
        index, count = settings.shard
        chosen, shard = matching[index - 1 :: count], Shard(index, count, digest(matching))
    return Selection(_build(workers, chosen, groups, built), suites, shard, set(matching) - set(chosen))


def _keyed(workers: Workers, group: Group, content: str = "") -> Group:
    return replace(
        group, content=content, key=digest(workers.fingerprints.foundation, group.suite, group.name, content)
    )


def _list_suite(workers: Workers, suite: str) -> list[Listing]:
    key = f"suite {workers.fingerprints.foundation} {suite}"
    listings = workers.cache.get(key, list[Listing])
    if listings is None:
        listings = workers.call_or_raise(
            call(tasks.list_groups, suite, SUITES[suite].source), f"list the {suite} suite"
        )
        listings = [Listing(_keyed(workers, listing.group), listing.names) for listing in listings]
        workers.cache.put({key: listings})
    return listings


def _key_folders(workers: Workers, groups: Iterable[Group]) -> dict[Group, Group]:
    """Users' folders, keyed by their content. Workers read it, so that no tensor passes through this process."""
    folders = [group for group in groups if not group.key]
    calls = [call(case_digest, group.path) for group in folders]
    keyed = {}
    for index, content in workers.call_each(calls, "reading folders", setup=None):
        if isinstance(content, Died):
            raise UsageError(f"cannot read {folders[index].path}: {content.reason}")
        keyed[folders[index]] = _keyed(workers, folders[index], content)
    return keyed


def _build(
    workers: Workers, chosen: list[CaseId], groups: Mapping[CaseId, Group], built: Mapping[Group, _Entries]
) -> list[Selected]:
    """The chosen cases. An expanded case takes its operator from the case that it expands, so that is built too."""
    originals = {(suite, name): (suite, unexpanded(name)) for suite, name in chosen if "_expanded" in name}
    needed = {*chosen, *originals.values()}
    wanted: dict[Group, list[str]] = defaultdict(list)
    for (suite, name), group in groups.items():
        if (suite, name) in needed and group not in built:
            wanted[group].append(name)
    folders = _key_folders(workers, wanted)
    built = {**built, **_describe(workers, {folders.get(group, group): names for group, names in wanted.items()})}

    def find(id_: CaseId) -> Selected:
        group = folders.get(groups[id_], groups[id_])
        entry = built[group][id_[1]]
        return Selected(group, entry.case, entry.problem)

    for expanded, original in originals.items():
        if original in groups:
            case, source = find(expanded).case, find(original).case
            case.domain, case.op, case.type = source.domain, source.op, source.type
    selected, here = list(map(find, chosen)), Path.cwd()
    for group, case, _ in selected:
        if group.content:  # a report holds no path of this machine
            folder = Path(group.path)
            case.folder = (
                one_line(utf8_name(folder.relative_to(here).as_posix())) if folder.is_relative_to(here) else case.name
            )
    return selected


def _describe(workers: Workers, wanted: Mapping[Group, list[str] | None]) -> dict[Group, _Entries]:
    """The entries of the named cases of each group, or of all for None. Those that the cache lacks are built."""
    entries = {group: workers.cache.get(f"entries {group.key}", _Entries) or {} for group in wanted}
    missing = [group for group, names in wanted.items() if not entries[group] or set(names or ()) - set(entries[group])]
    calls = [call(tasks.describe, workers.cache_folder, group, wanted[group]) for group in missing]
    fresh = {}
    try:
        for index, answer in workers.call_each(calls, "collecting cases"):
            group = missing[index]
            if not isinstance(answer, Died):
                entries[group] |= answer
                fresh[f"entries {group.key}"] = entries[group]
            elif group.path:
                case = CaseReport(group.name, group.suite, DEFAULT_DOMAIN, WHOLE_MODEL, {})
                entries[group] = {group.name: Entry(case, f"reading it failed: {answer.reason}")}
            else:
                raise UsageError(f"cannot generate the {group.suite} cases of {group.name}: {answer.reason}")
    finally:
        workers.cache.put(fresh)
    return entries
