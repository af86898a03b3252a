"""Carries a data set to a program and back, as files."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from onnx import TypeProto

from ...cases.case import DataSet, encode_data_set
from ...cases.reading import blaming
from ...errors import UsageError
from ...values import codec
from ...values.types import Value
from .. import base
from .. import model as models
from .programs import Reply

# Takes the model's file, and the folders of the inputs and the outputs.
Ask = Callable[[Path, Path, Path], Reply]


class ProgramError(Exception):
    """The program's own message for a case that it could not run."""


def exchange(ask: Ask, model: models.Model, inputs: dict[str, Value]) -> list[Value]:
    with tempfile.TemporaryDirectory(dir=models.SCRATCH) as scratch:
        given, wanted = Path(scratch, "inputs"), Path(scratch, "outputs")
        given.mkdir()
        wanted.mkdir()
        for index, content in enumerate(encode_data_set(model.proto, DataSet(inputs, []))[0].values()):
            (given / f"input_{index}.pb").write_bytes(content)
        reply = ask(model.file(), given, wanted)
        if reply.status == "error":
            raise ProgramError(reply.reason)
        if reply.status != "done":
            raise base.VerdictError(reply.status, reply.reason or "the program declines the model")
        return _read_outputs(wanted, [output.type for output in model.proto.graph.output])


def _read_outputs(folder: Path, types: list[TypeProto]) -> list[Value]:
    outputs: list[Value] = []
    while (path := folder / f"output_{len(outputs)}.pb").exists():
        type_ = types[len(outputs)] if len(outputs) < len(types) else TypeProto()
        try:
            with blaming(path.name):
                outputs.append(codec.decode(path.read_bytes(), type_))
        except UsageError as error:
            raise base.VerdictError("error", f"the program wrote an unreadable {error}") from error
    return outputs
