"""Times commands, and measures the memory of all the processes that they start."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import psutil

BIN = Path(sys.executable).parent
TOOL = BIN / "onnx-coverage"


def remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


def sphinx(source: Path, output: Path, *options: object) -> list[object]:
    return [BIN / "sphinx-build", "-q", *options, "-d", output / "doctrees", source, output / "html"]


def _cpu_of_children() -> float:
    """With that of the workers that they waited for."""
    times = os.times()
    return times.children_user + times.children_system


@dataclass
class Command:
    words: list[object]
    cache: Path | None = None
    before: Callable[[], object] = lambda: None
    statuses: tuple[int, ...] = (0,)
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    total_mb: float = 0.0
    main_mb: float = 0.0

    @property
    def seconds(self) -> float:
        return median(self.times)

    @property
    def cpu_seconds(self) -> float:
        return median(self.cpu_times)

    def _start(self) -> subprocess.Popen:
        environment = os.environ | ({"XDG_CACHE_HOME": str(self.cache)} if self.cache else {})
        quiet = subprocess.DEVNULL
        return subprocess.Popen(list(map(str, self.words)), env=environment, stdout=quiet, stderr=quiet)

    def _require_success(self, status: int) -> None:
        if status not in self.statuses:
            raise SystemExit(f"exit status {status} from: {' '.join(map(str, self.words))}")

    def time(self) -> None:
        self.before()
        start, used = time.perf_counter(), _cpu_of_children()
        self._require_success(self._start().wait())
        self.times.append(time.perf_counter() - start)
        self.cpu_times.append(_cpu_of_children() - used)

    def weigh(self) -> None:
        """Sampling takes CPU time, so this run is not timed. It also warms the disk cache."""
        self.before()
        process = self._start()
        while (status := process.poll()) is None:
            with contextlib.suppress(psutil.Error):
                main = psutil.Process(process.pid)
                sizes = [member.memory_info().rss / 1e6 for member in (main, *main.children(recursive=True))]
                self.main_mb, self.total_mb = max(self.main_mb, sizes[0]), max(self.total_mb, sum(sizes))
            time.sleep(0.01)
        self._require_success(status)


def in_turn(commands: list[Command], rounds: int) -> None:
    """Alternate the commands, so that a slow spell of the machine falls on all alike."""
    for command in commands:
        command.weigh()
    for _ in range(rounds):
        for command in commands:
            command.time()
