"""OpenVINO on the CPU."""

from ..description import Description

_SCRIPT = """\
import openvino as ov

core = ov.Core()
compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
values = [value.astype(str) if value.dtype == object else value for value in inputs.values()]
if len(compiled.inputs) < len(values):  # it drops those that it does not need
    values = [inputs[port.any_name] for port in compiled.inputs]
got = list(compiled([ov.Tensor(value) for value in values]).to_tuple())
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="openvino",
    packages=("openvino",),
    variables="OV_|OPENVINO_|ONEDNN_|DNNL_",
    environment=(("OPENVINO_TELEMETRY_OPTOUT", "1"),),
    script=_SCRIPT,
)
