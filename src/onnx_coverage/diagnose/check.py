"""Will this model run, and if not, which node and why? This process never loads the model or a runtime."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import UsageError
from ..runner.workers import Workers
from ..runtimes.spec import RuntimeSpec
from ..settings import PathLike, Settings, distinct, listed
from . import handover
from .crew import Crew
from .evidence import Given, Request
from .findings import Diagnosis
from .inquiry import inquire

Values = PathLike | Mapping[str, Any] | None


def check(
    model: PathLike,
    runtimes: Sequence[str] | None = None,
    *,
    inputs: Values = None,
    expected: Values = None,
    against: Sequence[str] | None = None,
    dims: Mapping[str, int] | None = None,
    write: PathLike | None = None,
    timeout: float | None = None,
    memory_limit: float | None = None,
) -> Diagnosis:
    """Run a model (a file, a case folder or a `ModelProto`) on each runtime, and find the nodes at fault.

    `inputs` is an `.npz` file or a dict of arrays. Without it, a folder's data sets are used, or inputs are
    generated, with `dims` for symbolic sizes. `expected` gives outputs by name in the same way. `against` names
    runtimes that give a second opinion and get no answer. `write` is a folder that receives each culprit as a case.
    """
    settings = Settings.of_project(runtimes=runtimes, timeout=timeout, memory_limit=memory_limit, jobs=1)
    answered = settings.runtimes
    seconds = [RuntimeSpec.parse(text, Path()) for text in listed("against", against)]
    settings = replace(settings, runtimes=distinct(dict.fromkeys([*answered, *seconds])))
    for name, size in (dims or {}).items():
        if not isinstance(size, int) or size < 0:
            raise UsageError(f"the size of {name!r} must be a whole number, not {size!r}")
    with Workers(settings) as workers:
        scratch = workers.scratch
        if hasattr(model, "SerializeToString"):
            (scratch / "model.onnx").write_bytes(model.SerializeToString())
            model = scratch / "model.onnx"
        given = _given(inputs, scratch / "inputs"), _given(expected, scratch / "expected")
        request = Request(_existing(model), *given, tuple((dims or {}).items()), str(scratch))
        return inquire(Crew(workers, request, len(answered), Path(write) if write else None))


def _existing(path: PathLike) -> str:
    if not Path(path).exists():
        raise UsageError(f"{path} does not exist")
    return str(Path(path).absolute())


def _given(values: Values, file: Path) -> Given | None:
    if isinstance(values, Mapping):
        handover.put(file, dict(values))
        return Given(str(file), is_dict=True)
    return None if values is None else Given(_existing(values))
