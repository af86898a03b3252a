"""The runtimes that a SPEC can name. Adapters are imported only in workers."""

from typing import NamedTuple


class Adapter(NamedTuple):
    """How to find the `Runtime` class in `module`, and what identifies it to the cache."""

    module: str
    options: tuple[str, ...] | None = ()  # None: any
    paths: tuple[str, ...] = ()  # the options that name files
    # Import names of the packages that decide its verdicts, the runtime's own first. None: never cached.
    packages: tuple[str, ...] | None = None


ADAPTERS = {
    "onnxruntime": Adapter(
        "onnxruntime", ("provider", "optimize", "disable", "custom_ops"), ("custom_ops",), ("onnxruntime",)
    ),
    "reference": Adapter("reference", packages=("onnx", "PIL", "re2", "scipy")),
    "openvino": Adapter("openvino", packages=("openvino",)),
    "tract": Adapter("tract", packages=("tract",)),
    "opencv": Adapter("opencv", packages=("cv2",)),
    "command": Adapter("command", ("run",), ("run",)),
}
BACKEND = Adapter("backend", options=None)
