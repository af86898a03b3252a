"""The worker processes of one command, with their scratch folder and the cache that they share."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from ..cache import Cache, open_cache
from ..errors import UsageError
from ..fingerprint import Fingerprints
from ..runtimes import releases
from ..runtimes.registry import BUILT_IN
from ..settings import Settings
from .calls import Call, Died, Unimported, call
from .pool import Pool
from .progress import Progress

if TYPE_CHECKING:
    from . import tasks as tasks
else:
    tasks = Unimported(f"{__package__}.tasks")

R = TypeVar("R")

LOAD_ONNX = call(tasks.start, ())


class Workers(ExitStack):
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        super().__init__()
        self.settings, self.progress = settings, progress or Progress()
        self.internal_timeout = max(600.0, settings.timeout)  # a short time-out for runtimes must not cut our own work

    def __enter__(self) -> Self:
        scratch = tempfile.TemporaryDirectory(prefix="onnx-coverage-", ignore_cleanup_errors=True)
        self.scratch = Path(self.enter_context(scratch))
        self.pool = self.new_pool()
        return self

    def install_releases(self) -> None:
        for spec in self.settings.runtimes:
            if spec.version:
                releases.install(spec.description, spec.version, self.progress.say)

    def new_pool(self) -> Pool:
        # A user's backend may import any of the built-in runtimes, so their telemetry is off in every worker.
        descriptions = [*BUILT_IN.values(), *(spec.description for spec in self.settings.runtimes)]
        environment = dict(pair for description in descriptions for pair in description.environment)
        pool = Pool(self.scratch, self.settings.jobs, self.settings.memory_limit, environment)
        self.callback(pool.close)
        return pool

    @cached_property
    def cache(self) -> Cache:
        cache = open_cache(self.scratch, keep=self.settings.cache)
        self.callback(cache.close)
        return cache

    @cached_property
    def cache_folder(self) -> str:
        """How tasks find the cache."""
        return str(self.cache.folder)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self.cache)

    def call_each(
        self, calls: Sequence[Call[R]], stage: str, setup: Call[object] | None = LOAD_ONNX
    ) -> Iterator[tuple[int, R | Died]]:
        """(index, answer) for calls of our own, as they finish, with their progress shown as `stage`."""
        return self.progress.over(self.pool.map(calls, self.internal_timeout, setup), len(calls), stage)

    def call_or_raise(self, task: Call[R], doing: str, setup: Call[object] = LOAD_ONNX) -> R:
        """The answer to a call of our own, without which the work cannot go on."""
        answer = self.pool.call(task, self.internal_timeout, setup)
        if isinstance(answer, Died):
            raise UsageError(f"cannot {doing}: {answer.reason}")
        return answer
