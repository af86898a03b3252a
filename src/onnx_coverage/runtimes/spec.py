"""A runtime with its options, as a user names it."""

import os
import pkgutil
import re
import shutil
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


class RuntimeSpec(Struct, frozen=True, cache_hash=True):
    """A parsed `[LABEL=]NAME[,option=value]...`."""

    label: str
    name: str
    description: Description
    options: tuple[tuple[str, str], ...] = ()
    arguments: tuple[str, ...] = ()  # what the adapter takes before its options: a Backend's import path

    @classmethod
    def parse(cls, text: str, base: Path) -> Self:
        """Relative paths start at `base`."""
        head, *pairs = (part.strip() for part in text.split(","))
        label, _, name = (part.strip() for part in head.rpartition("="))
        if not re.fullmatch(r"\w+([.-]\w+)*(:[\w.]+)?", name):
            raise UsageError(f"runtime {text!r} is not of the form [LABEL=]NAME[,option=value]...")
        if label in SHAPE_TITLES or not label.isprintable():
            raise UsageError(f"{label!r} cannot be the label of a runtime")
        registered = find_description(name)
        description = registered or backend.DESCRIPTION
        options = {}
        for pair in pairs:
            option, _, value = (part.strip() for part in pair.partition("="))
            if not value:
                raise UsageError(f"runtime {text!r}: write {pair!r} as option=value")
            if description.options is not None and option not in description.options:
                raise unknown(f"{name} option", option, description.options)
            options[option] = _absolute(value, base) if option in description.path_options else value
        return cls(label or name, name, description, tuple(sorted(options.items())), () if registered else (name,))

    @property
    def family(self) -> str:
        """Shared by the builds, releases and options of one runtime, which are no evidence for each other."""
        packages = self.description.packages
        return packages[0] if packages else re.split("[.:]", self.name)[0]

    def with_option(self, option: str, value: str) -> "RuntimeSpec":
        options = dict(self.options) | {option: value}
        return replace(self, options=tuple(sorted(options.items())))

    def __str__(self) -> str:
        """The SPEC without its label, and without this machine's paths."""
        shown = (
            f"{option}=./{Path(value).name}" if Path(value).is_absolute() else f"{option}={value}"
            for option, value in self.options
        )
        return ",".join([self.name, *shown])


def _absolute(file: str, base: Path) -> str:
    """A file from `base`, or else a program on the PATH. Workers run in another folder."""
    local = base / os.path.expanduser(file)  # noqa: PTH111
    on_path = None if local.exists() else shutil.which(file)
    return str(Path(on_path or local).absolute())


@lru_cache(maxsize=32)
def open_runtime(spec: RuntimeSpec) -> Runtime:
    """Import and start the runtime. Only workers do this."""
    try:
        adapter = pkgutil.resolve_name(spec.description.adapter)
        runtime: Runtime = adapter(*spec.arguments, **dict(spec.options))
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        if isinstance(error, ImportError) and spec.description.distribution:
            cause += f"; install it with `pip install {spec.description.distribution}`"
        raise CannotStartError(f"runtime {spec.name!r} cannot start: {cause}") from error
    return runtime
