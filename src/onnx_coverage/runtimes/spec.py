"""A runtime with its options, as a user names it."""

import os
import pkgutil
import re
import shlex
import shutil
import sys
from functools import lru_cache
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from ..errors import UsageError, unknown
from ..report.model import SHAPE_TITLES
from . import backend
from .base import CannotStartError, Runtime
from .description import Description
from .registry import find_description
from .releases import find_npm_package, release_folder


class RuntimeSpec(Struct, frozen=True, cache_hash=True):
    """A parsed `[LABEL=]NAME[,option=value]...`."""

    label: str
    name: str
    description: Description
    options: tuple[tuple[str, str], ...] = ()
    arguments: tuple[str, ...] = ()  # what the adapter takes before its options: a Backend's import path
    folder: str = ""  # where it is installed, if not in this Python environment

    @classmethod
    def parse(cls, text: str, base: Path) -> Self:
        """Relative paths start at `base`."""
        head, *pairs = (part.strip() for part in text.split(","))
        label, _, name = (part.strip() for part in head.rpartition("="))
        if not re.fullmatch(r"\w+([.-]\w+)*(:[\w.]+)?", name):
            raise UsageError(f"runtime {text!r} is not of the form [LABEL=]NAME[,option=value]...")
        if label.rpartition(":")[2] in SHAPE_TITLES or not label.isprintable():
            raise UsageError(f"{label!r} cannot be the label of a runtime")
        registered = find_description(name)
        description = registered or backend.DESCRIPTION
        options = {}
        for pair in pairs:
            option, _, value = (part.strip() for part in pair.partition("="))
            if not value:
                raise UsageError(f"runtime {text!r}: write {pair!r} as option=value")
            options[option] = _option(name, description, option, value, base)
        folder = ""
        if "version" in options and description.takes_version:
            folder = str(release_folder(description, options["version"]))
        elif description.npm:
            folder = str(find_npm_package(description.npm, base))
        arguments: tuple[str, ...] = (folder,) if folder and description.runs_apart else ()
        if not registered:
            arguments = (name,)
        return cls(label or name, name, description, tuple(sorted(options.items())), arguments, folder)

    @property
    def version(self) -> str:
        """The release that the user asked for, if any."""
        return dict(self.options).get("version", "") if self.folder else ""

    @property
    def family(self) -> str:
        """Shared by the builds, releases and options of one runtime, which are no evidence for each other."""
        packages = self.description.packages
        return self.description.family or (packages[0] if packages else re.split("[.:]", self.name)[0])

    def with_option(self, option: str, value: str) -> "RuntimeSpec":
        options = dict(self.options) | {option: value}
        return replace(self, options=tuple(sorted(options.items())))

    def __str__(self) -> str:
        """The SPEC without its label, and without this machine's paths."""
        words = [self.name]
        for option, value in self.options:
            if option in self.description.command_options:
                words.append(f"{option}={shlex.join(map(_without_folder, shlex.split(value)))}")
            else:
                words.append(f"{option}={_without_folder(value)}")
        return ",".join(words)


def _without_folder(word: str) -> str:
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return f"{flag}{equals}./{Path(value).name}" if Path(value).is_absolute() else word


def _option(name: str, description: Description, option: str, value: str, base: Path) -> str:
    """The value that the adapter gets."""
    if description.options is not None:
        known = [*description.options, *(["version"] if description.takes_version else [])]
        prefix, dot, rest = option.partition(".")
        if prefix + dot not in known or (dot and not rest):
            raise unknown(f"{name} option", option, (f"{k}NAME" if k.endswith(".") else k for k in known))
    if option in description.command_options:
        return shlex.join(_command(value, base))
    return _absolute(value, base) if option in description.path_options else value


def _command(text: str, base: Path) -> list[str]:
    """A program's path, spaces and all, or else words as a shell splits them. Those that name files become absolute."""
    if os.path.isfile(whole := _absolute(text, base)):  # noqa: PTH113
        return [whole]
    try:
        program, *arguments = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot split {text!r} into words: {error}") from error
    return [_absolute(program, base), *(_argument(word, base) for word in arguments)]


def _argument(word: str, base: Path) -> str:
    """A bare word such as `test` stays as it is even if a folder has that name, since it may be a subcommand."""
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    is_path = re.search(r"[./]", value) and os.path.exists(base / value)  # noqa: PTH110
    return f"{flag}{equals}{(base / value).absolute()}" if is_path else word


def _absolute(file: str, base: Path) -> str:
    """A file from `base`, or else a program on the PATH. Workers run in another folder."""
    local = base / os.path.expanduser(file)  # noqa: PTH111
    on_path = None if os.path.exists(local) else shutil.which(file)  # noqa: PTH110
    return str(Path(on_path or local).absolute())


@lru_cache(maxsize=32)
def open_runtime(spec: RuntimeSpec) -> Runtime:
    """Import and start the runtime. Only workers do this."""
    try:
        if spec.folder and not spec.description.runs_apart:
            sys.path.insert(0, spec.folder)  # such a runtime has workers of its own
        adapter = pkgutil.resolve_name(spec.description.adapter)
        options = {option: value for option, value in spec.options if not (spec.version and option == "version")}
        runtime: Runtime = adapter(*spec.arguments, **options)
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}".rstrip(": ")
        if spec.version and not isinstance(error, UsageError):
            cause = f"release {spec.version} does not work with this Python and numpy, or with its adapter: {cause}"
        elif isinstance(error, ImportError) and spec.description.distribution:
            cause += f"; install it with `pip install {spec.description.distribution}`"
        raise CannotStartError(f"runtime {spec.name!r} cannot start: {cause}") from error
    return runtime
