"""What to measure. The command line, `conf.py` and `run()` all build one `Settings`."""

import contextlib
import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from .cases.suites import SUITES
from .engines import NONE, ONNX, parse_engine
from .errors import UsageError, require_known
from .project import MEASURING, find_project
from .runtimes.spec import RuntimeSpec
from .text import one_line

DEFAULT_SUITES = ("node", "simple", "extra")
DEFAULT_TIMEOUT = 60.0

PathLike = str | os.PathLike[str]


class Loosening(Struct, frozen=True):
    """The least tolerances of the cases whose name matches."""

    pattern: re.Pattern[str]
    rtol: float = 0.0
    atol: float = 0.0


class Skip(Struct, frozen=True):
    """Runtimes do not run the cases whose name matches."""

    pattern: re.Pattern[str]
    reason: str


class Settings(Struct, frozen=True):
    suites: tuple[str, ...]
    cases: tuple[Path, ...]
    runtimes: tuple[RuntimeSpec, ...]
    inference: tuple[RuntimeSpec, ...]
    filter: re.Pattern[str]
    tolerances: tuple[Loosening, ...]
    skips: tuple[Skip, ...]
    jobs: int | None  # by default, what the machine allows
    timeout: float
    memory_limit: float | None
    cache: bool
    shard: tuple[int, int] | None

    @classmethod
    def create(
        cls,
        base: Path = Path(),
        /,
        *,
        suites: Sequence[str] | None = None,
        cases: Sequence[PathLike] | None = None,
        runtimes: Sequence[str] | None = None,
        inference: Sequence[str] | None = None,
        filter: str | None = None,
        tolerances: Mapping[str, Mapping[str, float]] | None = None,
        skips: Mapping[str, str] | Sequence[str] | None = None,
        jobs: int | None = None,
        timeout: float | None = None,
        memory_limit: float | None = None,
        cache: bool = True,
        shard: str | None = None,
    ) -> Self:
        """Validate what a user gave. Relative paths start at `base`."""
        folders = tuple((base / os.path.expanduser(case)).absolute() for case in listed("cases", cases))  # noqa: PTH111
        for folder in folders:
            if not folder.is_dir():
                raise UsageError(f"cases: {folder} {'is not a folder' if folder.exists() else 'does not exist'}")
        chosen = listed("suites", suites) or (() if folders else DEFAULT_SUITES)
        require_known("suite", chosen, SUITES)
        specs = [RuntimeSpec.parse(text, base) for text in listed("runtimes", runtimes) or ["onnxruntime"]]
        if not isinstance(cache, bool):
            raise UsageError(f"cache must be True or False, not {cache!r}")
        return cls(
            suites=tuple(suite for suite in SUITES if suite in chosen),
            cases=folders,
            runtimes=distinct(specs),
            inference=_engines(listed("inference", inference) or [ONNX]),
            filter=_pattern(filter or ""),
            tolerances=_loosenings(tolerances or {}),
            skips=_skips(skips or {}),
            jobs=None if jobs is None else math.ceil(_positive("jobs", jobs)),
            timeout=DEFAULT_TIMEOUT if timeout is None else _positive("timeout", timeout),
            memory_limit=None if memory_limit is None else _positive("memory limit", memory_limit),
            cache=cache,
            shard=None if shard is None else _shard(shard),
        )

    @classmethod
    def of_project(cls, base: Path = Path(), /, **given: Any) -> Self:
        """What a user gave, over the options of the project that `base` is in. None is an option not given."""
        given = {name: value for name, value in given.items() if value is not None}
        own, project = cls.create(base, **given), find_project(base)
        try:
            kept = cls.create(project.file.parent, **{k: v for k, v in project.options.items() if k in MEASURING})
        except UsageError as error:
            raise UsageError(f"{project.file}: {error}") from error
        chosen = {*given, "suites", "cases"} if given.keys() & {"suites", "cases"} else set(given)
        changes = {name: getattr(own, name) for name in chosen}
        added = {"tolerances": kept.tolerances + own.tolerances, "skips": own.skips + kept.skips}
        return replace(kept, **changes | added)


def distinct(specs: Collection[RuntimeSpec], what: str = "runtimes") -> tuple[RuntimeSpec, ...]:
    labels = [spec.label for spec in specs]
    for label in labels:
        if labels.count(label) > 1:
            raise UsageError(f"two {what} are labelled {label!r}; tell them apart with LABEL=NAME")
    return tuple(specs)


def listed(option: str, value: object) -> list[str]:
    """An option that takes a list of texts or paths."""
    if value is None:
        return []
    if isinstance(value, str | os.PathLike):
        raise UsageError(f"{option} must be a list: write [{os.fspath(value)!r}]")
    if not isinstance(value, list | tuple) or not all(isinstance(item, str | os.PathLike) for item in value):
        raise UsageError(f"{option} must be a list of strings, not {value!r}")
    return [os.fspath(item) for item in value]


def _engines(texts: list[str]) -> tuple[RuntimeSpec, ...]:
    if NONE in texts and len(texts) > 1:
        raise UsageError(f"inference cannot be both {NONE} and an engine")
    return distinct([parse_engine(text) for text in texts if text != NONE], "inference engines")


def _positive(option: str, value: Any) -> float:
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise UsageError(f"{option} must be a number above 0, not {value!r}")


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise UsageError(f"{text!r} is not a regular expression: {error}") from error


def _loosenings(tolerances: object) -> tuple[Loosening, ...]:
    if not isinstance(tolerances, Mapping) or not all(isinstance(v, Mapping) for v in tolerances.values()):
        raise UsageError(f"tolerances must look like {{'dft': {{'atol': 1e-3}}}}, not {tolerances!r}")
    loosenings = []
    for text, bounds in tolerances.items():
        require_known("tolerance", bounds, ["rtol", "atol"])
        above_zero = {name: _positive(name, value) for name, value in bounds.items() if value not in (0, "0")}
        loosenings.append(Loosening(_pattern(text), **above_zero))
    return tuple(loosenings)


def _skips(skips: object) -> tuple[Skip, ...]:
    pairs = skips.items() if isinstance(skips, Mapping) else map(_split_skip, listed("skips", skips))
    found = []
    for text, reason in pairs:
        if not text or not isinstance(reason, str) or not reason.strip():
            raise UsageError(f"the skip {text!r} needs a pattern and a reason, as in 'dft:too slow'")
        found.append(Skip(_pattern(text), one_line(reason.strip())))
    return tuple(found)


def _split_skip(text: str) -> tuple[str, str]:
    """At the first colon that ends a regular expression, since both that and the reason may hold colons."""
    for colon in re.finditer(":", text):
        with contextlib.suppress(UsageError):
            return _pattern(text[: colon.start()]).pattern, text[colon.end() :]
    return _pattern(text).pattern, ""


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", str(text))
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"shard must be I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])
