"""Digests of everything that a verdict depends on. Nothing here imports what it identifies."""

import hashlib
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from .cache import Cache
from .cases.tree import is_model_name
from .runtimes.spec import RuntimeSpec

PACKAGE = Path(__file__).parent
# The parts of this package that only show or use verdicts. A test holds that grading imports none of them.
UNINVOLVED = ("cli", "diagnose", "library", "site", "report/exports")
# Variables that steer numpy's kernels, and those that steer any runtime's libraries or locale.
_NUMERIC_VARIABLES = "NPY_|OPENBLAS_CORETYPE|PROTOCOL_BUFFERS_"
_SYSTEM_VARIABLES = "(DY)?LD_|LOCPATH$|LANG$|LC_"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Fingerprints:
    """Installed files are identified by their content. Reading it is slow, so `cache` remembers the outcome."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    @cached_property
    def foundation(self) -> str:
        """What every case and every verdict depends on. onnx's generators use Pillow where it is installed."""
        packages = [self.package(name) for name in ("onnx", "numpy", "ml_dtypes", "google.protobuf", "PIL")]
        system = sys.version, platform.machine(), platform.libc_ver()
        return digest(own_source(without=UNINVOLVED), packages, system, cpu(), _variables(_NUMERIC_VARIABLES))

    def runtime(self, spec: RuntimeSpec) -> str | None:
        """None for a runtime that cannot be identified: its verdicts are never cached."""
        if not _is_identifiable(spec):
            return None
        description = spec.description
        packages = [self.package(name, description.distribution) for name in description.packages]
        if spec.folder:
            programs = [shutil.which("node") or ""] if description.npm else []
            packages = [*packages[1:], self._installed([spec.folder, *filter(None, programs)])]
        adapter_package = re.split("[.:]", description.adapter)[0]
        if adapter_package != __package__:
            packages.append(self.package(adapter_package))
        locales = self._installed(["/usr/lib/locale", *os.environ.get("LOCPATH", "").split(":")])
        pattern = "|".join(filter(None, [_SYSTEM_VARIABLES, description.variables]))
        variables = _variables(pattern) | dict(description.environment)
        return digest(str(spec), packages, locales, sorted(variables.items()))

    def package(self, name: str, distribution: str = "") -> str:
        """The files that `import name` would load, with the libraries that its wheel bundles."""
        home = _home(name)
        if home is None:
            return "absent"
        bundled = sorted(home.parent.glob(f"{_stem(distribution or name)}*.libs"))
        return self._installed(map(str, [home, *bundled]))

    def _installed(self, roots: Iterable[str]) -> str:
        """The content is read again when a file's size or times move. The change time tells even a forged copy."""
        stats = {path: os.stat(path) for root in roots for path in _files_at(root)}  # noqa: PTH116
        state = digest([(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats.items()])
        if not self._cache.is_kept:
            return state
        content = self._cache.get(f"content {state}", str)
        if content is None:
            content = digest([(path, _checksum(path)) for path in stats])
            self._cache.put({f"content {state}": content})
        return content


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """All that lies under a folder, but folders. Links are not followed."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif entry.name not in ("__pycache__", ".git"):
            yield from _entries(entry.path)


def _files_at(path: str) -> list[str]:
    return [path] if Path(path).is_file() else [entry.path for entry in _entries(path) if entry.is_file()]


def _checksum(path: str) -> str:
    checksum = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while block := file.read(1 << 16):
                checksum.update(block)
    except OSError as error:
        return f"error {error.errno}"
    return checksum.hexdigest()


def _content_digest(folder: str, without: Iterable[str] = ()) -> str:
    """The names and bytes under a folder. Links count by their target's name and are not followed."""
    left_out = tuple(f"{Path(folder, name)}{os.sep}" for name in without)
    parts = []
    for entry in _entries(folder):
        if entry.path.startswith(left_out):
            continue
        parts.append(entry.path[len(folder) :])
        if entry.is_symlink():
            parts.append(os.path.realpath(entry.path))
        elif entry.is_file():
            parts.append(_checksum(entry.path))
    return digest(*parts)


def case_digest(folder: str) -> str:
    """A case folder's content, with its empty data sets, which make it invalid."""
    if Path(folder).is_symlink() or not os.access(folder, os.R_OK):
        return "unreadable"
    names, elsewhere = sorted(os.listdir(folder)), []  # noqa: PTH208
    if any(is_model_name(name) and Path(folder, name).is_symlink() for name in names):
        from .cases.folders import linked_files  # it imports onnx, which other cases do not need here

        elsewhere = [_checksum(str(path)) for path in linked_files(Path(folder))]
    return digest(_content_digest(folder), names, elsewhere)


def own_source(without: Iterable[str] = ()) -> str:
    return _content_digest(str(PACKAGE), without)


def _home(package: str) -> Path | None:
    """The folder or file in which a new worker would find a package, which need not be where this process did."""
    if "." in package:
        spec = find_spec(package) if find_spec(package.partition(".")[0]) else None
    else:
        spec = next(filter(None, (finder.find_spec(package, None) for finder in sys.meta_path)), None)
    if spec is None or spec.origin is None:
        return None
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _stem(distribution: str) -> str:
    """What the names of all of a distribution's builds start with, as in onnxruntime-gpu."""
    return distribution.partition("-")[0]


def _is_identifiable(spec: RuntimeSpec) -> bool:
    description, options = spec.description, dict(spec.options)
    if options.keys() & {*description.path_options, *description.command_options}:
        return False
    if any(options.get(option, value) != value for option, value in description.cached_only_with):
        return False
    if spec.folder:
        return True
    return bool(description.packages) and _is_installed_copy(description.packages[0], description.distribution)


def _is_installed_copy(package: str, distribution: str) -> bool:
    """False for an editable install or a build tree, whose native code may live anywhere."""
    home = _home(package)
    if home is None:
        return False
    listed = f"{package}/__init__.py," if home.is_dir() else f"{home.name},"
    for record in home.parent.glob(f"{_stem(distribution or package)}*.dist-info/RECORD"):
        if listed.encode() in record.read_bytes():
            origin = record.with_name("direct_url.json")
            return not (origin.is_file() and re.search(rb'"editable":\s*true', origin.read_bytes()))
    return False


def cpu() -> str:
    try:
        with Path("/proc/cpuinfo").open(encoding="utf-8") as file:
            first = file.read(8192).partition("\n\n")[0]
    except OSError:
        return f"{platform.processor()} {platform.node()}"
    return "".join(re.findall(r"(?m)^(?:vendor_id|model|cpu family|stepping|flags|Features|CPU ).*$", first))


def _variables(pattern: str) -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if re.match(pattern, name)}
