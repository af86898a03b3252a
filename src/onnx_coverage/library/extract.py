"""Takes selected cases out of the package: as folders, or as a script."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UsageError
from ..files import folder_name
from ..runner.calls import Died, Unimported, call
from ..runner.selection import Selected
from ..runner.workers import Workers

if TYPE_CHECKING:
    from . import tasks
else:
    tasks = Unimported(f"{__package__}.tasks")


def write_folders(workers: Workers, selected: Sequence[Selected], target: Path) -> int:
    readable = [found for found in selected if not found.problem]
    namesakes = Counter(found.case.name.casefold() for found in readable)
    calls = []
    for group, case, _ in readable:
        name = case.name if namesakes[case.name.casefold()] == 1 else f"{case.suite}/{case.name}"
        folder = target.absolute() / folder_name(name)
        calls.append(call(tasks.write_case, workers.cache_folder, group, case.name, folder))
    for index, answer in workers.call_each(calls, "writing cases"):
        if isinstance(answer, Died):
            raise UsageError(f"cannot write {readable[index].case.name}: {answer.reason}")
    return len(calls)


def script(workers: Workers, selected: Sequence[Selected]) -> str:
    # `-k test_abs` also matches longer names; a case named exactly so is the one meant.
    exact = [found for found in selected if found.case.name == workers.settings.filter.pattern]
    (group, case, problem), *others = exact or selected
    if others:
        raise UsageError(f"--python prints one case, but {len(others) + 1} are selected; add -k '^{case.name}$'")
    if problem:
        raise UsageError(f"{case.name} is invalid, so it has no script")
    task = call(tasks.script, workers.cache_folder, group, case.name)
    return workers.call_or_raise(task, f"write a script for {case.name}")
