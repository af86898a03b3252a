"""Worker processes, in which a crash, a hang or a memory hog costs one call.

Calls travel in batches but are answered one by one, so the call that a dead worker was on is known.
The executors of the standard library lose every pending call when a worker dies, and do not watch memory.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UsageError
from ..report.model import Result, Status
from ..text import death

_TICK = 0.05  # seconds between looks at the clock and at memory
_NAP = 0.005
_BATCH = 96
_START_TIMEOUT = 300.0
_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "RUST_BACKTRACE": "0",  # makes tract ten times slower
    "PYTHONHASHSEED": "0",  # messages that print sets must not vary
    # One thread each: the workers fill the cores, and sums must not depend on the number of jobs.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
}
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.worker import main; main()"

# "module:function" within this package, and its arguments. By name, so that this process imports neither.
Call = tuple[str, tuple[Any, ...]]


class Died(NamedTuple):
    """The answer to a call that its worker did not survive."""

    status: Status
    reason: str
    repeatable: bool = False  # whether the call alone decides it, rather than load or limits

    def result(self) -> Result:
        return Result(self.status, reason=self.reason)


class _Worker:
    def __init__(self, scratch: Path, events: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        self.pending: deque[int | None] = deque()  # indices of calls; None is the set-up
        self.prepared: Call | None = None
        self.answered = 0
        self.since = time.monotonic()
        lifeline = list(os.pipe()) if sys.platform == "linux" else []
        path = [str(Path(entry).absolute()) for entry in (*sys.path, "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=tempfile.mkdtemp(prefix="worker-", dir=scratch),
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
            pass_fds=lifeline[:1],
        )
        self._lifeline = lifeline[1:]
        if sys.platform == "linux":
            import fcntl

            # When our end closes, however we die, the kernel kills the worker and all that it started.
            fcntl.fcntl(lifeline[0], fcntl.F_SETOWN, -self.process.pid)
            fcntl.fcntl(lifeline[0], fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline[0], fcntl.F_SETFL, os.O_ASYNC)
            os.close(lifeline[0])
        self._listener = threading.Thread(target=self._listen, args=(events,), daemon=True)
        self._listener.start()

    def _listen(self, events: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        assert self.process.stdout is not None
        with self.process.stdout as answers, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                asked = time.monotonic()
                events.put((self, pickle.load(answers)))
                if len(self.pending) > 16 and time.monotonic() - asked > 1e-4:
                    time.sleep(_NAP)  # let answers gather: waking for each one takes the core from a worker
        events.put((self, None))

    def send(self, calls: list[Call]) -> None:
        assert self.process.stdin is not None
        self.since = time.monotonic()
        with contextlib.suppress(OSError):  # the listener reports its death
            self.process.stdin.write(pickle.dumps(calls))
            self.process.stdin.flush()

    def megabytes(self, with_children: bool) -> float:
        import psutil

        try:
            process = psutil.Process(self.process.pid)
            family = [process, *(process.children(recursive=True) if with_children else ())]
            return sum(member.memory_info().rss for member in family) / 2**20
        except psutil.Error:
            return 0.0

    def kill(self) -> int:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.process.pid)], capture_output=True)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        assert self.process.stdin is not None
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        for descriptor in self._lifeline:
            os.close(descriptor)
        status = self.process.wait()
        self._listener.join(1)  # a thread left running would make Sphinx's forks unsafe
        return status


class Pool:
    """Workers start when there is a call for them. `memory_limit` is in MB; by default half the machine's."""

    def __init__(self, scratch: Path, jobs: int, memory_limit: float | None) -> None:
        self._scratch, self._jobs, self._memory_limit = scratch, jobs, memory_limit
        self._workers: list[_Worker] = []
        self._looks = 0  # finding children reads every process of the machine, so it is done on few of these
        self._events: queue.SimpleQueue[tuple[_Worker, Any]] = queue.SimpleQueue()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().kill()

    def call(self, call: Call, timeout: float, setup: Call | None = None) -> Any:
        [(_, answer)] = self.map([call], timeout, setup)
        return answer

    def map(self, calls: Sequence[Call], timeout: float, setup: Call | None = None) -> Iterator[tuple[int, Any]]:
        """Yield (index, answer or `Died`) as calls finish. Each worker first runs `setup`, off the clock."""
        waiting = deque(range(len(calls)))
        suspects: list[int] = []  # calls that get a second try, each in a worker that has run nothing
        next_look = time.monotonic() + _TICK
        while waiting or suspects or any(worker.pending for worker in self._workers):
            self._dispatch(calls, waiting, suspects, setup)
            deaths: list[tuple[_Worker, Died | None]] = []
            with contextlib.suppress(queue.Empty):
                worker, message = self._events.get(timeout=_TICK)
                if worker not in self._workers:
                    continue
                if message is None:
                    deaths.append((worker, None))
                else:
                    index, worker.since = worker.pending.popleft(), time.monotonic()
                    succeeded, answer = message
                    if not succeeded:
                        raise answer
                    if index is not None:
                        worker.answered += 1
                        yield index, answer
            if not deaths and time.monotonic() > next_look:
                next_look, self._looks = time.monotonic() + _TICK, self._looks + 1
                deaths = [(w, why) for w in self._workers if w.pending and (why := self._overstep(w, timeout))]
            for worker, why in deaths:
                self._workers.remove(worker)
                status = worker.kill()
                died = why or Died("crash", f"the process {death(status)}", repeatable=status != -9)
                if not worker.pending:
                    continue
                index, *rest = worker.pending
                if index is None:
                    raise UsageError(f"a worker could not load onnx or a runtime: {died.reason}")
                waiting.extendleft(later for later in reversed(rest) if later is not None)
                if died.status == "crash" and worker.answered:
                    suspects.append(index)  # an earlier call may have corrupted or leaked the memory
                else:
                    yield index, died

    def _dispatch(self, calls: Sequence[Call], waiting: deque[int], suspects: list[int], setup: Call | None) -> None:
        while waiting or suspects:
            worker = None if suspects else next((w for w in self._workers if not w.pending), None)
            if worker is None:
                if len(self._workers) >= self._jobs:
                    return
                worker = _Worker(self._scratch, self._events)
                self._workers.append(worker)
            # Batches shrink towards the end, so that the workers finish together.
            size = max(1, min(_BATCH, len(waiting) // (8 * self._jobs), 1 + worker.answered))
            indices = [suspects.pop()] if suspects else [waiting.popleft() for _ in range(size)]
            batch = [calls[index] for index in indices]
            if setup and worker.prepared != setup:
                worker.prepared = setup
                worker.pending.append(None)
                batch.insert(0, setup)
            worker.pending.extend(indices)
            worker.send(batch)

    def _overstep(self, worker: _Worker, timeout: float) -> Died | None:
        if self._memory_limit is None:
            import psutil

            self._memory_limit = psutil.virtual_memory().total / 2**21
        elapsed = time.monotonic() - worker.since
        if worker.megabytes(with_children=elapsed > _TICK and self._looks % 4 == 0) > self._memory_limit:
            return Died("crash", f"it passed the memory limit of {self._memory_limit:.0f} MB")
        if not self._events.empty():
            return None  # its answer may be waiting
        limit = _START_TIMEOUT if worker.pending[0] is None else timeout
        if elapsed > limit:
            return Died("timeout", f"it ran longer than {limit:g} s")
        if elapsed > 1 and (status := worker.process.poll()) is not None:  # a child of its holds the pipe open
            return Died("crash", f"the process {death(status)}")
        return None
