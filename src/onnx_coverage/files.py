"""Files. Writing never leaves one half-written and never destroys someone else's."""

import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .errors import UsageError
from .text import system_name

MANIFEST = ".onnx-coverage"


def read_json(path: Path) -> Any:
    """Given bytes, `json` reads UTF-8 and UTF-16, with or without the mark that Windows editors add."""
    return json.loads(path.read_bytes())


def write(path: Path, content: bytes) -> None:
    """Replace a file atomically."""
    write_all({path: content})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Stage every file before replacing any, so that a full disk changes nothing."""
    staged = {}
    try:
        for path, content in files.items():
            if path.exists() and not path.is_file():  # /dev/stdout or a pipe: nothing to replace
                path.write_bytes(content)
            elif not path.exists() or path.read_bytes() != content:
                target = Path(os.path.realpath(path))
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = target.with_name(f".{target.name[:100]}.{os.getpid()}.tmp")
                staged[target].write_bytes(content)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for temporary in staged.values():
            if temporary.exists():
                temporary.unlink()


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold `files`. Only what an earlier call wrote there is replaced or removed."""
    manifest = folder / MANIFEST
    try:
        ours = set(read_json(manifest)) if manifest.is_file() else set()
    except (ValueError, TypeError) as error:
        raise UsageError(f"{manifest} is damaged; choose another folder or empty this one") from error
    for name, content in files.items():
        path = folder / name
        if name not in ours and path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise UsageError(f"{path} was not written by onnx-coverage; move it or choose another folder")
    # The manifest goes first and names old and new alike, so that a kill at any moment disowns nothing.
    claimed = json.dumps(sorted(ours | set(files))).encode()
    write_all({manifest: claimed} | {folder / name: content for name, content in files.items()})
    for stale in (folder / name for name in ours - set(files)):
        if stale.is_file() and stale.resolve().is_relative_to(folder.resolve()):
            stale.unlink()
            if not any(stale.parent.iterdir()):
                stale.parent.rmdir()
    write(manifest, json.dumps(sorted(files)).encode())


def slug(text: str) -> str:
    """A file name or anchor for any text. A checksum keeps altered texts distinct."""
    safe = re.sub(r"[^\w.-]+|^[.-]+|\.$", "_", text, flags=re.ASCII)[:140]
    return safe if safe == text and text else f"{safe}-{zlib.crc32(text.encode()):08x}"


def folder_name(text: str) -> str:
    """The text itself where every system allows it as a file name, otherwise its slug."""
    allowed = re.fullmatch(r'[^\\/:*?"<>|.][^\\/:*?"<>|]*(?<![. ])', text) and len(text.encode()) < 200
    return system_name(text) if allowed and text.isprintable() else slug(text)


def require_writable(path: Path) -> None:
    """Fail before long work rather than after it."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    if nearest != path and not nearest.is_dir():
        raise UsageError(f"cannot write {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"cannot write {path}: permission denied")
