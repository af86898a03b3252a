"""Cases in the standard layout on disk: reading them as people have them, and writing them."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from google.protobuf.message import DecodeError
from onnx import GraphProto, TensorProto, TypeProto, ValueInfoProto, numpy_helper

from .. import files
from ..errors import UsageError
from ..graphs.walk import required_inputs
from ..report.model import Tolerance
from ..values import codec
from ..values.types import (
    ELEMENT_NAMES,
    Array,
    Value,
    arrays_in,
    element_name,
    fits,
    kind_of,
    leaf_type,
    type_text,
    value_text,
)
from .case import Case, DataSet, encode_data_set
from .reading import blaming, inline, inside, locate, read_archive, read_model
from .suites import Group
from .tree import DATA_SET, is_model_name


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    folder = Path(group.path)
    if folder.is_symlink():
        yield Case(group.name, problem="it is a link that leads out of the tree; name its target instead")
    else:
        yield read_case(folder, group.name)


def read_case(folder: Path, name: str, *, need_outputs: bool = True) -> Case:
    """Never raises: an unreadable case has a `problem` that names the file and the cause."""
    case, folder = Case(name), folder.resolve()
    try:
        with blaming(folder.name):
            names = sorted(path.name for path in folder.iterdir())
            case.model_file = folder / _model_name(names)
        with blaming(case.model_file.name):
            case.model, case.by_path = read_model(inside(folder, case.model_file), folder)
        if "data.json" in names:
            with blaming("data.json"):
                case.tolerance = read_tolerance(inside(folder, folder / "data.json"))
        numbered = sorted((int(m[1] or m[2]), m[0]) for m in map(DATA_SET.fullmatch, names) if m)
        for _, data_set in numbered:
            with blaming(data_set):
                case.data_sets.append(_read_data_set(folder, data_set, case.model.graph, need_outputs))
        if need_outputs and not numbered:
            raise UsageError(f"{case.model_file.name} has no data set: test_data_set_0 is missing")
    except UsageError as error:
        case.problem, case.data_sets = str(error), []
    return case


def _model_name(names: Sequence[str]) -> str:
    models = [name for name in names if is_model_name(name)]
    models = [name for name in models if name.lower().endswith(".onnx")] or models
    if "model.onnx" in models:
        return "model.onnx"
    if len(models) != 1:
        raise ValueError(f"name one of {', '.join(models)} model.onnx" if models else "model.onnx is missing")
    return models[0]


def read_tolerance(path: Path) -> Tolerance:
    tolerance = msgspec.convert(files.read_json(path), Tolerance, strict=False)
    if not (0 <= tolerance.rtol < math.inf and 0 <= tolerance.atol < math.inf):
        raise ValueError("rtol and atol must be finite and at least 0")
    return tolerance


def _read_data_set(folder: Path, name: str, graph: GraphProto, need_outputs: bool) -> DataSet:
    required, path = required_inputs(graph), folder / name
    wanted = list(graph.output)
    if name.endswith(".npz"):
        arrays = read_archive(inside(folder, path))
        if "inputs" in arrays and "outputs" in arrays:
            inputs = _unstack(arrays["inputs"], graph.input, required, "input")
            outputs = _unstack(arrays["outputs"], graph.output, wanted, "output")
        elif all(value.name in arrays for value in (*required, *wanted)):
            inputs = outputs = arrays
        else:
            raise ValueError("it needs the arrays 'inputs' and 'outputs', or one for each input and output")
    else:
        if not path.resolve().is_relative_to(folder):
            raise ValueError("it lies outside the case's folder")
        inputs = _read_values(folder, _numbered(path, "input"), graph.input, required, "input")
        output_files = _numbered(path, "output")
        if not output_files and not need_outputs:
            wanted = []
        outputs = _read_values(folder, output_files, wanted, wanted, "output")
    return DataSet(checked_values(graph.input, inputs, "input"), [outputs[value.name] for value in wanted], name)


def _numbered(data_set: Path, role: str) -> list[Path]:
    matches = (re.fullmatch(rf"{role}_(\d+)\.pb", path.name) for path in data_set.iterdir())
    return [data_set / name for _, name in sorted((int(match[1]), match[0]) for match in matches if match)]


def _unstack(
    stacked: Array, declared: Sequence[ValueInfoProto], required: Sequence[ValueInfoProto], role: str
) -> dict[str, Value]:
    if len(stacked) > len(declared):
        raise ValueError(f"it has {len(stacked)} {role} values, but the model has {len(declared)}")
    bound = _bind([""] * len(stacked), declared, required, role)
    return {value.name: np.asarray(array) for value, array in zip(bound, stacked, strict=True)}


def _read_values(
    folder: Path,
    paths: Sequence[Path],
    declared: Sequence[ValueInfoProto],
    required: Sequence[ValueInfoProto],
    role: str,
) -> dict[str, Value]:
    contents, values = [], {}
    for path in paths:
        with blaming(f"{path.parent.name}/{path.name}"):
            contents.append(inside(folder, path).read_bytes())
    names = [_stored_name(content, declared) for content in contents]
    for path, value in zip(paths, _bind(names, declared, required, role), strict=True):
        with blaming(f"{path.parent.name}/{path.name}"):
            values[value.name] = _decode(contents.pop(0), value.type, path.parent, folder)
    return values


def _decode(content: bytes, type_: TypeProto, base: Path, folder: Path) -> Value:
    def read(tensor: TensorProto) -> Array:
        if tensor.data_type == TensorProto.UNDEFINED:
            raise DecodeError
        if tensor.data_location == TensorProto.EXTERNAL:
            inline(tensor, *locate(tensor, base, folder))
        else:
            codec.check_size(tensor, len(content))
        try:
            return numpy_helper.to_array(tensor)
        except ValueError as error:
            raise ValueError(f"it is cut short or damaged: {error}") from error

    return codec.from_message(codec.parse(content, type_), type_, read)


def _stored_name(content: bytes, declared: Sequence[ValueInfoProto]) -> str:
    """The name in a file. Each kind of value keeps it in another field, so try the graph's kinds."""
    stale = ""
    for kind, type_ in {kind_of(value.type): value.type for value in declared}.items():
        try:
            name = codec.parse(content, type_).name
        except DecodeError:
            continue
        if any(value.name == name and kind_of(value.type) == kind for value in declared):
            return str(name)
        stale = stale or name
    return stale


