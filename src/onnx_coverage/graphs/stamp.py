"""Gives a graph its opsets and IR version."""

from collections.abc import Mapping

from onnx import GraphProto, ModelProto, helper

OLDEST_OPSET = 7  # runtimes refuse models stamped with an older default opset


def stamped(graph: GraphProto, opsets: Mapping[str, int]) -> ModelProto:
    """A model with the lowest IR version that its opsets allow."""
    imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    # onnx's table has only the opsets that a release ended on; those between belong to the next release.
    releases = [
        min(
            (ir for (d, v), ir in helper.OP_SET_ID_VERSION_MAP.items() if d == (domain or "ai.onnx") and v >= version),
            default=3,
        )
        for domain, version in opsets.items()
    ]
    if graph.initializer:
        releases.append(4)  # before, an initializer had to be an input too
    return ModelProto(ir_version=max(releases), opset_import=imports, graph=graph)
