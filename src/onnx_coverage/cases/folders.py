"""Cases in the standard layout on disk: reading them as people have them, and writing them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from google.protobuf.message import DecodeError
from onnx import GraphProto, TensorProto, TypeProto, ValueInfoProto, numpy_helper

from ..errors import UsageError
from ..graphs.walk import required_inputs
from ..report.model import Tolerance
from ..text import utf8_name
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
from .reading import Reach, blaming, inline, locate, read_archive, read_array, read_model
from .suites import Group
from .tolerances import folder_tolerance
from .tree import MODEL_SUFFIXES, VALUE_FILE, is_data_set, is_model_name


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    folder = Path(group.path)
    if folder.is_symlink():
        yield Case(group.name, problem=f"the link {folder.name} leads out of the tree; name its target with --cases")
    else:
        yield read_case(folder, group.name)


def read_case(folder: Path, name: str, *, need_outputs: bool = True) -> Case:
    """Never raises: an unreadable case has a `problem` that names the file and the cause."""
    return _read(folder, name, need_outputs, [])


def linked_files(folder: Path) -> list[Path]:
    """The files that reading a case opens, and that are really elsewhere."""
    opened: list[Path] = []
    _read(folder, "", True, opened)
    return [path for path in dict.fromkeys(opened) if not path.resolve().is_relative_to(folder.resolve())]


def _read(folder: Path, name: str, need_outputs: bool, opened: list[Path]) -> Case:
    case, folder = Case(name), folder.resolve()
    try:
        with blaming(folder.name):
            names = sorted((path.name for path in folder.iterdir()), key=_natural)
            case.model_file = model_file = folder / _model_name(names)
        reach = Reach(model_file, opened)
        case = replace(read_model(model_file, reach), name=name)
        case.tolerance = folder_tolerance(folder, names, reach)
        for data_set in (name for name in names if is_data_set(folder, name)):
            with blaming(data_set):
                case.data_sets.append(_read_data_set(folder / data_set, reach, case.model.graph, need_outputs))
        if need_outputs and not case.data_sets:
            raise UsageError(f"{model_file.name} has no data set: test_data_set_0 is missing")
    except UsageError as error:
        case.problem, case.data_sets = str(error), []
    return case


def _natural(name: str) -> list[str | int]:
    """A key that sorts 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.lower()))]


def _model_name(names: Sequence[str]) -> str:
    for suffix in MODEL_SUFFIXES:
        models = [name for name in names if is_model_name(name) and name.lower().endswith(suffix)]
        if "model.onnx" in models:
            return "model.onnx"
        if len(models) > 1:
            raise ValueError(f"name one of {', '.join(models)} model.onnx")
        if models:
            return models[0]
    raise ValueError("model.onnx is missing")


def _read_data_set(path: Path, reach: Reach, graph: GraphProto, need_outputs: bool) -> DataSet:
    required, wanted = required_inputs(graph), list(graph.output)
    if path.suffix.lower() == ".npz":
        arrays = read_archive(reach.file(path))
        if "inputs" in arrays and "outputs" in arrays:
            inputs = _unstack(arrays["inputs"], graph.input, required, "input")
            outputs = _unstack(arrays["outputs"], graph.output, wanted, "output")
        elif all(value.name in arrays for value in (*required, *wanted)):
            inputs = outputs = arrays
        else:
            raise ValueError("it needs the arrays 'inputs' and 'outputs', or one for each input and output")
    else:
        reach.require_inside(path)
        inputs = _read_values(reach, _value_files(path, "input"), graph.input, required, "input")
        output_files = _value_files(path, "output")
        if not output_files and not need_outputs:
            wanted = []
        outputs = _read_values(reach, output_files, wanted, wanted, "output")
    inputs, outputs = checked_values(graph.input, inputs, "input"), checked_values(wanted, outputs, "output")
    return DataSet(inputs, [outputs[value.name] for value in wanted], utf8_name(path.name))


def _value_files(data_set: Path, role: str) -> list[Path]:
    """Numbered files come before any others, such as copies, and `.pb` before `.npy`."""
    names = sorted((path.name for path in data_set.iterdir()), key=_natural)
    found = [match for match in map(VALUE_FILE.fullmatch, names) if match and match[1].lower() == role]
    found = [match for match in found if match[2].isdecimal()] or found
    found = [match for match in found if match[3].lower() == "pb"] or found
    return [data_set / match[0] for match in found]


def _unstack(
    stacked: Array, declared: Sequence[ValueInfoProto], required: Sequence[ValueInfoProto], role: str
) -> dict[str, Value]:
    if len(stacked) > len(declared):
        raise ValueError(f"it has {len(stacked)} {role} values, but the model has {len(declared)}")
    bound = _bind([""] * len(stacked), declared, required, role)
    return {value.name: np.asarray(array) for value, array in zip(bound, stacked, strict=True)}


def _read_values(
    reach: Reach,
    paths: Sequence[Path],
    declared: Sequence[ValueInfoProto],
    required: Sequence[ValueInfoProto],
    role: str,
) -> dict[str, Value]:
    contents: list[bytes | Array] = []
    names, values = [], {}
    for path in paths:
        with blaming(f"{path.parent.name}/{path.name}"):
            file = reach.file(path)
            content = read_array(file) if path.suffix.lower() == ".npy" else file.read_bytes()
        stored = _stored_name(content, declared) if isinstance(content, bytes) else ""
        names.append(stored or _name_in(path, declared))
        contents.append(content)
    for path, value in zip(paths, _bind(names, declared, required, role), strict=True):
        with blaming(f"{path.parent.name}/{path.name}"):
            content = contents.pop(0)
            values[value.name] = (
                _decode(content, value.type, path.parent, reach) if isinstance(content, bytes) else content
            )
    return values


def _name_in(path: Path, declared: Sequence[ValueInfoProto]) -> str:
    """The value that a file such as `input_mask.pb` or `input_ids.pb` is named after."""
    label = path.stem.partition("_")[2]
    named = (value.name for value in declared if value.name in (label, path.stem))
    return "" if label.isdecimal() else next(named, "")


def _decode(content: bytes, type_: TypeProto, base: Path, reach: Reach) -> Value:
    if content.startswith(b"\x93NUMPY"):
        raise ValueError("it is a NumPy array; give it the suffix .npy")

    def read(tensor: TensorProto) -> Array:
        if tensor.data_type == TensorProto.UNDEFINED:
            raise DecodeError
        if tensor.data_location == TensorProto.EXTERNAL:
            inline(tensor, *locate(tensor, base, reach))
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