def _bind(
    names: Sequence[str], declared: Sequence[ValueInfoProto], required: Sequence[ValueInfoProto], role: str
) -> list[ValueInfoProto]:
    """The graph's value for each file: by name, or by position if names are missing or any is stale."""
    by_name = {value.name: value for value in declared}
    given = [name for name in names if name]
    if not by_name.keys() >= set(given) or len(set(given)) < len(given):
        names, given = [""] * len(names), []
    free = [value for value in required if value.name not in given]
    unnamed = len(names) - len(given)
    if unnamed != len(free):  # some override initializers
        longer = [value for value in declared if value.name not in given][:unnamed]
        if len(longer) < unnamed or any(value not in longer for value in free):
            wanted = ", ".join(value.name for value in required)
            raise ValueError(f"it has {len(names)} {role} values, which do not cover the model's: {wanted}")
        free = longer
    return [by_name[name] if name else free.pop(0) for name in names]


def checked_values(declared: Sequence[ValueInfoProto], values: Mapping[str, Value], role: str) -> dict[str, Value]:
    """The values in the graph's order. Data that the model forbids is the case's fault, not a runtime's.

    Only inputs are held to their declared sizes: those of outputs are often stale, and runtimes ignore them.
    """
    given = [value for value in declared if value.name in values]
    for value in given:
        element = ELEMENT_NAMES.get(leaf_type(value.type).tensor_type.elem_type)
        for array in arrays_in(values[value.name]):
            is_typed_otherwise = element_name(array.dtype) != element
            if role == "input" and (is_typed_otherwise or not fits(array, value.type)):
                verb = "takes"
            elif is_typed_otherwise and element != "undefined":
                verb = "declares"
            else:
                continue
            got = value_text(values[value.name])
            raise ValueError(f"{role} {value.name!r} is {got}, but the model {verb} {type_text(value.type)}")
    return {value.name: values[value.name] for value in given}


def case_files(case: Case) -> dict[str, bytes]:
    """A case in the standard layout, by relative path."""
    if case.by_path:
        raise UsageError(f"{case.name} has more than 2 GB of weights; copy its folder instead")
    contents = {"model.onnx": case.model.SerializeToString()}
    if case.tolerance != Tolerance():
        contents["data.json"] = json.dumps(msgspec.structs.asdict(case.tolerance)).encode()
    for number, data in enumerate(case.data_sets):
        inputs, outputs = encode_data_set(case.model, data)
        for role, values in (("input", inputs.values()), ("output", outputs)):
            contents |= {f"test_data_set_{number}/{role}_{k}.pb": value for k, value in enumerate(values)}
    return contents
