"""Runs models in onnxruntime's sessions, and reads its errors."""

import re
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxruntime as ort

from ...errors import UsageError, unknown
from ...graphs.stamp import OLDEST_OPSET
from ...graphs.walk import opsets_of
from ...report.model import Status
from ...values.types import Value
from .. import base
from ..model import Model, require_tensors
from . import CPU
from .ort_values import from_ort_value, to_ort_value
from .route import plain, route

LEVELS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
_PROBE = '<ir_version: 8, opset_import: ["": 13]> probe (float[1] x) => (float[1] y) { y = Abs(x) }'
_REFUSALS = {
    r"Opset (\d+) is under development": r"opset \1 is newer than this runtime accepts",
    r"Unsupported model IR version: (\d+)": r"IR version \1 is newer than this runtime accepts",
    r"(?:find an implementation|find kernel) for (?:the node \S*)?(\w+)\((\d+)\)": r"no matching kernel for \1 \2",
    r"(\w+)\(-1\) is not a registered function/op": r"\1 is not implemented",
    r"No Op registered for (\w+) with domain_version of (\d+)": r"\1 is not implemented at opset \2",
    r"MLDataType for: (\S+) is not currently registered": r"the type \1 is not supported",
    r"Invalid tensor data type (\d+)": r"element type \1 is not supported",
    r"assigned to the default CPU EP, but fallback": "the provider leaves some nodes to the CPU",
}
# The status prefix, and a C++ location with its function's signature.
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Exception during initialization: "
    r"|Non-zero status code returned while running | node\. Name:'[^']*' Status Message(?=:)"
    r"|\S+\.(?:cc|h|cpp):\d+ (?:.*?\)(?: const)?(?:::<lambda\(.*?\)>)?(?: \[with .*?\])? )?"
)


class Runtime(base.Runtime):
    def __init__(self, provider: str = CPU, optimize: str = "all", disable: str = "", custom_ops: str = "") -> None:
        if provider not in ort.get_available_providers():
            raise UsageError(
                f"this build has no provider {provider!r}, only {', '.join(ort.get_available_providers())}; "
                "install the build that has it, such as onnxruntime-gpu"
            )
        if optimize not in LEVELS:
            raise unknown("optimize level", optimize, LEVELS)
        ort.set_default_logger_severity(4)
        self.device = provider.removesuffix("ExecutionProvider")
        self._provider, self._disabled = provider, set(filter(None, disable.split("+")))
        self._options = options = ort.SessionOptions()
        options.graph_optimization_level = LEVELS[optimize]
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        if custom_ops:
            if not Path(custom_ops).is_file():
                raise UsageError(f"the custom-op library {custom_ops} does not exist")
            options.register_custom_ops_library(custom_ops)
        if provider != CPU:
            # A provider whose driver is missing is dropped without an error.
            probe = Model(onnx.parser.parse_model(_PROBE))
            if self._session(probe).get_providers()[0] != provider:
                raise UsageError(f"{provider} did not start; check its drivers and libraries")
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def versions(self) -> dict[str, str]:
        return {"onnxruntime": ort.__version__}

    def _session(self, model: Model) -> ort.InferenceSession:
        return ort.InferenceSession(
            model.path or model.proto.SerializeToString(),
            self._options,
            providers=[self._provider],
            disabled_optimizers=self._disabled,
            enable_fallback=False,
        )

    def load(self, model: Model, fed: Sequence[str]) -> base.LoadedModel:
        # Before IR 4 an initializer had to be listed as an input, so onnxruntime lets nobody override it.
        session = self._session(model.positional(fed) if model.proto.ir_version < 4 else model)
        output_types = [output.type for output in session.get_outputs()]
        tensors = (value for value in model.proto.graph.input if value.type.HasField("tensor_type"))
        require_tensors(tensors, "onnxruntime", lambda dtype: dtype.kind != "c")

        def run(inputs: dict[str, Value]) -> object:
            way = route(inputs, output_types)
            packed = {name: to_ort_value(inputs[name]) for name in way.packed_inputs}
            if way.packed_outputs:
                return [from_ort_value(value) for value in session.run_with_ort_values(None, packed)]
            return session.run(None, {name: plain(value) for name, value in inputs.items()} | packed)

        return run

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        message = str(error)
        if match := re.search(r"Failed to construct locale with name:\s*([^:]+)", message):
            return "skipped", f"this machine lacks the locale {match[1]}"
        opset = opsets_of(model.proto).get("", OLDEST_OPSET)
        if opset < OLDEST_OPSET and re.search("NOT_IMPLEMENTED|InsertedPrecisionFreeCast", message):
            return "unsupported", f"opset {opset} is older than this runtime supports"
        for pattern, gist in _REFUSALS.items():
            if match := re.search(pattern, message):
                return "unsupported", match.expand(gist)
        status, gist = base.classify(error, _NOISE.sub("", message.strip().partition("\n")[0]))
        if "NOT_IMPLEMENTED" in message:
            status = "unsupported"
        return status, gist
