"""The real suite: well-known networks that onnx ships with constant weights, so nothing is downloaded."""

import math
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import onnx

from .. import files
from ..graphs.walk import required_inputs
from ..report.model import Tolerance
from ..values import codec
from .case import Case, DataSet
from .official import shipped_folders
from .suites import Group, Listing
from .tolerances import read_bounds


def list_groups(suite: str) -> list[Listing]:
    return shipped_folders(suite, __name__)


def build(group: Group, names: Collection[str] | None) -> Iterator[Case]:
    about = Path(group.path, "data.json")
    path = about.parents[2] / "light" / Path(files.read_json(about)["url"]).name
    model = onnx.load(path)
    inputs = {}
    for value in required_inputs(model.graph):
        # The shipped outputs are those of a ramp from 0 to 1.
        shape = [dim.dim_value or 1 for dim in value.type.tensor_type.shape.dim]
        size = math.prod(shape)
        inputs[value.name] = (np.arange(size).reshape(shape) / size).astype(np.float32)
    outputs = [
        codec.decode(path.with_name(f"{path.stem}_output_{index}.pb").read_bytes(), value.type)
        for index, value in enumerate(model.graph.output)
    ]
    yield Case(group.name, model, [DataSet(inputs, outputs)], Tolerance(**read_bounds(about)), model_file=path)
