"""Reads models, tensors and archives from files that nobody has vouched for."""

import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import ModelProto, TensorProto

from ..errors import UsageError
from ..graphs.walk import all_tensors, model_nodes
from ..text import shorten
from ..values import codec
from ..values.types import Array, leaf_type

INLINE_LIMIT = 2**31 - 2**20  # what one protobuf message can hold
ARCHIVE_LIMIT = 2**31
_ALWAYS_INLINED = 1024  # shape constants: runtimes and shape inference do not look for them in files


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with a file into a message that names it."""
    try:
        yield
    except (UsageError, MemoryError):
        raise
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror or error}") from error
    except DecodeError as error:
        raise UsageError(f"{name}: it is cut short or is not an ONNX file") from error
    except Exception as error:  # parsers of damaged files raise anything
        raise UsageError(f"{name}: {shorten(' '.join(str(error).split()), 300)}") from error


def inside(folder: Path, path: Path) -> Path:
    """The path, once it is known to be a plain file within the (resolved) folder."""
    if not os.path.realpath(path).startswith(str(folder).rstrip(os.sep) + os.sep):
        raise ValueError("it lies outside the case's folder")
    if not path.is_file():
        raise ValueError("it is not a file" if path.exists() else "the file is missing")
    with path.open("rb") as file:
        if file.read(23) == b"version https://git-lfs":
            raise ValueError("it is a Git LFS pointer; run `git lfs pull`")
    return path


def read_model(path: Path, folder: Path) -> tuple[ModelProto, bool]:
    """The model, and whether its weights are too big to inline. External data must be in `folder`."""
    with blaming(path.name):
        if path.suffix.lower() == ".onnxtxt":
            model = onnx.parser.parse_model(path.read_text(encoding="utf-8-sig"))
        else:
            model = ModelProto.FromString(path.read_bytes())
        if not model.graph.output or not model.opset_import:
            raise DecodeError
        if any(isinstance(name, bytes) for name in _names(model)):  # how protobuf gives text that it cannot decode
            raise ValueError("a name in it is not UTF-8")
        size = path.stat().st_size
        external = []
        for tensor in all_tensors(model):
            if tensor.data_location == TensorProto.EXTERNAL:
                external.append((tensor, *locate(tensor, path.parent, folder)))
            else:
                codec.check_size(tensor, size)
        by_path = size + sum(length for *_, length in external) > INLINE_LIMIT
        for tensor, file, offset, length in external:
            if not by_path or length <= _ALWAYS_INLINED:
                inline(tensor, file, offset, length)
    return model, by_path


def _names(model: ModelProto) -> Iterator[object]:
    graph = model.graph
    yield from (opset.domain for opset in model.opset_import)
    yield from (tensor.name for tensor in graph.initializer)
    for value in (*graph.input, *graph.output, *graph.value_info):
        yield from (value.name, *(dim.dim_param for dim in leaf_type(value.type).tensor_type.shape.dim))
    for node in model_nodes(model):
        yield from (node.name, node.domain, node.op_type, *node.input, *node.output)


def locate(tensor: TensorProto, base: Path, folder: Path) -> tuple[Path, int, int]:
    """The file, offset and length of a tensor's external data."""
    where = {entry.key: entry.value for entry in tensor.external_data}
    location = where.get("location", "")
    with blaming(f"external data {Path(location).name if Path(location).is_absolute() else location}"):
        file = inside(folder, base / location)
        offset, size = int(where.get("offset", 0)), file.stat().st_size
        length = int(where.get("length", 0)) or size - offset
        if min(offset, length) < 0 or offset + length > size:
            raise ValueError(f"it is cut short: {tensor.name!r} needs {offset + length} bytes of {size}")
        codec.check_size(tensor, length)
    return file, offset, length


def inline(tensor: TensorProto, file: Path, offset: int, length: int) -> None:
    with file.open("rb") as stream:
        stream.seek(offset)
        tensor.raw_data = stream.read(length)
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def read_archive(path: Path) -> dict[str, Array]:
    """The arrays of an `.npz` file. Pickled ones are refused, since reading them runs code."""
    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > ARCHIVE_LIMIT:
            raise ValueError(f"it expands to {size:,} bytes, past the limit of {ARCHIVE_LIMIT:,}")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.char.decode(a) if a.dtype.kind == "S" else a for name, a in arrays.items()}
    except MemoryError as error:
        if math.prod(shape := getattr(error, "shape", ())) > size:
            raise ValueError(f"an array claims the shape {list(shape)} but has only {size} bytes") from error
        raise
