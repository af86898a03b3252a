"""Hands each data set to a program, and reads its exit status."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO

from onnx import TypeProto

from ...cases.case import DataSet, encode_data_set
from ...cases.reading import blaming
from ...errors import UsageError
from ...text import death
from ...values import codec
from ...values.types import Value
from .. import base
from ..model import SCRATCH, Model

UNSUPPORTED_STATUS = 77
_CANNOT_START = (126, 127)  # what `env`, shells and the dynamic loader exit with


class Runtime(base.Runtime):
    def __init__(self, run: str = "") -> None:
        if not run:
            raise UsageError("name the program, as in mine=command,run=./my_runner")
        if not Path(run).is_file():
            raise UsageError(f"the program {run} does not exist")
        if not os.access(run, os.X_OK):
            raise UsageError(f"{run} is not executable; run chmod +x on it")
        self._program = run

    def versions(self) -> dict[str, str]:
        return {}

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        return partial(self._run, model.positional(fed))

    def _run(self, model: Model, inputs: dict[str, Value]) -> object:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            given, wanted = Path(scratch, "inputs"), Path(scratch, "outputs")
            given.mkdir()
            wanted.mkdir()
            for index, content in enumerate(encode_data_set(model.proto, DataSet(inputs, []))[0].values()):
                (given / f"input_{index}.pb").write_bytes(content)
            self._call(model.file(), given, wanted)
            types = [output.type for output in model.proto.graph.output]
            outputs: list[Value] = []
            while (path := wanted / f"output_{len(outputs)}.pb").exists():
                type_ = types[len(outputs)] if len(outputs) < len(types) else TypeProto()
                try:
                    with blaming(path.name):
                        outputs.append(codec.decode(path.read_bytes(), type_))
                except UsageError as error:
                    raise base.VerdictError("error", f"the program wrote an unreadable {error}") from error
            return outputs

    def _call(self, *arguments: Path) -> None:
        try:
            process = subprocess.Popen([self._program, *arguments], stderr=subprocess.PIPE, bufsize=0)
        except OSError as error:
            raise base.CannotStartError(f"{self._program}: {error.strerror}; check its #! line") from error
        # A helper that the program leaves behind keeps the pipe open, so its end is not waited for.
        tail = bytearray()
        reader = threading.Thread(target=_keep_tail, args=(process.stderr, tail), daemon=True)
        reader.start()
        if not (status := process.wait()):
            return
        reader.join(1)
        said = tail.decode(errors="replace").strip().rpartition("\n")[2].strip()
        if status in _CANNOT_START:
            raise base.CannotStartError(f"{self._program} exited with status {status}: {said}")
        if status == UNSUPPORTED_STATUS:
            raise base.VerdictError("unsupported", said or "the program declines the model")
        if status < 0 or status > 255:  # a signal, or a Windows exception code
            raise base.VerdictError("crash", f"the program {death(status)}")
        raise base.VerdictError("error", said or f"the program {death(status)}")


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := stream.read(1 << 16):
            tail[:] = (tail + chunk)[-4096:]
