"""The two ways of talking to a program. In both it is given a model's file, and a folder of inputs and of outputs."""

import contextlib
import json
import queue
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from ...errors import UsageError
from ...text import death, one_line, shorten
from .. import base

PROTOCOL = 1
UNSUPPORTED_STATUS = 77
_CANNOT_START = (126, 127)  # what `env`, shells and the dynamic loader exit with
_GREETING_TIMEOUT = 120.0
_LONGEST_LINE = 1 << 20

M = TypeVar("M", bound=Struct)


class Greeting(Struct):
    protocol: int
    name: str
    version: str


class Reply(Struct):
    status: Literal["done", "unsupported", "skipped", "error"]
    reason: str = ""


class _Running:
    """A program, with the end of what it writes to standard error."""

    def __init__(self, words: Sequence[str | Path], **streams: Any) -> None:
        try:
            self.process = subprocess.Popen(words, stderr=subprocess.PIPE, **streams)
        except OSError as error:
            raise base.CannotStartError(f"{words[0]}: {error.strerror}; check its #! line") from error
        self._tail = bytearray()
        self._reader = threading.Thread(target=self._keep_tail, args=(self.process.stderr,), daemon=True)
        self._reader.start()

    def _keep_tail(self, stream: Any) -> None:
        with stream:
            while chunk := stream.read1(1 << 16):
                self._tail[:] = (self._tail + chunk)[-4096:]

    def last_words(self) -> str:
        self._reader.join(1)  # a helper that the program leaves behind keeps the pipe open
        return self._tail.decode(errors="replace").strip().rpartition("\n")[2].strip()


def call_once(words: Sequence[str], model: Path, inputs: Path, outputs: Path) -> Reply:
    running = _Running([*words, model, inputs, outputs])
    if not (status := running.process.wait()):
        return Reply("done")
    said = running.last_words()
    if status in _CANNOT_START:
        raise base.CannotStartError(f"{words[0]} exited with status {status}: {said}")
    if status == UNSUPPORTED_STATUS:
        return Reply("unsupported", said)
    if status < 0 or status > 255:  # a signal, or a Windows exception code
        raise base.VerdictError("crash", f"the program {death(status)}")
    return Reply("error", said or f"the program {death(status)}")


class Server:
    """A program that answers case after case, in lines of JSON. It ends with the worker that started it."""

    def __init__(self, words: Sequence[str]) -> None:
        self._running = _Running(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._running.process.stdout,), daemon=True).start()
        try:
            self.greeting = self._receive(Greeting, "protocol", _GREETING_TIMEOUT)
        except base.ProgramDiedError as error:
            raise UsageError(f"{error} before it stated its name: {self._running.last_words()}") from error
        except queue.Empty as error:
            raise UsageError(
                f"the program did not state its name in {_GREETING_TIMEOUT:g} s; does it flush?"
            ) from error
        if self.greeting.protocol != PROTOCOL:
            raise UsageError(f"the program speaks protocol {self.greeting.protocol}, and this release {PROTOCOL}")

    def _listen(self, stream: IO[bytes]) -> None:
        while line := stream.readline(_LONGEST_LINE):
            if line.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
                self._lines.put(line)
        self._lines.put(None)

    def ask(self, model: Path, inputs: Path, outputs: Path, **more: object) -> Reply:
        request = {"model": str(model), "inputs": str(inputs), "outputs": str(outputs), **more}
        stream = self._running.process.stdin
        assert stream is not None
        with contextlib.suppress(BrokenPipeError):  # reading will say how it died
            stream.write(json.dumps(request).encode() + b"\n")
            stream.flush()
        return self._receive(Reply, "status")

    def _receive(self, kind: type[M], key: str, timeout: float | None = None) -> M:
        """The next object that has `key`. Runtimes print what they like, so any other line is passed over."""
        while (line := self._next_line(timeout)) is not None:
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if key in message:
                try:
                    return msgspec.convert(message, kind)
                except msgspec.ValidationError as error:
                    said = one_line(shorten(line.decode(errors="replace").strip(), 200))
                    raise base.CannotStartError(f"the program broke the protocol: {error}, in {said}") from error
        self._lines.put(None)
        raise base.ProgramDiedError(f"the program {death(self._running.process.wait())}")

    def _next_line(self, timeout: float | None) -> bytes | None:
        """None once it has died, even if a helper of its holds the pipe open."""
        waited = 0
        while timeout is None or waited < timeout:
            has_ended = self._running.process.poll() is not None
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=1)
            if has_ended:
                return None
            waited += 1
        raise queue.Empty
