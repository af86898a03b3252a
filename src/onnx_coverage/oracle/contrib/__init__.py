"""Kernels for onnxruntime's own operators, written from their documentation. onnx has neither schemas nor kernels."""

from collections.abc import Mapping

from onnx import NodeProto

from ...graphs.walk import schema_of
from . import attention, fused, normalization, quantized
from .operator import Operator

DOMAIN = "com.microsoft"
OPERATORS = attention.OPERATORS | fused.OPERATORS | normalization.OPERATORS | quantized.OPERATORS


def operator_of(node: NodeProto, opsets: Mapping[str, int]) -> Operator | None:
    if node.domain == DOMAIN:
        return OPERATORS.get(node.op_type)
    is_default_domain = node.domain in ("", "ai.onnx")
    if is_default_domain and node.op_type in normalization.IN_DEFAULT_DOMAIN and schema_of(node, opsets) is None:
        return normalization.IN_DEFAULT_DOMAIN[node.op_type]
    return None
