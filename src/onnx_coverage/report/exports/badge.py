"""An SVG badge with one column's pass rate."""

from html import escape

from ...text import one_line
from ..model import Report
from ..summary import headline_cases, tally
from . import headline_column

_SVG = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{label}: {value}">
<title>{label}: {value}</title>
<rect width="{width}" height="20" rx="3" fill="{colour}"/>
<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#444"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{label_x}" y="14">{label}</text>
<text x="{value_x}" y="14">{value}</text>
</g>
</svg>
"""


def render(report: Report) -> str:
    column = headline_column(report)
    counted = tally(headline_cases(report), column.label)
    label, value = one_line(column.label), f"{counted.passed}/{counted.total} ({counted.rate})"
    if report.shard:
        label += f", {report.shard}"
    left, right = (7 * len(text) + 12 for text in (label, value))
    return _SVG.format(
        label=escape(label),
        value=value,
        colour="#1a7f37" if counted.percent >= 90 else "#9a6700" if counted.percent >= 50 else "#cf222e",
        width=left + right,
        left=left,
        label_x=left / 2,
        value_x=left + right / 2,
    )
