"""Finds the groups of cases in each suite and folder, without importing onnx."""

import os
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from ..errors import UsageError
from ..report.model import FOLDER_SUITE, CaseReport
from ..text import one_line

DATA_SET = re.compile(r"test_data_set_?(\d+)|test_data_(\d+)\.npz")


class Group(Struct, frozen=True):
    """Cases that are made together, by `generate(group, seeds)` in the module `source` of this package."""

    suite: str
    name: str
    source: str
    path: str = ""  # set when the cases are read from disk, and so are not worth caching
    key: str = ""  # a digest of all that the cases depend on
    content: str = ""  # for a user's folder, the digest of its files
    seeds: tuple["Group", ...] = ()


class Entry(Struct, gc=False):
    """What is known of a case before it runs."""

    case: CaseReport
    problem: str = ""


def suite_groups(suite: str) -> list[Group]:
    if suite == "extra":
        return [Group(suite, "extra", "extra")]
    spec = find_spec("onnx")
    if spec is None or spec.origin is None:
        raise UsageError("onnx is not installed")
    root = Path(spec.origin).parent / "backend" / "test"
    if (root / "data" / suite).is_dir():
        source = "real" if suite == "real" else "folders"
        folders = sorted(path for path in (root / "data" / suite).iterdir() if path.name.startswith("test_"))
        if folders:
            return [Group(suite, folder.name, source, str(folder)) for folder in folders]
    # From 1.23, onnx generates its node cases. Pooling takes most of that time, so it starts first.
    modules = sorted(_modules(root / "case" / suite), key=lambda name: "pool" not in name)
    return [Group(suite, module, "official") for module in modules]


def _modules(package: Path) -> Iterator[str]:
    for module in pkgutil.iter_modules([str(package)]):
        if module.ispkg:
            yield from (f"{module.name}.{inner}" for inner in _modules(package / module.name))
        elif not module.name.startswith("_"):
            yield module.name


def is_model_name(name: str) -> bool:
    return name.lower().endswith((".onnx", ".onnxtxt")) and not name.startswith(".")


def folder_groups(roots: Iterable[Path]) -> list[Group]:
    """One group for each case at or under the roots."""
    found: dict[str, Group] = {}
    for root in roots:
        resolved = root.resolve()
        groups = list(_walk(str(resolved), resolved))
        if not groups:
            raise UsageError(f"no case in {root}: a case is a folder with a .onnx file and test_data_set_0")
        found |= {group.path: group for group in groups}
    return [Group(FOLDER_SUITE, name, found[path].source, path) for path, name in _distinct_names(found).items()]


def _walk(folder: str, root: Path) -> Iterator[Group]:
    case = Group(FOLDER_SUITE, "", "folders", folder)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield case  # reading it will say why
        return
    has_data = any(DATA_SET.fullmatch(entry.name) for entry in entries)
    below: list[Group] = []
    for entry in entries:
        if entry.name.startswith((".", "__MACOSX")) or DATA_SET.fullmatch(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            below += _walk(entry.path, root)
        elif entry.is_symlink() and not has_data:
            target = Path(os.path.realpath(entry.path))
            if target.is_dir() and not target.is_relative_to(root):
                below.append(Group(FOLDER_SUITE, "", "folders", entry.path))  # refused when read
    # A model with no data beside other cases is a stray file; on its own it is a broken case.
    if has_data or (not below and any(is_model_name(entry.name) for entry in entries)):
        yield case
    yield from below


def _distinct_names(paths: Iterable[str]) -> dict[str, str]:
    """Each folder's name, with as many of its parents as it takes to tell namesakes apart."""
    names, pending, depth = {}, list(paths), 1
    while pending:
        claims = defaultdict(list)
        for path in pending:
            claims[one_line("/".join(path.replace(os.sep, "/").split("/")[-depth:]))].append(path)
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
