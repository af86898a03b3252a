"""Digests of everything that a verdict depends on. Nothing here imports what it identifies."""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ..settings import RuntimeSpec

# Variables that steer numpy's kernels, and those that steer runtimes, their libraries or the locale.
_NUMERIC_VARIABLES = re.compile(r"NPY_|OPENBLAS_CORETYPE|PROTOCOL_BUFFERS_")
_RUNTIME_VARIABLES = re.compile(
    r"ORT_(?!DISABLE_TELEMETRY)|ALLOW_RELEASED_ONNX|MLAS_|OV_|OPENVINO_(?!TELEMETRY)|ONEDNN_|DNNL_|OPENCV_|TRACT_"
    r"|(DY)?LD_|LOCPATH$|LANG$|LC_"
)
_DISTRIBUTIONS = {"cv2": "opencv"}  # where a distribution is not named after its package


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif entry.name not in ("__pycache__", ".git"):
            yield from _files(entry.path)


def content_digest(folder: str) -> str:
    """The names and bytes under a folder. Links count by their target's name and are not followed."""
    parts: list[object] = []
    for entry in _files(folder):
        parts.append(entry.path[len(folder) :])
        try:
            if entry.is_symlink():
                parts.append(os.path.realpath(entry.path))
            elif entry.is_file():
                with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123
                    checksum = hashlib.sha256()
                    while block := file.read(1 << 16):
                        checksum.update(block)
                parts.append(checksum.digest())
        except OSError as error:
            parts.append(error.errno)
    return digest(*parts)


def case_digest(folder: str) -> str:
    """A case folder's content, with its empty data sets, which make it invalid."""
    if Path(folder).is_symlink() or not os.access(folder, os.R_OK):
        return "unreadable"
    return digest(content_digest(folder), sorted(os.listdir(folder)))  # noqa: PTH208


def _stat_digest(folder: str) -> str:
    """Installed files are too big to read on each run. The change time tells even a forged copy."""
    stats = ((entry.path, entry.stat(follow_symlinks=False)) for entry in _files(folder))
    return digest([(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats])


def _home(package: str) -> Path | None:
    """Where a new worker would find the package, which need not be where this process once did."""
    if "." in package:
        spec = find_spec(package) if find_spec(package.partition(".")[0]) else None
    else:
        spec = next(filter(None, (finder.find_spec(package, None) for finder in sys.meta_path)), None)
    return Path(spec.origin).parent if spec and spec.origin else None


def package_digest(package: str) -> str:
    """The files that `import package` would load, with the libraries that its wheel bundles."""
    home = _home(package)
    if home is None:
        return "absent"
    bundled = sorted(home.parent.glob(f"{_DISTRIBUTIONS.get(package, package)}*.libs"))
    return digest([_stat_digest(str(folder)) for folder in (home, *bundled)])


def is_installed_copy(package: str) -> bool:
    """False for an editable install or a build tree, whose native code may live anywhere."""
    home = _home(package)
    for record in home.parent.glob(f"{_DISTRIBUTIONS.get(package, package)}*.dist-info/RECORD") if home else ():
        if f"{package}/__init__.py,".encode() in record.read_bytes():
            origin = record.with_name("direct_url.json")
            return not (origin.is_file() and re.search(rb'"editable":\s*true', origin.read_bytes()))
    return False


def own_source() -> str:
    return content_digest(str(Path(__file__).parents[1]))


def cpu() -> str:
    try:
        with Path("/proc/cpuinfo").open(encoding="utf-8") as file:
            first = file.read(8192).partition("\n\n")[0]
    except OSError:
        return f"{platform.processor()} {platform.node()}"
    return "".join(re.findall(r"(?m)^(?:vendor_id|model|cpu family|stepping|flags|Features|CPU ).*$", first))


def _variables(pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    return sorted(item for item in os.environ.items() if pattern.match(item[0]))


def foundation() -> str:
    """What every case and every verdict depends on. onnx's generators use Pillow where it is installed."""
    packages = [package_digest(name) for name in ("onnx", "numpy", "ml_dtypes", "google.protobuf", "PIL")]
    system = sys.version, platform.machine(), platform.libc_ver()
    return digest(own_source(), packages, system, cpu(), _variables(_NUMERIC_VARIABLES))


def runtime_digest(spec: RuntimeSpec) -> str | None:
    """None for a runtime that cannot be identified: its verdicts are never cached."""
    packages, options = spec.adapter.packages, dict(spec.options)
    off_cpu = options.get("provider", "CPUExecutionProvider") != "CPUExecutionProvider"  # drivers, devices
    if packages is None or off_cpu or options.keys() & spec.adapter.paths or not is_installed_copy(packages[0]):
        return None
    locales = [_stat_digest(path) for path in ("/usr/lib/locale", *os.environ.get("LOCPATH", "").split(":"))]
    return digest(str(spec), [package_digest(name) for name in packages], locales, _variables(_RUNTIME_VARIABLES))
