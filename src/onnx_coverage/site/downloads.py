"""The files that a summary offers. Each CSV holds the cases behind one rate, so that counting it gives that rate."""

from typing import NamedTuple

from msgspec.structs import replace

from ..files import slug
from ..report.exports import export
from ..report.model import CaseReport, Report
from ..report.summary import derived_suites, headline_cases
from ..text import count


class Download(NamedTuple):
    file: str
    label: str
    holds: str
    cases: list[CaseReport]

    def content(self, report: Report) -> bytes:
        return report.to_json() if self.label == "JSON" else export(replace(report, cases=self.cases), "csv")


def downloads(report: Report) -> list[Download]:
    headline = headline_cases(report)
    found = [Download("report.csv", "CSV", f"the {count(len(headline), 'case')} behind these rates", headline)]
    for suite, cases in derived_suites(report).items():
        if cases != headline:
            found.append(Download(f"{slug(suite.name)}-suite.csv", "CSV", f"the {suite.name} suite", cases))
    return [
        *found,
        Download("report.json", "JSON", f"the whole report, {count(len(report.cases), 'case')}", report.cases),
    ]
