"""The options that a project keeps under `[tool.onnx-coverage]` in its `pyproject.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from .errors import UsageError, require_known

MEASURING = (
    "suites",
    "cases",
    "runtimes",
    "inference",
    "filter",
    "tolerances",
    "skips",
    "jobs",
    "timeout",
    "memory_limit",
    "cache",
)
GATING = ("baseline", "fail_under", "strict")
_FLAGS = {"suite": "suites", "runtime": "runtimes", "tolerance": "tolerances", "skip": "skips"}


class Project(NamedTuple):
    """Its paths start at the folder of `file`."""

    file: Path
    options: dict[str, Any]


def find_project(folder: Path) -> Project:
    """That of the nearest `pyproject.toml` that has the table, here or above. Without one, there are no options."""
    folder = folder.absolute()
    for file in (place / "pyproject.toml" for place in (folder, *folder.parents)):
        try:
            content = file.read_bytes() if file.is_file() else b""
            if re.search(rb"onnx.coverage", content):  # others' files are not ours to find fault with
                tools = tomllib.loads(content.decode("utf-8-sig")).get("tool", {})
                table = tools.get("onnx-coverage", tools.get("onnx_coverage"))
                if table is not None:
                    return Project(file, _options(table))
        except (ValueError, OSError) as error:
            raise UsageError(f"{file}: {error}") from error
    return Project(folder / "pyproject.toml", {})


def _options(table: Any) -> dict[str, Any]:
    """Keys may be spelt as in Python, or as the flags are."""
    if not isinstance(table, dict):
        raise UsageError("tool.onnx-coverage must be a table")
    options = {_FLAGS.get(key, key.replace("-", "_")): value for key, value in table.items()}
    if len(options) < len(table):
        raise UsageError("an option is given twice, in two spellings")
    require_known("option", options, (*MEASURING, *GATING))
    return options
