"""One worker process, as the main process sees it."""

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
from collections.abc import Mapping
from pathlib import Path

from .calls import Call, Reply

_NAP = 0.005
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # messages that print sets must not vary
    # One thread each: the workers fill the cores, and sums must not depend on the number of jobs.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
    # glibc would hand each large array back to the kernel, and fault the pages of the next one in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.worker import main; main()"

# A worker with its reply, or with None when it has died.
Events = queue.SimpleQueue[tuple["Process", Reply | None]]


class Process:
    def __init__(self, scratch: Path, environment: Mapping[str, str], events: Events) -> None:
        self.pending: deque[int | None] = deque()  # indices of calls; None is the set-up
        self.prepared: Call[object] | None = None
        self.answered = 0
        self.since = time.monotonic()
        lifeline = list(os.pipe()) if sys.platform == "linux" else []
        path = [str(Path(entry).absolute()) for entry in (*sys.path, "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=tempfile.mkdtemp(prefix="worker-", dir=scratch),
            env={**os.environ, **_ENVIRONMENT, **environment},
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

    def _listen(self, events: Events) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as answers, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                asked = time.monotonic()
                events.put((self, pickle.load(answers)))
                if len(self.pending) > 16 and time.monotonic() - asked > 1e-4:
                    time.sleep(_NAP)  # let answers gather: waking for each one takes the core from a worker
        events.put((self, None))

    def send(self, calls: list[Call[object]]) -> None:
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
