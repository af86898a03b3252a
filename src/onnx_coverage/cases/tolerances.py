"""A case's own tolerances: in onnx's `data.json`, or in onnxruntime's `config.txt`."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from .. import files
from ..errors import UsageError
from ..report.model import Tolerance
from .reading import Reach, blaming

_KEYS = {"rtol": "rtol", "atol": "atol", "relative_per_sample_tolerance": "rtol", "per_sample_tolerance": "atol"}


def folder_tolerance(folder: Path, names: Iterable[str], reach: Reach) -> Tolerance:
    bounds: dict[str, float] = {}
    for name in names:
        if name.lower() in ("data.json", "config.txt"):
            with blaming(name):
                stated = read_bounds(reach.file(folder / name))
            for key, value in stated.items():
                if bounds.setdefault(key, value) != value:
                    raise UsageError(f"{name}: another file gives another {key}; keep one")
    return Tolerance(**bounds)


def read_bounds(path: Path) -> dict[str, float]:
    """The rtol and atol that a file states. Other keys are ignored, unless they look like a tolerance."""
    if path.suffix.lower() == ".json":
        table = msgspec.convert(files.read_json(path), dict[str, Any])
    else:
        table = dict(re.findall(r"(?m)^\s*(\w+)\s*[:=]\s*([^\s#]*)", path.read_text(encoding="utf-8-sig")))
    return _bounds(table)


def _bounds(table: Mapping[str, Any]) -> dict[str, float]:
    bounds: dict[str, float] = {}
    for key, value in table.items():
        name = _KEYS.get(key.strip().lower())
        if name is None and re.search(r"^[ar]?_?tol|_tol|tolerance", key, re.IGNORECASE):
            raise ValueError(f"unknown tolerance {key!r}; choose from: {', '.join(_KEYS)}")
        if name is None:
            continue
        if isinstance(value, bool) or not isinstance(value, str | int | float) or not 0 <= float(value) < math.inf:
            raise ValueError("rtol and atol must be finite and at least 0")
        if bounds.setdefault(name, float(value)) != float(value):
            raise ValueError(f"it gives two values for {name}")
    return bounds
