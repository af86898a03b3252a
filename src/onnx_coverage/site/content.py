"""What the pages show: the report that the configuration asks for, and those before it."""

import glob
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from sphinx.config import Config
from sphinx.util import logging

from ..errors import UsageError
from ..files import slug
from ..fingerprint import own_source
from ..report.merge import load_merged
from ..report.model import DEFAULT_DOMAIN, WHOLE_MODEL, CaseReport, Report
from ..report.summary import grouped
from ..report.support import Support
from ..runner.measure import measure
from ..settings import Settings, listed
from ..text import one_line
from .history import History, history_of
from .trend import Trend, trend

logger = logging.getLogger(__name__)

PAGES_FOLDER = "onnx-operators"
RUNTIMES = (",",)  # in place of a list of columns: every runtime. No label holds a comma.
# Each is `onnx_coverage_<name>` in conf.py.
_MEASURING: dict[str, Any] = {
    "suites": [],
    "cases": [],
    "runtimes": [],
    "inference": [],
    "filter": "",
    "tolerances": {},
    "skips": {},
    "jobs": None,
    "timeout": None,
    "memory_limit": None,
    "cache": None,
}
OPTIONS = _MEASURING | {"reports": [], "history": [], "operator_pages": False}


class Operator(NamedTuple):
    domain: str
    op: str

    @property
    def name(self) -> str:
        return one_line(self.op if self.domain == DEFAULT_DOMAIN else f"{self.domain}.{self.op}")

    @property
    def page(self) -> str:
        return f"{PAGES_FOLDER}/{slug(self.name.replace(WHOLE_MODEL, 'whole-models'))}"

    @property
    def specification(self) -> str:
        if not self.domain.startswith(DEFAULT_DOMAIN) or not f"{self.domain.replace('.', '')}{self.op}".isalnum():
            return ""
        domain = "" if self.domain == DEFAULT_DOMAIN else self.domain.replace(".", "")
        return f"https://onnx.ai/onnx/operators/onnx_{domain}_{self.op}.html"


@dataclass
class Content:
    report: Report
    history_files: list[Path]

    @cached_property
    def digest(self) -> str:
        """Of all that decides what the pages say."""
        checksum = hashlib.sha256(self.report.to_json() + own_source().encode())
        for path in self.history_files:
            checksum.update(path.read_bytes())
        return checksum.hexdigest()

    @cached_property
    def operators(self) -> dict[Operator, list[CaseReport]]:
        groups = grouped(self.report.cases, lambda case: Operator(case.domain, case.op))
        return dict(sorted(groups.items(), key=lambda item: (item[0].domain != DEFAULT_DOMAIN, item[0])))

    @cached_property
    def support(self) -> Support:
        return Support(self.report)

    @cached_property
    def history(self) -> History:
        return history_of(self.report, self._earlier())

    def _earlier(self) -> Iterator[Report]:
        for path in self.history_files:
            try:
                yield Report.load(path)
            except UsageError as error:
                logger.warning("%s", error, type="onnx_coverage", subtype="history")

    def trend(self, view: Report) -> Trend | None:
        return trend(self.history, view, [c.label for c in self.report.columns if c not in view.columns])

    def view(self, columns: Sequence[str]) -> Report:
        labels = [column.label for column in self.report.runtimes] if columns == RUNTIMES else list(columns)
        return self.report.only(labels) if labels else self.report


@dataclass
class Sources:
    settings: Settings
    reports: list[Path]
    history: list[Path]

    @classmethod
    def configured(cls, config: Config, base: Path) -> Self:
        """Paths start at the folder of conf.py."""
        given = {name: config[f"onnx_coverage_{name}"] for name in _MEASURING}
        settings = Settings.of_project(base, **{name: v for name, v in given.items() if v != _MEASURING[name]})
        reports = [base / path for path in listed("reports", config.onnx_coverage_reports)]
        history = []
        for entry in listed("history", config.onnx_coverage_history):
            path = base / entry
            if path.is_dir():
                history += sorted(path.glob("*.json"))
            elif path.exists():
                history.append(path)
            elif glob.has_magic(entry):  # a pattern may match nothing before the first run is kept
                history += sorted(base / found for found in glob.glob(entry, root_dir=base))  # noqa: PTH207
            else:
                raise UsageError(f"history: {path} does not exist")
        return cls(settings, reports, history)

    def load(self) -> Content:
        if self.reports:
            return Content(load_merged(self.reports), self.history)
        measurement = measure(self.settings, log=lambda line: logger.info("onnx-coverage: %s", line))
        for warning in measurement.warnings():
            logger.warning("%s", warning, type="onnx_coverage", subtype="invalid")
        return Content(measurement.report, self.history)
