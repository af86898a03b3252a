"""Runs models in onnxruntime's sessions, and reads its errors."""

import difflib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import onnx
import onnxruntime as ort

from ...errors import UsageError, unknown
from ...report.model import Status
from ...values.types import Value
from .. import base
from ..model import Model, require_tensors
from . import CPU, OPTIMIZERS, messages
from .ort_values import from_ort_value, to_ort_value
from .route import plain, route

LEVELS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
_PROBE = '<ir_version: 8, opset_import: ["": 13]> probe (float[1] x) => (float[1] y) { y = Abs(x) }'


class Runtime(base.Runtime):
    def __init__(
        self,
        provider: str = CPU,
        optimize: str = "all",
        disable: str = "",
        custom_ops: str = "",
        provider_library: str = "",
        **provider_options: str,
    ) -> None:
        if optimize not in LEVELS:
            raise unknown("optimize level", optimize, LEVELS)
        ort.set_default_logger_severity(4)
        ort.disable_telemetry_events()  # on Windows the variable is not enough
        self.device = provider.removesuffix("ExecutionProvider")
        self._disabled = set(filter(None, disable.split("+")))
        for name in self._disabled:
            _require_optimizer(name)
        self._options = options = ort.SessionOptions()
        options.graph_optimization_level = LEVELS[optimize]
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        if custom_ops:
            options.register_custom_ops_library(_existing("custom-op", custom_ops))
        settings = {name.removeprefix("provider."): value for name, value in provider_options.items()}
        self._providers = None if provider_library else [(_built_in(provider), settings)]
        if provider_library:
            options.add_provider_for_devices(_plug_in_devices(provider, provider_library), settings)
        if provider != CPU:
            # A provider whose driver is missing is dropped without an error.
            probe = Model(onnx.parser.parse_model(_PROBE))
            if self._session(probe).get_providers()[0] == CPU:
                raise UsageError(f"{provider} did not start; check its drivers, libraries and options")
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def versions(self) -> dict[str, str]:
        return {"onnxruntime": ort.__version__}

    def _session(self, model: Model) -> ort.InferenceSession:
        return ort.InferenceSession(
            model.path or model.proto.SerializeToString(),
            self._options,
            providers=self._providers,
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
            try:
                packed = {name: to_ort_value(inputs[name]) for name in way.packed_inputs}
            except (TypeError, RuntimeError) as error:  # before 1.20 it takes only numpy's types
                raise base.VerdictError(
                    "skipped", f"this release's Python API cannot take the input: {error}"
                ) from error
            if way.packed_outputs:
                return [from_ort_value(value) for value in session.run_with_ort_values(None, packed)]
            return session.run(None, {name: plain(value) for name, value in inputs.items()} | packed)

        return run

    def explain(self, error: Exception, model: Model) -> tuple[Status, str]:
        return messages.explain(error, model)


def _existing(kind: str, path: str) -> str:
    if not Path(path).is_file():
        raise UsageError(f"the {kind} library {path} does not exist")
    return path


def _built_in(provider: str) -> str:
    if provider not in ort.get_available_providers():
        raise UsageError(
            f"this build has no provider {provider!r}, only {', '.join(ort.get_available_providers())}; "
            "install the build that has it, such as onnxruntime-gpu, or give a plug-in as provider_library"
        )
    return provider


def _plug_in_devices(provider: str, library: str) -> list[object]:
    """The first device that a plug-in offers under that name."""
    if provider == CPU:
        raise UsageError("name the library's provider too, with provider=NAME")
    _register(provider, _existing("provider", library))
    devices = [device for device in ort.get_ep_devices() if device.ep_name == provider]
    if not devices:
        offered = sorted({device.ep_name for device in ort.get_ep_devices()} - {CPU})
        raise UsageError(
            f"the library has no device for {provider} on this machine; it offers: {', '.join(offered) or 'none'}"
        )
    return devices[:1]


@cache
def _register(provider: str, library: str) -> None:
    ort.register_execution_provider_library(provider, library)


def _require_optimizer(name: str) -> None:
    """onnxruntime ignores a name that it does not know. Our list lacks those of other providers and releases."""
    if name in OPTIMIZERS:
        return
    if re.fullmatch(r"\w+(Fusion|Transformer|Elimination|Optimizer|Rewrite)\w*", name):
        binaries = Path(ort.__file__).parent.glob("capi/*onnxruntime*")
        if any(f"\0{name}\0".encode() in path.read_bytes() for path in binaries):
            return
    close = difflib.get_close_matches(name, OPTIMIZERS, 1)
    raise UsageError(f"it has no optimizer {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
