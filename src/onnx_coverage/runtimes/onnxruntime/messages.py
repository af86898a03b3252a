"""Reads onnxruntime's errors, which are the same in every binding."""

import re

from ...graphs.stamp import OLDEST_OPSET
from ...graphs.walk import opsets_of
from ...report.model import Status
from .. import base
from ..model import Model

_NOT_IMPLEMENTED = "NOT_IMPLEMENTED|ERROR_CODE: 9,"
_REFUSALS = {
    r"Opset (\d+) is under development": r"opset \1 is newer than this runtime accepts",
    r"Unsupported model IR version: (\d+)": r"IR version \1 is newer than this runtime accepts",
    r"(?:find an implementation|find kernel) for (?:the node \S*)?(\w+)\((\d+)\)": r"no matching kernel for \1 \2",
    r"(\w+)\(-1\) is not a registered function/op": r"\1 is not implemented",
    r"No Op registered for (\w+) with domain_version of (\d+)": r"\1 is not implemented at opset \2",
    r"Unrecognized attribute: (\w+) for operator (\w+)": r"it does not know the attribute \1 of \2",
    r"MLDataType for: (\S+) is not currently registered": r"the type \1 is not supported",
    r"Invalid tensor data type (\d+)": r"element type \1 is not supported",
    r"assigned to the default CPU EP, but fallback": "the provider leaves some nodes to the CPU",
}
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Exception during initialization: "
    r"|(?:Can't create a session|failed to call OrtRun\(\))\. ERROR_CODE: \d+, ERROR_MESSAGE: "
    r"|Non-zero status code returned while running | node\. Name:'[^']*' Status Message(?=:)"
)


def explain(error: Exception, model: Model) -> tuple[Status, str]:
    message = str(error)
    if match := re.search(r"Failed to construct locale with name:\s*([^:]+)", message):
        return "skipped", f"this machine lacks the locale {match[1]}"
    opset = opsets_of(model.proto).get("", OLDEST_OPSET)
    if opset < OLDEST_OPSET and re.search(f"{_NOT_IMPLEMENTED}|InsertedPrecisionFreeCast", message):
        return "unsupported", f"opset {opset} is older than this runtime supports"
    for pattern, gist in _REFUSALS.items():
        if match := re.search(pattern, message):
            return "unsupported", match.expand(gist)
    status, gist = base.classify(error, base.gist_of(_NOISE.sub("", message)))
    if re.search(_NOT_IMPLEMENTED, message):
        status = "unsupported"
    return status, gist
