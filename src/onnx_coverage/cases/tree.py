"""Finds the cases in a user's tree of folders, without importing onnx."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UsageError
from ..report.model import FOLDERS
from ..text import one_line, utf8_name
from .suites import Group

MODEL_SUFFIXES = (".onnx", ".onnxtxt", ".textproto", ".ort")  # the first that a folder has is its model's
VALUE_FILE = re.compile(r"(input|output)_(.*)\.(pb|npy)", re.IGNORECASE)
_USUAL_DATA_SET = re.compile(r"test_data_set_?\d+|test_data_.*\.npz", re.IGNORECASE)
_HIDDEN = (".", "__MACOSX")


def is_model_name(name: str) -> bool:
    return name.lower().endswith(MODEL_SUFFIXES) and not name.startswith(".")


def is_data_set(folder: str | Path, name: str) -> bool:
    """One that has a usual name, or any subfolder that holds values and is no case of its own."""
    if _USUAL_DATA_SET.fullmatch(name):
        return True
    try:
        names = [] if name.startswith(_HIDDEN) else os.listdir(Path(folder, name))  # noqa: PTH208
    except OSError as error:
        return isinstance(error, PermissionError) and "data" in name.lower()  # reading it will say why
    return any(map(VALUE_FILE.fullmatch, names)) and not any(map(is_model_name, names))


def folder_groups(roots: Iterable[Path]) -> list[Group]:
    """One group for each case at or under the roots."""
    paths: dict[str, None] = {}
    for root in roots:
        resolved = root.resolve()
        found = dict.fromkeys(_case_folders(str(resolved), resolved))
        if not found:
            raise UsageError(f"no case in {root}: a case is a folder with a .onnx file and test_data_set_0")
        paths |= found
    return [Group(FOLDERS.name, name, f"{__package__}.folders", path) for path, name in _distinct_names(paths).items()]


def _case_folders(folder: str, root: Path) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it will say why
        return
    data_sets = {entry.name for entry in entries if is_data_set(folder, entry.name)}
    below: list[str] = []
    for entry in entries:
        if entry.name.startswith(_HIDDEN) or entry.name in data_sets:
            continue
        if entry.is_dir(follow_symlinks=False):
            below += _case_folders(entry.path, root)
        elif entry.is_symlink() and not data_sets:
            target = Path(os.path.realpath(entry.path))
            if target.is_dir() and not target.is_relative_to(root):
                below.append(entry.path)  # refused when read
    # A model with no data beside other cases is a stray file; on its own it is a broken case.
    if data_sets or (not below and any(is_model_name(entry.name) for entry in entries)):
        yield folder
    yield from below


def _distinct_names(paths: Iterable[str]) -> dict[str, str]:
    """Each folder's name, with as many of its parents as it takes to tell namesakes apart."""
    names, pending, depth = {}, list(paths), 1
    while pending:
        claims = defaultdict(list)
        for path in pending:
            claims[one_line("/".join(utf8_name(path).replace(os.sep, "/").split("/")[-depth:]))].append(path)
        pending = []
        for name, claimants in claims.items():
            if len(claimants) == 1:
                names[claimants[0]] = name
            elif depth > max(path.count(os.sep) for path in claimants):  # they differ only in escapes
                names |= {path: f"{name} ({n})" for n, path in enumerate(claimants, 1)}
            else:
                pending += claimants
        depth += 1
    return names
