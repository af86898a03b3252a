"""Small rewrites of a blocked node that might let it run. Each is tried before it is recommended."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import onnx.version_converter
from onnx import helper

from ..cases.case import Case
from ..graphs.stamp import OLDEST_OPSET, stamped
from ..graphs.walk import allowed_types, copy_of, formal, reads, schema_of
from ..oracle.attributes import attributes_of
from ..values.types import Value, arrays_in, dtype_of, element_name, is_float, is_integer, map_arrays
from .step import Step

_WIDER = {"int64": "int64", "int32": "int32", "float": "float32"}  # with how each is called

Rewrite = Callable[[Step], Step]


def rewrites(step: Step) -> list[tuple[str, list[Rewrite], int | None]]:
    """(what to say if it runs, changes to the node, opset to convert to), the least intrusive first."""
    changes = list(_changes(step))
    opsets = list(_opsets(step))
    return [
        *((words, [change], None) for words, change in changes),
        *((f"at opset {opset}", [], opset) for opset in opsets),
        *((f"{words} at opset {opset}", [change], opset) for opset in opsets[:1] for words, change in changes),
    ]


def _changes(step: Step) -> Iterator[tuple[str, Rewrite]]:
    node = step.node
    lowest = stamped(onnx.GraphProto(), step.opsets).ir_version
    if step.ir_version > lowest:
        yield f"with IR version {lowest}", partial(replace, ir_version=lowest)
    if "" in node.output:
        yield "with every output named", _named_outputs
    if any(attribute.name == "auto_pad" and attribute.s != b"NOTSET" for attribute in node.attribute):
        yield "with explicit pads in place of auto_pad", _explicit_pads
    types = dict.fromkeys(element_name(array.dtype) for array in arrays_in(step.inputs))
    floats = [element for element in types if is_float(element) and element != "float"]
    if floats and not floats[0].startswith("complex"):
        yield "as float32", partial(_retyped, places=range(len(node.input)), sources=floats, target="float")
    schema = schema_of(node, step.opsets)
    if schema is None:
        return
    for parameter, allowed in allowed_types(schema).items():
        places = [k for k, name in enumerate(node.input) if name and formal(schema.inputs, k).type_str == parameter]
        present = [element_name(array.dtype) for k in places for array in arrays_in(step.inputs[node.input[k]])]
        if present and (is_integer(present[0]) or present[0] == "bool"):
            is_data = schema.outputs[0].type_str == parameter
            which = "" if is_data else f"with {' and '.join(dict.fromkeys(node.input[k] for k in places))} "
            for target, called in _WIDER.items():
                if target != present[0] and target in allowed:
                    yield f"{which}as {called}", partial(_retyped, places=places, sources=present, target=target)


def _opsets(step: Step) -> Iterator[int]:
    """The opset just below, then one for each other version of the operator, the nearest first."""
    current = step.opsets.get("")
    if step.node.domain not in ("", "ai.onnx") or current is None:
        return
    current = min(current, onnx.defs.onnx_opset_version() + 1)
    starts = {
        s.since_version
        for s in onnx.defs.get_all_schemas_with_history()
        if s.name == step.node.op_type and not s.domain
    }
    others = {start if start > current else start - 1 for start in starts} | {current - 1, OLDEST_OPSET}
    usable = (opset for opset in others if opset != current and opset >= max(OLDEST_OPSET, min(starts, default=1000)))
    yield from sorted(usable, key=lambda opset: (abs(opset - current), opset))


def _named_outputs(step: Step) -> Step:
    node = copy_of(step.node)
    node.output[:] = [name or f"unused_output_{index}" for index, name in enumerate(node.output)]
    return replace(step, node=node)


def _explicit_pads(step: Step) -> Step:
    schema, node = schema_of(step.node, step.opsets), copy_of(step.node)
    assert schema is not None
    inputs = {formal(schema.inputs, k).name: step.inputs[name] for k, name in enumerate(node.input) if name}
    del node.attribute[:]
    node.attribute.extend(a for a in step.node.attribute if a.name not in ("auto_pad", "pads"))
    node.attribute.append(helper.make_attribute("pads", attributes_of(step.node, schema, inputs, {})["pads"]))
    return replace(step, node=node)


def _retyped(step: Step, places: Iterable[int], sources: list[str], target: str) -> Step:
    """Convert the inputs at some places. They get new names, since one value may fill two places."""

    def convert(array: Value) -> Value:
        return array.astype(dtype_of(target)) if element_name(array.dtype) in sources else array

    node, values, constants = copy_of(step.node), dict(step.inputs), set(step.constants)
    for place in places:
        if name := node.input[place]:
            node.input[place] = f"{name}_as_{target}"
            values[node.input[place]] = map_arrays(convert, values[name])
            if name in constants:
                constants.add(node.input[place])
    inputs = {name: values[name] for name in reads(node)}
    return replace(step, node=node, inputs=inputs, constants=constants, declared={})


def at_opset(case: Case, opset: int) -> Case:
    """The one-node case at another opset. Raises where onnx's converter refuses."""
    model = copy_of(case.model)
    default = next(entry for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    default.version = min(default.version, onnx.defs.onnx_opset_version())
    model = onnx.version_converter.convert_version(model, opset)
    return replace(case, model=stamped(model.graph, {entry.domain: entry.version for entry in model.opset_import}))
