"""The model under `check`, with its inputs, as each worker loads it."""

import pickle
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from onnx import GraphProto, TensorProto, numpy_helper

from ..cases.case import Case, DataSet
from ..cases.folders import checked_inputs, read_case
from ..cases.reading import blaming, inline, locate, read_archive, read_model
from ..errors import UsageError, unknown
from ..graphs.functions import inlined
from ..graphs.walk import copy_of, required_inputs
from ..values.types import Value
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
        if request.dims and (request.inputs or case.data_sets):
            raise UsageError("--dim sizes generated inputs, but here the inputs are given")
        self.source = "from the folder"
        if request.inputs:
            self.source = f"from {Path(request.inputs).name}"
            case.data_sets = [DataSet(_read_inputs(Path(request.inputs), case.model.graph), [])]
        elif not case.data_sets:
            self.source = "generated"
            case.data_sets = [DataSet(generate_inputs(case.model, dict(request.dims)), [])]
        self.case, self._scratch = case, Path(request.scratch)
        self.has_expected = all(data.outputs for data in case.data_sets)

    @cached_property
    def graph(self) -> GraphProto:
        """The graph with its functions inlined, so that a node inside one can be named."""
        return inlined(self.case.model)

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
def subject_of(request: Request) -> Subject:
    return Subject(request)


def _read_inputs(path: Path, graph: GraphProto) -> dict[str, Value]:
    with blaming(path.name):
        arrays = read_archive(path)
        required = [value.name for value in required_inputs(graph)]
        if arrays.keys() == {f"arr_{index}" for index in range(len(required))} - set(required):  # np.savez(a, b)
            arrays = {name: arrays[f"arr_{index}"] for index, name in enumerate(required)}
        for name in arrays.keys() - {value.name for value in graph.input}:
            raise unknown(f"input in {path.name}:", name, required)
        if missing := [name for name in required if name not in arrays]:
            raise ValueError(f"it lacks the inputs {', '.join(missing)}")
        return checked_inputs(graph, arrays)
