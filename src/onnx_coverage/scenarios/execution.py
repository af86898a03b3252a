"""Runs a case on a runtime and compares its outputs."""

import errno
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..cases.case import Case, DataSet
from ..errors import root_cause
from ..oracle.randomness import random_outputs
from ..report.model import Result, Tolerance
from ..runtimes.base import CannotStartError, LoadedModel, ProgramDiedError, Runtime, VerdictError, missing_api
from ..runtimes.model import Model
from ..text import one_line
from ..values.compare import Difference, combine, compare_outputs
from ..values.types import map_arrays, with_numpy_arrays
from .messages import failure

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_MEMORY = re.compile(r"bad[_ ]alloc|(failed to|unable to|cannot) allocate (memory|\d)|out of memory", re.IGNORECASE)


class FailedError(Exception):
    """The runtime gave no outputs."""

    def __init__(self, result: Result) -> None:
        self.result = result


# A model as a runtime has loaded it, by the inputs that are fed.
Loaded = dict[tuple[str, ...], LoadedModel]


def outputs_of(
    runtime: Runtime, case: Case, data_sets: Sequence[DataSet], loaded: Loaded | None = None
) -> Iterator[object]:
    """The runtime's outputs for each data set. Raises `FailedError`.

    Use each before asking for the next: it may borrow the inputs' memory, as onnxruntime 1.24's sequences do.
    """
    model = Model(case.model, case.model_file if case.by_path else None)
    loaded = {} if loaded is None else loaded
    try:
        for data in data_sets:
            fed = tuple(data.inputs)
            if fed not in loaded:
                loaded[fed] = runtime.load(model, fed)
            # Copies: a runtime that writes to its inputs must not change the case.
            inputs = map_arrays(np.array, data.inputs)
            yield with_numpy_arrays(loaded[fed](inputs))
    except (CannotStartError, ProgramDiedError):
        raise
    except VerdictError as error:
        raise FailedError(failure(error.status, str(error))) from error
    except SystemExit as error:
        raise FailedError(failure("crash", f"it called sys.exit({error.code!r})")) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise  # the machine's fault, which stops the run
        if isinstance(root_cause(error), MemoryError) or _NO_MEMORY.search(str(error)):
            raise FailedError(failure("crash", "it ran out of memory", runtime.message(error))) from error
        if lacking := missing_api(error):
            raise FailedError(failure("skipped", lacking)) from error
        raise FailedError(failure(*runtime.explain(error, model), runtime.message(error))) from error


def judge(case: Case, data: DataSet, got: object, tolerance: Tolerance) -> Difference:
    """The one verdict on a data set's outputs, for the site and the library alike."""
    random = random_outputs(case.model, data.inputs)
    difference = compare_outputs(case.output_names, data.outputs, got, tolerance, random)
    if random and not difference.kind:
        return difference._replace(reason="random outputs: only their types and shapes are compared")
    return difference


def execute(runtime: Runtime, case: Case, tolerance: Tolerance) -> Result:
    differences, needs_loosening = [], None if tolerance == case.tolerance else False
    try:
        for data, got in zip(case.data_sets, outputs_of(runtime, case, case.data_sets), strict=True):
            difference = judge(case, data, got, tolerance)
            if needs_loosening is False and judge(case, data, got, case.tolerance).kind:
                needs_loosening = True
            if difference.kind and len(case.data_sets) > 1:
                difference = difference._replace(reason=f"{data.name}: {difference.reason}")
            differences.append(difference)
    except FailedError as error:
        return error.result
    overall = combine(differences)
    if not overall.kind:
        reason = max(difference.reason for difference in differences)
        return Result("pass", overall.error, reason=reason, needs_loosening=needs_loosening)
    return mismatch(overall, f"; compared with {case.oracle}" if case.oracle else "")


def mismatch(difference: Difference, remark: str = "") -> Result:
    reason = one_line(difference.reason + remark)
    return Result("mismatch", difference.error, None, reason, f"wrong {difference.kind}", worst=difference.worst)
