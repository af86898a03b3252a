"""Calls that workers make for the main process, which must not import the functions that it names."""

import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from msgspec import Struct

from ..report.model import Result, Status

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


class Died(NamedTuple):
    """The answer to a call that its worker did not survive."""

    status: Status
    reason: str
    repeatable: bool = False  # whether the call alone decides it, rather than load or limits

    def result(self) -> Result:
        return Result(self.status, reason=self.reason)


class Reply(Struct):
    """What a worker sends back: the answer, or an error that stops the run."""

    answer: Any = None
    error: Exception | None = None
    died: Died | None = None  # set if the worker is to be replaced, as if it had died on the call


class Call(Struct, Generic[R_co], frozen=True):
    """A function, as "module:name", with its arguments. It gives an `R_co`."""

    function: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def run(self) -> R_co:
        answer: R_co = _resolve(self.function)(*self.arguments, **self.keywords)
        return answer


_resolve = cache(pkgutil.resolve_name)


class Unimported:
    """Stands in for a module of tasks, while mypy sees the real one and so checks each `call`:

    if TYPE_CHECKING:
        from . import tasks
    else:
        tasks = Unimported("onnx_coverage.runner.tasks")
    """

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> str:
        return f"{self._module}:{name}"


def call(task: Callable[P, R_co], /, *arguments: P.args, **keywords: P.kwargs) -> Call[R_co]:
    """A call for a worker to make. `task` is a module's function, or an attribute of an `Unimported` module."""
    name = f"{task.__module__}:{task.__name__}" if callable(task) else task
    return Call(name, arguments, keywords)
