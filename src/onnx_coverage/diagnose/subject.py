"""The model under `check`, with its inputs, as each worker loads it."""

import pickle
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TensorProto, numpy_helper

from ..cases.case import Case, DataSet
from ..cases.folders import checked_inputs, read_case
from ..cases.reading import blaming, inline, locate, read_archive, read_model
from ..errors import UsageError, unknown
from ..graphs.explicit import inlined
from ..graphs.walk import copy_of, model_nodes, required_inputs
from ..values.types import Value, kind_of, map_arrays
from .findings import Request
from .inputs import generate_inputs


class Subject:
    def __init__(self, request: Request) -> None:
        path = Path(request.model)
        if path.is_dir():
            case = read_case(path, path.name, need_outputs=False)
            if case.problem:
                raise UsageError(f"{path.name}: {case.problem}")
        else:
            model, by_path = read_model(path, path.parent.resolve())
            case = Case(path.stem, model, model_file=path, by_path=by_path)
        self._scratch = Path(request.scratch)
        given = self.recall("inputs")  # a dict from Python
        if request.dims and (request.inputs or given is not None or case.data_sets):
            raise UsageError("--dim sizes generated inputs, but here the inputs are given")
        self.source, self.is_generated = "from the folder", False
        if request.inputs or given is not None:
            name = Path(request.inputs).name or "the dict"
            self.source = f"from {name}"
            with blaming(name):
                values = read_archive(Path(request.inputs)) if given is None else given
                case.data_sets = [DataSet(_bound(values, case.model.graph, name), [])]
        elif not case.data_sets:
            self.source, self.is_generated = "generated", True
            case.data_sets = [DataSet(generate_inputs(case.model, dict(request.dims)), [])]
        self.case = case
        self.has_expected = any(data.outputs for data in case.data_sets)
        for data in case.data_sets:
            if self.has_expected and not data.outputs:
                raise UsageError(f"{path.name}: {data.name} has no outputs, though other data sets do")

    @cached_property
    def model(self) -> ModelProto:
        """The model with its functions inlined, so that a node inside one can be named."""
        model = inlined(self.case.model)
        has_empty = any(node.op_type == "SequenceEmpty" for node in model_nodes(model))  # which shows no type
        return onnx.shape_inference.infer_shapes(model) if has_empty else model

    @property
    def graph(self) -> GraphProto:
        return self.model.graph

    def data(self, key: str) -> DataSet:
        """The data set of a pass, or of a node in it."""
        return self.case.data_sets[int(key.partition("-")[0].partition(".")[2])]

    def array(self, tensor: TensorProto) -> Value:
        if tensor.data_location == TensorProto.EXTERNAL:
            assert self.case.model_file is not None
            folder = self.case.model_file.parent.resolve()
            tensor = copy_of(tensor)
            inline(tensor, *locate(tensor, folder, folder))
        return numpy_helper.to_array(tensor)

    # What has been computed lives in this run's own scratch folder, so that a crash loses none of it.

    def keep(self, key: str, value: object) -> None:
        (self._scratch / f"{key}.pickle").write_bytes(pickle.dumps(value, protocol=5))

    def recall(self, key: str) -> Any:
        path = self._scratch / f"{key}.pickle"
        return pickle.loads(path.read_bytes()) if path.exists() else None


@lru_cache(maxsize=1)
def load_subject(request: Request) -> Subject:
    return Subject(request)


def _bound(values: dict[str, Value], graph: GraphProto, source: str) -> dict[str, Value]:
    required, kinds = [value.name for value in required_inputs(graph)], {v.name: kind_of(v.type) for v in graph.input}
    if values.keys() == {f"arr_{index}" for index in range(len(required))} - set(required):  # np.savez(a, b)
        values = {name: values[f"arr_{index}"] for index, name in enumerate(required)}
    if strangers := sorted(values.keys() - kinds.keys()):
        raise unknown(f"input in {source}:", strangers[0], required)
    if missing := [name for name in required if name not in values]:
        raise ValueError(f"it lacks the inputs {', '.join(missing)}")
    values = {k: np.asarray(v) if kinds[k] == "tensor" else map_arrays(np.asarray, v) for k, v in values.items()}
    return checked_inputs(graph, values)
