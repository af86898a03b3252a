"""OpenCV's dnn module."""

from ..description import Description

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime", distribution="opencv-python-headless", packages=("cv2",), variables="OPENCV_"
)
