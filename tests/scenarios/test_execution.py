import pytest
from helpers import floats, model_of

from onnx_coverage.cases.case import Case, DataSet
from onnx_coverage.runtimes.base import Runtime
from onnx_coverage.scenarios.execution import execute


class Raising(Runtime):
    def __init__(self, error):
        self.error = error

    def versions(self):
        return {}

    def load(self, model, fed):
        raise self.error


def verdict_on(error):
    case = Case("c", model_of("(float[1] x) => (float[1] y) { y = Neg(x) }"), [DataSet({"x": floats(1)}, [floats(-1)])])
    return execute(Raising(error), case, case.tolerance)


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (RuntimeError("Neg is not supported"), "unsupported"),
        (RuntimeError("axes must be constant"), "unsupported"),
        (NotImplementedError(), "unsupported"),
        (RuntimeError("index out of range"), "error"),
        (RuntimeError("std::bad_alloc"), "crash"),
        (MemoryError(), "crash"),
        (SystemExit(0), "crash"),
        (ModuleNotFoundError("No module named 'PIL'"), "skipped"),
    ],
)
def test_the_status_follows_what_the_runtime_raised(error, status):
    assert verdict_on(error).status == status


def test_a_long_message_is_cut():
    result = verdict_on(RuntimeError("word " * 1000))
    assert (len(result.reason), len(result.message)) == (200, 2000)
