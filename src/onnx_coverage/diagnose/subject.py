"""The model under `check`, with its inputs and expected outputs, as the user gave them."""

import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, ValueInfoProto

from ..cases.case import Case, DataSet
from ..cases.folders import checked_values, read_case
from ..cases.reading import blaming, read_archive, read_array, read_model
from ..errors import UsageError, unknown
from ..graphs.explicit import inlined
from ..graphs.walk import model_nodes, required_inputs
from ..values.types import Value, kind_of, map_arrays, value_text
from . import handover
from .evidence import EXPECTED, REFERENCE, Given, Request
from .findings import Diagnosis
from .inputs import generate_inputs
from .sample import Sample
from .step_oracle import StepOracle


@lru_cache(maxsize=1)
def load_case(request: Request) -> Case:
    path = Path(request.model)
    if not path.is_dir():
        return read_model(path)
    case = read_case(path, path.name, need_outputs=False)
    if case.problem:
        raise UsageError(f"{path.name}: {case.problem}")
    return case


def load_subject(request: Request) -> tuple[Diagnosis, list[Sample]]:
    """The diagnosis without its answers, and a sample for each data set."""
    case, name = load_case(request), Path(request.model).name
    data_sets, source = _data_sets(request, case)
    model = inlined(case.model)
    if any(node.op_type == "SequenceEmpty" for node in model_nodes(model)):  # its value shows no type
        model = onnx.shape_inference.infer_shapes(model)
    oracle, samples = StepOracle(), []
    for data in data_sets:
        sample = Sample(case, model, data.inputs, oracle, data.name)
        if data.outputs:
            sample.expected, sample.tolerance = dict(zip(case.output_names, data.outputs, strict=True)), case.tolerance
        elif any(other.outputs for other in data_sets):
            raise UsageError(f"{name}: {data.name} has no outputs, though other data sets do")
        samples.append(sample)
    if request.expected:
        if source == "generated" and samples[0].inputs:
            raise UsageError("--expected needs the inputs that give those outputs; add --inputs")
        if len(samples) > 1:
            raise UsageError(f"--expected holds the outputs of one run, but {name} has {len(samples)} data sets")
        samples[0].expected, samples[0].tolerance = _expected(request.expected, model.graph), None
    inputs = {name: value_text(value) for name, value in samples[0].inputs.items()}
    has_expected = bool(samples[0].expected)
    against, names = EXPECTED if has_expected else REFERENCE, [sample.name for sample in samples]
    return Diagnosis(
        name, len(model.graph.node), inputs, source, against, has_expected, source == "generated", names
    ), samples


def _data_sets(request: Request, case: Case) -> tuple[list[DataSet], str]:
    """With where they come from, in words."""
    if request.dims and (request.inputs or case.data_sets):
        raise UsageError("--dim sizes generated inputs, but here the inputs are given")
    graph = case.model.graph
    if request.inputs:
        given = request.inputs
        with blaming(given.name):
            required = required_inputs(graph)
            values = _read_values(given, graph.input, required, "input")
            if missing := [value.name for value in required if value.name not in values]:
                raise ValueError(f"it lacks the inputs {', '.join(missing)}")
            return [DataSet(checked_values(graph.input, values, "input"), [], given.name)], f"from {given.name}"
    if case.data_sets:
        return case.data_sets, "from the folder"
    return generate_inputs(case.model, dict(request.dims)), "generated"


def _expected(given: Given, graph: GraphProto) -> dict[str, Value]:
    """Some outputs may be left out."""
    with blaming(given.name):
        values = _read_values(given, graph.output, graph.output, "output")
        if not values:
            raise ValueError("it holds no output")
        return checked_values(graph.output, values, "output")


def _load(given: Given) -> dict[str, Value]:
    path = Path(given.path)
    if given.is_dict:
        return dict(handover.take(path))
    if path.suffix.lower() == ".npy":
        return {"arr_0": read_array(path)}
    if not zipfile.is_zipfile(path):
        raise ValueError("it is cut short, or is neither an .npz nor an .npy file")
    return read_archive(path)


def _read_values(
    given: Given, declared: Sequence[ValueInfoProto], usual: Sequence[ValueInfoProto], role: str
) -> dict[str, Value]:
    values = _load(given)
    names, kinds = [value.name for value in usual], {value.name: kind_of(value.type) for value in declared}
    if values.keys() == {f"arr_{index}" for index in range(len(names))} - set(names):  # np.savez(a, b)
        values = {name: values[f"arr_{index}"] for index, name in enumerate(names)}
    elif Path(given.path).suffix.lower() == ".npy":
        raise ValueError(f"it holds one array, but the model has {len(names)} {role}s; save them by name with np.savez")
    if strangers := sorted(values.keys() - kinds.keys()):
        raise unknown(f"{role} in {given.name}:", strangers[0], names)
    return {k: np.asarray(v) if kinds[k] == "tensor" else map_arrays(np.asarray, v) for k, v in values.items()}
