"""The names of element types, for code that may import neither onnx nor numpy."""

import re

from ..errors import unknown

COMMON = (
    *("float", "float16", "bfloat16", "double", "int8", "int16", "int32", "int64"),
    *("uint8", "uint16", "uint32", "uint64", "bool", "string"),
)
_RARE = re.compile(r"complex(64|128)|u?int[24]|float[468]e\dm\d(fn)?(uz)?")
# numpy's and ml_dtypes' names, without their underscores, where ONNX's differ.
ALIASES = {
    "float32": "float",
    "single": "float",
    "float64": "double",
    "half": "float16",
    "str": "string",
    "object": "string",
    "float4e2m1fn": "float4e2m1",
    "float6e2m3fn": "float6e2m3",
    "float6e3m2fn": "float6e3m2",
    "float8e8m0fnu": "float8e8m0",
}


def onnx_name(type_: object) -> str:
    """ONNX's name for a type that is given by either name, or as a numpy type. `float` is ONNX's: 32 bits."""
    spelt = str(getattr(type_, "__name__", type_)).strip().lower().replace("_", "")
    name = ALIASES.get(spelt, spelt)
    if name not in COMMON and not _RARE.fullmatch(name):
        raise unknown("type", type_, [*COMMON, "or another of ONNX's"])
    return name


def usual_name(name: str) -> str:
    """The name that leaves no doubt of its width."""
    return {"float": "float32", "double": "float64"}.get(name, name)


def type_order(name: str) -> tuple[int, str]:
    """The common types first."""
    return (*COMMON, name).index(name), name
