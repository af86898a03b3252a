"""Reads models, tensors and archives from files that nobody has vouched for."""

import math
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from onnx import ModelProto, TensorProto

from ..errors import UsageError
from ..graphs.walk import all_tensors, model_nodes
from ..text import shorten, system_name
from ..values import codec
from ..values.types import Array, leaf_type
from .case import Case

INLINE_LIMIT = 2**31 - 2**20  # what one protobuf message can hold
ARCHIVE_LIMIT = 2**31
_ALWAYS_INLINED = 1024  # shape constants: runtimes and shape inference do not look for them in files
_TEXT_PROTO = (".textproto", ".txtpb", ".pbtxt", ".prototxt")
_NOT_MODELS = {
    rb".{4}ORTM": "in onnxruntime's own .ort format, which is not ONNX; give the .onnx file that it was made from",
    rb"\x93NUMPY": "a NumPy array, not a model",
    rb"PK\x03\x04": "a zip archive, such as an .npz file or a PyTorch checkpoint, not an ONNX model",
}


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


class Reach:
    """What a case may read: its own folder, and that of its model's real file, where caches and build tools keep it."""

    def __init__(self, model: Path, opened: list[Path] | None = None) -> None:
        self._opened = [] if opened is None else opened  # it receives each file that is let through
        self._folders = (Path(os.path.realpath(model.parent)), Path(os.path.realpath(model)).parent)

    def require_inside(self, path: Path) -> None:
        real = Path(os.path.realpath(path))
        if any(real.is_relative_to(folder) for folder in self._folders):
            return
        link = next((p for p in (path, *path.parents) if p.is_symlink() and p.resolve() not in self._folders), None)
        is_within_case = link is not None and link.parent.resolve().is_relative_to(self._folders[0])
        what = f"the link {link.name} leads" if link and is_within_case else "it lies"
        raise ValueError(f"{what} outside the case's folder and that of the model's real file; copy it into either")

    def file(self, path: Path) -> Path:
        """The path, once it is known to be a plain file within reach."""
        self.require_inside(path)
        if not path.is_file():
            raise ValueError("it is not a file" if path.exists() else "the file is missing")
        with path.open("rb") as file:
            if file.read(23) == b"version https://git-lfs":
                raise ValueError("it is a Git LFS pointer; run `git lfs pull`")
        self._opened.append(path)
        return path


def _parse_model(path: Path, reach: Reach) -> ModelProto:
    content = reach.file(path).read_bytes()
    for pattern, what in _NOT_MODELS.items():
        if re.match(pattern, content, re.DOTALL):
            raise ValueError(f"it is {what}")
    suffix = path.suffix.lower()
    if suffix != ".onnxtxt" and suffix not in _TEXT_PROTO:
        binary: ModelProto = ModelProto.FromString(content)
        return binary
    try:
        text = content.decode("utf-8-sig")
        model: ModelProto = (
            onnx.parser.parse_model(text) if suffix == ".onnxtxt" else text_format.Parse(text, ModelProto())
        )
    except Exception as error:
        if path.is_symlink():  # the message quotes the file, and a link may lead to any file of the machine
            raise DecodeError from error
        raise
    return model


def read_model(path: Path, reach: Reach | None = None) -> Case:
    """A case without data sets. Its weights are inlined, unless they are too big for that."""
    with blaming(path.name):
        reach = reach or Reach(path)
        model = _parse_model(path, reach)
        if not model.graph.output or not model.opset_import:
            raise DecodeError
        if any(isinstance(name, bytes) for name in _names(model)):  # how protobuf gives text that it cannot decode
            raise ValueError("a name in it is not UTF-8")
        size, outside = path.stat().st_size, []
        for tensor in all_tensors(model):
            if tensor.data_location == TensorProto.EXTERNAL:
                outside.append(tensor)
            else:
                codec.check_size(tensor, size)
        if path.is_symlink() and outside and not os.path.lexists(path.parent / _location(outside[0])):
            path = path.resolve()  # only the model is linked, and its data lies beside the real file
        external = [(tensor, *locate(tensor, path.parent, reach)) for tensor in outside]
        by_path = size + sum(length for *_, length in external) > INLINE_LIMIT
        for tensor, file, offset, length in external:
            if not by_path or length <= _ALWAYS_INLINED:
                inline(tensor, file, offset, length)
    return Case(path.stem, model, model_file=path, by_path=by_path)


def _names(model: ModelProto) -> Iterator[object]:
    graph = model.graph
    yield from (opset.domain for opset in model.opset_import)
    yield from (tensor.name for tensor in graph.initializer)
    for value in (*graph.input, *graph.output, *graph.value_info):
        yield from (value.name, *(dim.dim_param for dim in leaf_type(value.type).tensor_type.shape.dim))
    for node in model_nodes(model):
        yield from (node.name, node.domain, node.op_type, *node.input, *node.output)


def _location(tensor: TensorProto) -> str:
    return system_name(next((entry.value for entry in tensor.external_data if entry.key == "location"), ""))


def locate(tensor: TensorProto, base: Path, reach: Reach) -> tuple[Path, int, int]:
    """The file, offset and length of a tensor's external data. Writers leave the length out, or give 0 for unknown."""
    where, location = {entry.key: entry.value for entry in tensor.external_data}, _location(tensor)
    with blaming(f"external data {Path(location).name if Path(location).is_absolute() else location}"):
        file = reach.file(base / location)
        offset, stated, size = int(where.get("offset", 0)), int(where.get("length", 0)), file.stat().st_size
        codec.check_size(tensor, size)
        length = codec.stored_size(tensor)
        if stated not in (0, length):
            raise ValueError(f"{tensor.name!r} is given {stated} bytes, but its shape and type take {length}")
        if offset < 0 or (length and offset + length > size):
            raise ValueError(f"it is cut short: {tensor.name!r} needs {offset + length} bytes of {size}")
    return file, offset, length


def inline(tensor: TensorProto, file: Path, offset: int, length: int) -> None:
    with file.open("rb") as stream:
        stream.seek(offset)
        tensor.raw_data = stream.read(length)
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def read_array(path: Path) -> Array:
    """That of an `.npy` file. Mapping it refuses pickled objects, and a shape that its bytes cannot fill."""
    return _as_text(np.array(np.lib.format.open_memmap(path, "r")))


def _as_text(array: Array) -> Array:
    return np.char.decode(array) if array.dtype.kind == "S" else array


def read_archive(path: Path) -> dict[str, Array]:
    """The arrays of an `.npz` file. Pickled ones are refused, since reading them runs code."""
    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > ARCHIVE_LIMIT:
            raise ValueError(f"it expands to {size:,} bytes, past the limit of {ARCHIVE_LIMIT:,}")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return {name: _as_text(array) for name, array in arrays.items()}
    except MemoryError as error:
        if math.prod(shape := getattr(error, "shape", ())) > size:
            raise ValueError(f"an array claims the shape {list(shape)} but has only {size} bytes") from error
        raise
