"""Will this model run, and if not, which node and why? This process never loads the model or a runtime."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..runner.workers import Workers
from ..settings import PathLike, Settings
from .findings import Diagnosis, Request
from .inquiry import Inquiry, describe


def check(
    model: PathLike,
    runtimes: Sequence[str] | None = None,
    *,
    inputs: PathLike | Mapping[str, Any] | None = None,
    dims: Mapping[str, int] | None = None,
    write: PathLike | None = None,
    timeout: float | None = None,
    memory_limit: float | None = None,
) -> Diagnosis:
    """Run a model (a file, a case folder or a `ModelProto`) on each runtime, and find the nodes at fault.

    `inputs` is an `.npz` file or a dict of arrays. Without it, a folder's data sets are used, or inputs are
    generated, with `dims` for symbolic sizes. `write` is a folder that receives each culprit as a case.
    """
    # One worker: each node needs the results of those before it, and a big model is held only once.
    settings = Settings.create(runtimes=runtimes, timeout=timeout, memory_limit=memory_limit, jobs=1)
    for name, size in (dims or {}).items():
        if not isinstance(size, int) or size < 0:
            raise UsageError(f"the size of {name!r} must be a whole number, not {size!r}")
    with Workers(settings) as workers:
        if hasattr(model, "SerializeToString"):
            (workers.scratch / "model.onnx").write_bytes(model.SerializeToString())
            model = workers.scratch / "model.onnx"
        if isinstance(inputs, Mapping):
            (workers.scratch / "inputs.pickle").write_bytes(pickle.dumps(dict(inputs)))
            inputs = None
        for path in filter(None, (model, inputs)):
            if not Path(path).exists():
                raise UsageError(f"{path} does not exist")
        given = str(Path(inputs).absolute()) if inputs else ""
        request = Request(str(Path(model).absolute()), given, tuple((dims or {}).items()), str(workers.scratch))
        target = Path(write) if write else None
        diagnosis = describe(workers, request)
        for number, spec in enumerate(settings.runtimes):
            if len(settings.runtimes) > 1:
                workers.pool.close()  # loading one runtime can change how another computes
            diagnosis.answers.append(Inquiry(workers, request, diagnosis, spec, number, target).answer())
    diagnosis.ok = all(answer.verdict == "agrees" for answer in diagnosis.answers)
    return diagnosis
