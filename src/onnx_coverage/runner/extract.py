"""Takes selected cases out of the package: as folders, or as a script."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from ..files import folder_name
from .pool import Died
from .session import Selected, Session


def write_folders(session: Session, selected: Sequence[Selected], target: Path) -> int:
    readable = [found for found in selected if not found.problem]
    namesakes = Counter(found.case.name.casefold() for found in readable)
    calls = []
    for group, case, _ in readable:
        name = case.name if namesakes[case.name.casefold()] == 1 else f"{case.suite}/{case.name}"
        folder = target.absolute() / folder_name(name)
        calls.append(("runner.tasks:write_case", (str(session.cache.folder), group, case.name, folder)))
    for index, answer in session.each(calls, "writing cases"):
        if isinstance(answer, Died):
            raise UsageError(f"cannot write {readable[index].case.name}: {answer.reason}")
    return len(calls)


def script(session: Session, selected: Sequence[Selected]) -> str:
    # `-k test_abs` also matches longer names; a case named exactly so is the one meant.
    [(group, case, problem), *others] = [
        found for found in selected if found.case.name == session.settings.filter.pattern
    ] or selected
    if others:
        raise UsageError(f"--python prints one case, but {len(others) + 1} are selected; add -k '^{case.name}$'")
    if problem:
        raise UsageError(f"{case.name} is invalid, so it has no script")
    call = ("runner.tasks:script", (str(session.cache.folder), group, case.name))
    return str(session.need(call, f"write a script for {case.name}"))
