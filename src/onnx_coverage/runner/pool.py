"""Worker processes, in which a crash, a hang or a memory hog costs one call.

Calls travel in batches but are answered one by one, so the call that a dead worker was on is known.
The executors of the standard library lose every pending call when a worker dies, and do not watch memory.
"""

import queue
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UsageError
from ..text import death
from . import machine
from .calls import Call, Died
from .process import Events, Process

R = TypeVar("R")

_TICK = 0.05  # seconds between looks at the clock and at memory
_BATCH = 96
_START_TIMEOUT = 300.0
_EAGER = 8  # workers that may start before there are calls for them
# A worker takes a second to start. Another is worth that for this many waiting calls each, or after this many seconds.
_CALLS_EACH = 16
_PATIENCE = 1.5
_CROWDED = 0.85  # the share of the usable memory that all workers together may take


@dataclass
class _Work:
    calls: Sequence[Call[object]]
    setup: Call[object] | None
    waiting: deque[int]
    suspects: list[int] = field(default_factory=list)  # they get a second try, each in a worker that has run nothing
    started: float = field(default_factory=time.monotonic)


class Pool:
    """Workers start when there is enough work for them. `memory_limit` is in MB, for each."""

    def __init__(
        self, scratch: Path, jobs: int | None, memory_limit: float | None, environment: Mapping[str, str]
    ) -> None:
        self._scratch, self._given_jobs, self._memory_limit, self._environment = (
            scratch,
            jobs,
            memory_limit,
            environment,
        )
        self._workers: list[Process] = []
        self._looks = 0  # finding children reads every process of the machine, so it is done on few of these
        self._events = Events()
        self.retried: set[int] = set()  # the calls of the latest `map` that crashed, and got a second try

    @cached_property
    def _jobs(self) -> int:
        return self._given_jobs or machine.default_jobs()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().kill()

    def start(self, setup: Call[object]) -> None:
        """Start a worker now, and let it run `setup` while the caller does something else."""
        worker = Process(self._scratch, self._environment, self._events)
        self._workers.append(worker)
        worker.prepared = setup
        worker.pending.append(None)
        worker.send([setup])

    def fill(self, setup: Call[object]) -> None:
        """Start the workers that a lot of work is sure to need."""
        for _ in range(min(self._jobs, _EAGER) - len(self._workers)):
            self.start(setup)

    def call(self, call: Call[R], timeout: float, setup: Call[object] | None = None) -> R | Died:
        [(_, answer)] = self.map([call], timeout, setup)
        return answer

    def map(
        self, calls: Sequence[Call[R]], timeout: float, setup: Call[object] | None = None
    ) -> Iterator[tuple[int, R | Died]]:
        """Yield (index, answer) as calls finish. Each worker first runs `setup`, off the clock."""
        work = _Work(calls, setup, deque(range(len(calls))))
        self.retried = set()
        next_look = time.monotonic() + _TICK
        while work.waiting or work.suspects or any(worker.pending for worker in self._workers):
            self._dispatch(work)
            yield from self._receive(work)
            if time.monotonic() > next_look:
                next_look = time.monotonic() + _TICK
                yield from self._look(work, timeout)

    def _look(self, work: _Work, timeout: float) -> Iterator[tuple[int, Died]]:
        """Stop the workers that take too much time or memory."""
        self._looks += 1
        sizes = {}
        for worker in list(self._workers):
            is_slow = bool(worker.pending) and time.monotonic() - worker.since > _TICK
            size = worker.megabytes(with_children=is_slow and self._looks % 4 == 0)
            if worker.pending and (why := self._overstep(worker, size, timeout)):
                yield from self._remove(worker, work, why)
            else:
                sizes[worker] = size
        if len(sizes) > 1 and sum(sizes.values()) > _CROWDED * machine.usable_megabytes():
            self._retire(max(sizes, key=sizes.__getitem__), work)

    def _retire(self, worker: Process, work: _Work) -> None:
        """Go on with one worker fewer. No call is to blame for what all of them take together."""
        self._workers.remove(worker)
        worker.kill()
        self._jobs = len(self._workers)
        work.waiting.extendleft(index for index in reversed(worker.pending) if index is not None)

    def _receive(self, work: _Work) -> Iterator[tuple[int, Any]]:
        """Wait a moment for a reply or a death."""
        try:
            worker, reply = self._events.get(timeout=_TICK)
        except queue.Empty:
            return
        if worker not in self._workers:
            return
        if reply is None or reply.died:
            yield from self._remove(worker, work, reply.died if reply else None)
            return
        index, worker.since = worker.pending.popleft(), time.monotonic()
        if reply.error:
            raise reply.error
        if index is not None:
            worker.answered += 1
            yield index, reply.answer

    def _remove(self, worker: Process, work: _Work, why: Died | None) -> Iterator[tuple[int, Died]]:
        """End a worker. The call that it was on gets the blame or a second try, and its others go back to wait."""
        self._workers.remove(worker)
        status = worker.kill()
        if not worker.pending:
            return
        died = why or Died("crash", f"the process {death(status)}", repeatable=status != -9)
        index, *rest = worker.pending
        if index is None:
            raise UsageError(f"a worker could not load onnx or a runtime: {died.reason}")
        work.waiting.extendleft(later for later in reversed(rest) if later is not None)
        if died.status == "crash" and worker.answered:
            work.suspects.append(index)  # an earlier call may have corrupted or leaked the memory
            self.retried.add(index)
        else:
            yield index, died

    def _is_worth_another(self, work: _Work) -> bool:
        is_plenty = len(work.waiting) >= _CALLS_EACH * len(self._workers)
        return bool(work.suspects) or is_plenty or time.monotonic() - work.started > _PATIENCE

    def _dispatch(self, work: _Work) -> None:
        while work.waiting or work.suspects:
            worker = None if work.suspects else next((w for w in self._workers if not w.pending), None)
            if worker is None:
                if len(self._workers) >= self._jobs or not self._is_worth_another(work):
                    return
                worker = Process(self._scratch, self._environment, self._events)
                self._workers.append(worker)
            # Batches shrink towards the end, so that the workers finish together.
            size = max(1, min(_BATCH, len(work.waiting) // (8 * self._jobs), 1 + worker.answered))
            indices = [work.suspects.pop()] if work.suspects else [work.waiting.popleft() for _ in range(size)]
            batch = [work.calls[index] for index in indices]
            if work.setup and worker.prepared != work.setup:
                worker.prepared = work.setup
                worker.pending.append(None)
                batch.insert(0, work.setup)
            worker.pending.extend(indices)
            worker.send(batch)

    def _overstep(self, worker: Process, megabytes: float, timeout: float) -> Died | None:
        memory_limit = self._memory_limit or machine.usable_megabytes() / 2
        if megabytes > memory_limit:
            return Died("crash", f"it passed the memory limit of {memory_limit:.0f} MB")
        elapsed = time.monotonic() - worker.since
        if not self._events.empty():
            return None  # its answer may be waiting
        limit = _START_TIMEOUT if worker.pending[0] is None else timeout
        if elapsed > limit:
            return Died("timeout", f"it ran longer than {limit:g} s")
        if elapsed > 1 and (status := worker.process.poll()) is not None:  # a child of its holds the pipe open
            return Died("crash", f"the process {death(status)}")
        return None
