"""Makes what a runtime says fit for a report: short, repeatable, and free of this machine's paths."""

import re
import sys
import tempfile
from functools import cache
from pathlib import Path

from ..report.model import Result, Status
from ..text import printable, shorten


@cache
def _local_folders() -> re.Pattern[str]:
    folders = {*sys.path, sys.prefix, sys.base_prefix, tempfile.gettempdir(), str(Path("~").expanduser())}
    folders.add(str(Path.cwd()))
    known = sorted((folder for folder in folders if len(folder) > 3), key=len, reverse=True)
    # Only paths that start in a known place: node names such as /encoder/MatMul look like paths too.
    return re.compile(rf"(?<![\w/.])(?:{'|'.join(map(re.escape, known))})(?![\w.-])(?:[^\s'\"]*[/\\])?")


_FILE = re.compile(r"(?<![\w/.])(?:/[\w.@+-]+)+/(?=[\w.-]+\.(?:py|so|onnx|pb|bin|data|txt|json)\b)")


def scrub(text: str) -> str:
    text = _FILE.sub("", _local_folders().sub("", text[:8000]))
    return printable(re.sub(r"\b0x[0-9a-fA-F]{9,}", "0x…", text)).strip()


def failure(status: Status, gist: str, message: str = "", cause: str = "") -> Result:
    reason = shorten(" ".join(scrub(gist).split()), 200) or "it gave no reason"
    message = shorten(scrub(message or gist), 2000)
    return Result(status, reason=reason, cause=scrub(cause), message="" if message == reason else message)
