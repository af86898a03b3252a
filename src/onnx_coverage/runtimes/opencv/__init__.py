"""OpenCV's dnn module."""

from ..description import Description

_SCRIPT = """\
import cv2

onnx.save(model, "model.onnx")
network = cv2.dnn.readNetFromONNX("model.onnx")
for name, value in inputs.items():
    network.setInput(value, name)
got = network.forward([output.name for output in model.graph.output])
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="opencv-python-headless",
    packages=("cv2",),
    variables="OPENCV_",
    script=_SCRIPT,
)
