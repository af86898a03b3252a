"""Installs a release of a runtime into the cache folder. Nothing else in this package uses the network."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from ..cache import cache_folder
from ..errors import UsageError
from ..text import shorten
from .description import Description

_TIMEOUT = 1800.0


def release_folder(description: Description, version: str) -> Path:
    """Where a release is, or will be, installed: a folder for the Python path, or that of an npm package."""
    if not re.fullmatch(r"[0-9][0-9A-Za-z.+-]{0,60}", version):
        raise UsageError(f"version must be that of one release, such as 1.24.4, not {version!r}")
    if description.npm:
        return cache_folder() / "releases" / f"{description.npm}-{version}" / "node_modules" / description.npm
    built_for = f"{sys.implementation.cache_tag}-{platform.machine()}"
    return cache_folder() / "releases" / f"{description.distribution}-{version}-{built_for}"


def find_npm_package(name: str, base: Path) -> Path:
    """As Node finds it from `base`."""
    base = base.absolute()
    places = [folder / "node_modules" for folder in (base, *base.parents)]
    places += [Path(entry).absolute() for entry in os.environ.get("NODE_PATH", "").split(os.pathsep) if entry]
    return next((place / name for place in places if (place / name).is_dir()), places[0] / name).resolve()


def install(description: Description, version: str, say: Callable[[str], None]) -> None:
    """Unless it is there. It appears whole or not at all, even if several runs install it at once."""
    folder = release_folder(description, version)
    if folder.is_dir():
        return
    home, name = folder.parents[1] if description.npm else folder, description.npm or description.distribution
    say(f"installing {name} {version} into {home}")
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="installing-", dir=home.parent) as scratch:
            target = Path(scratch, "release")
            target.mkdir()
            (_with_npm if description.npm else _with_pip)(description, version, target)
            if not folder.is_dir():
                shutil.rmtree(home, ignore_errors=True)  # what is left of one that was partly deleted
                target.rename(home)
    except (OSError, subprocess.TimeoutExpired, UsageError) as error:
        if not folder.is_dir():
            raise UsageError(f"cannot install {name} {version}: {error}") from error


def _with_pip(description: Description, version: str, target: Path) -> None:
    """Wheels only, so that no package's code runs. It shares this environment's numpy, as the cases do."""
    python = sys.executable
    if find_spec("pip") is None:  # as in uv's environments; Python itself brings a copy
        _run([python, "-m", "venv", str(target.parent / "pip")], target)
        python = str(target.parent / "pip" / ("Scripts" if sys.platform == "win32" else "bin") / "python")
    options = ["--only-binary=:all:", "--no-deps", "--no-input", "--disable-pip-version-check", "--no-user"]
    wanted = [f"{description.distribution}=={version}", *description.companions]
    _run([python, "-m", "pip", "install", *options, "--target", str(target), *wanted], target)


def _with_npm(description: Description, version: str, target: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise UsageError("npm is not on the PATH; install Node.js")
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"]
    _run([npm, "install", *options, "--prefix", str(target), f"{description.npm}@{version}"], target)


def _run(words: list[str], folder: Path) -> None:
    done = subprocess.run(
        words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT
    )
    if done.returncode:
        lines = (done.stderr or done.stdout).splitlines()
        errors = [line for line in lines if line.startswith(("ERROR", "npm error"))] or lines
        raise UsageError(shorten(" ".join(" ".join(errors).split()), 700))
