"""Grades an engine's shape inference against a case's real outputs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto

from ..cases.case import Case, DataSet
from ..graphs.walk import copy_of, node_label, upstream
from ..report.model import Result
from ..runtimes.base import gist_of
from ..shape_inference import make_dynamic
from ..text import one_line
from ..values.types import (
    ELEMENT_NAMES,
    Value,
    arrays_in,
    element_name,
    inner_type,
    kind_of,
    leaf_type,
    type_text,
    value_text,
)
from .expressions import evaluate
from .messages import failure

UNKNOWN = "unknown"
_TRACE_LIMIT = 1 << 20  # bytes of model and inputs up to which inner values are computed to place a fault


def grade(case: Case, infer_shapes: Callable[[ModelProto], ModelProto], dynamic: bool) -> Result:
    given = make_dynamic(case.model) if dynamic else copy_of(case.model)
    try:
        inferred = infer_shapes(_erased(given)).graph
    except Exception as error:  # engines raise anything
        return _raised(error)
    shapes: dict[str, tuple[str, str, str]] = {}
    if [output.name for output in inferred.output] != case.output_names:
        return failure("error", "the engine changed the model's outputs")
    for data in case.data_sets:
        symbols = _bind_symbols(given.graph, data.inputs)
        for output, real in zip(inferred.output, data.outputs, strict=True):
            findings = set(_findings(output.type, real, symbols))
            if findings - {UNKNOWN}:
                return _contradiction(case, data, inferred, output.name, real, symbols)
            if findings:
                shapes.setdefault(output.name, _beside(output.name, output.type, real))
    try:
        infer_shapes(given)
    except Exception as error:
        return _raised(error)
    return Result("pass", exact=not shapes, shapes=tuple(shapes.values()))


def _erased(model: ModelProto) -> ModelProto:
    """A copy without declared output types and `value_info`, so that inference cannot echo them."""
    model = copy_of(model)
    graph = model.graph
    del graph.value_info[:]
    inputs = {value.name: value.type for value in graph.input}
    for output in graph.output:
        output.ClearField("type")
        if output.name in inputs:  # passed straight through: there is nothing to infer
            output.type.CopyFrom(inputs[output.name])
    return model


def _bind_symbols(graph: GraphProto, inputs: Mapping[str, Value]) -> dict[str, int]:
    """The size that each input symbol stands for in one data set."""
    sizes = defaultdict(set)
    for value in graph.input:
        dims = leaf_type(value.type).tensor_type.shape.dim
        shapes = [array.shape for array in arrays_in(inputs.get(value.name))]
        if value.name not in inputs:
            shapes = [tuple(tensor.dims) for tensor in graph.initializer if tensor.name == value.name]
        for shape in shapes:
            for dim, size in zip(dims, shape, strict=False):
                sizes[dim.dim_param].add(size)
    return {symbol: found.pop() for symbol, found in sizes.items() if symbol and len(found) == 1}


def _findings(inferred: TypeProto, real: Value, symbols: Mapping[str, int]) -> Iterator[str]:
    """UNKNOWN for each thing that inference left open, and a phrase for each that it got wrong."""
    kind = kind_of(inferred)
    if not kind:
        yield UNKNOWN
    elif kind == "optional":
        if real is not None:
            yield from _findings(inner_type(inferred), real, symbols)
    elif kind == "sequence" and isinstance(real, list):
        for item in real:
            yield from _findings(inner_type(inferred), item, symbols)
    elif kind == "map" and isinstance(real, dict):
        for key, item in real.items():
            if isinstance(key, str) != (inferred.map_type.key_type == TensorProto.STRING):
                yield "the wrong key type"
            yield from _findings(inner_type(inferred), item, symbols)
    elif kind == "tensor" and isinstance(real, np.ndarray):
        tensor = inferred.tensor_type
        if ELEMENT_NAMES.get(tensor.elem_type) != element_name(real.dtype):
            yield "the wrong element type" if tensor.elem_type else UNKNOWN
        if not tensor.HasField("shape"):
            yield UNKNOWN
        elif len(tensor.shape.dim) != real.ndim:
            yield "the wrong rank"
        else:
            for dim, size in zip(tensor.shape.dim, real.shape, strict=True):
                claimed = dim.dim_value if dim.HasField("dim_value") else evaluate(dim.dim_param, symbols)
                if (
                    claimed is None or claimed == -1 or 0 < abs(claimed - size) < 1
                ):  # exporters write -1 for an unknown size
                    yield UNKNOWN
                elif claimed != size:
                    yield "a dimension of 0" if claimed == 0 else "a wrong dimension"
    else:
        yield "the wrong kind of value"


def _beside(name: str, inferred: TypeProto, real: Value) -> tuple[str, str, str]:
    text = type_text(inferred)
    if not leaf_type(inferred).tensor_type.HasField("shape"):
        text = text.replace("[]", "[…]")
    return one_line(name), one_line(re.sub(r"unk__\d+", "?", text)), value_text(real)


def _contradiction(
    case: Case, data: DataSet, inferred: GraphProto, name: str, real: Value, symbols: Mapping[str, int]
) -> Result:
    """Blame the first node on the way to the output `name` whose inferred type is contradicted."""
    types = {value.name: value.type for value in (*inferred.value_info, *inferred.output)}
    nodes = upstream(case.model.graph.node, [name])
    values = (_inner_values(case, data) if len(nodes) > 1 else {}) | {name: real}
    for node in nodes or [NodeProto(op_type="The graph", output=[name])]:
        for output in node.output:
            findings = _findings(types[output], values[output], symbols) if output in values and output in types else ()
            if wrong := [finding for finding in findings if finding != UNKNOWN]:
                shapes = _beside(output, types[output], values[output])
                where = f"{node.op_type} node {node.name!r}" if node.name else node_label(node)
                reason = one_line(f"{where}: inferred {shapes[1]}, real {shapes[2]}")
                cause = one_line(f"{node.op_type} infers {wrong[0]}")
                return Result("mismatch", reason=reason, cause=cause, shapes=(shapes,))
    raise AssertionError(f"no node produces {name}")


def _inner_values(case: Case, data: DataSet) -> dict[str, Value]:
    from ..oracle.evaluator import ReferenceEvaluator  # slow to load, and rarely needed

    size = case.model.ByteSize() + sum(array.nbytes for array in arrays_in(data.inputs))
    if case.by_path or size > _TRACE_LIMIT:
        return {}
    try:
        values = ReferenceEvaluator(case.model).run(None, data.inputs, intermediate=True)
    except Exception:  # without inner values, the output's own node is named
        return {}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray | list)}


def _raised(error: Exception) -> Result:
    message = str(error)
    if isinstance(error, NotImplementedError):
        return failure("unsupported", gist_of(error), message)
    first = re.search(r"\(op_type:(\w+)(?:, node name: (.*?))?\): (?:\[\w+\] )?(.*)", message)
    if not first:
        return failure("error", gist_of(error), message)
    op, name, said = first.groups()
    gist = f"{op}{f' node {name!r}' if name else ''}: {said}"
    return failure("error", gist, message, cause=f"{op} inference raises: {re.sub(r'-?[0-9]+', 'N', said)[:120]}")
