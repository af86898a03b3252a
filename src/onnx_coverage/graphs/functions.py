"""Local functions. onnx's inliner and evaluator both overlook the defaults of their attributes."""

import onnx.inliner
from onnx import GraphProto, ModelProto

from .walk import copy_of, model_nodes


def with_defaults(model: ModelProto) -> ModelProto:
    """The model with each call spelling out the attributes that it left to its function's defaults."""
    defaults = {(f.domain, f.name, f.overload): f.attribute_proto for f in model.functions if f.attribute_proto}
    if not defaults:
        return model
    model = copy_of(model)
    for node in model_nodes(model):
        given = {attribute.name for attribute in node.attribute}
        node.attribute.extend(
            a for a in defaults.get((node.domain, node.op_type, node.overload), ()) if a.name not in given
        )
    return model


def inlined(model: ModelProto) -> GraphProto:
    return (onnx.inliner.inline_local_functions(with_defaults(model)) if model.functions else model).graph
