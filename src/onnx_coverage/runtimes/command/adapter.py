"""Runs models on a user's program."""

import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...errors import UsageError, unknown
from ...report.model import Status
from .. import base
from ..model import Model
from .exchange import Ask, exchange
from .programs import PROTOCOL, Server, call_once


class Runtime(base.Runtime):
    def __init__(self, run: str = "", protocol: str = "") -> None:
        if not run:
            raise UsageError("name the program, as in mine=command,run=./my_runner")
        words = shlex.split(run)
        if not Path(words[0]).is_file():
            raise UsageError(f"the program {words[0]} does not exist")
        if not os.access(words[0], os.X_OK):
            raise UsageError(f"{words[0]} is not executable; run chmod +x on it")
        if protocol not in ("", str(PROTOCOL)):
            raise unknown("protocol", protocol, [str(PROTOCOL)])
        self._ask: Ask = partial(call_once, words)
        self._versions = {Path(words[0]).name: base.NO_VERSION}
        if protocol:
            server = Server(words)
            self._ask, self._versions = server.ask, {server.greeting.name: server.greeting.version}

    def versions(self) -> dict[str, str]:
        return self._versions

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        return partial(exchange, self._ask, model.positional(fed))

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        """A program has its own way to say `unsupported`."""
        return "error", base.gist_of(error)
