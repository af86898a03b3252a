"""OpenVINO on the CPU."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="openvino",
    packages=("openvino",),
    variables="OV_|OPENVINO_|ONEDNN_|DNNL_",
    environment=(("OPENVINO_TELEMETRY_OPTOUT", "1"),),
)
