"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path

from .. import __version__
from ..cases.suites import SUITES
from ..report.exports import FORMATS
from ..text import utf8_name

_STRICT = "also exit 1 on a fix that the baseline does not record"


def _tolerance(text: str) -> tuple[str, dict[str, str]]:
    pattern, _, bounds = utf8_name(text).rpartition(":")
    pairs = [pair.partition("=") for pair in bounds.split(",")]
    if not pattern or not all(value for _, _, value in pairs):
        raise ArgumentTypeError(f"{text!r} is not of the form REGEX:atol=1e-3[,rtol=1e-2]")
    return pattern, {name.strip(): value for name, _, value in pairs}


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=SIZE")
    return name, int(size)


def percent(text: str) -> float:
    try:
        if 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")


def _add_selection(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--suite", dest="suites", action="append", choices=SUITES, help="default: node, simple and extra")
    add("--cases", action="append", metavar="DIR", help="a case folder, or a tree of them")
    add("-k", dest="filter", type=utf8_name, metavar="REGEX", help="only the cases whose name matches")
    add("--jobs", type=int, metavar="N", help="worker processes (default: the usable cores)")
    add("--no-cache", dest="cache", action="store_false", default=None, help="neither read nor write the cache")


def _add_runtimes(parser: ArgumentParser) -> None:
    add = parser.add_argument
    spec = "[LABEL=]NAME[,option=value]... (default: onnxruntime)"
    add("--runtime", dest="runtimes", action="append", metavar="SPEC", help=spec)
    add("--timeout", type=float, metavar="SECONDS", help="for one case in one scenario (default: 60)")
    add("--memory-limit", type=float, metavar="MB", help="for one worker (default: half of what is usable)")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="onnx-coverage", description="Measure what ONNX runtimes support.")
    parser.add_argument("--version", action="version", version=f"onnx-coverage {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    run = command("run", "run cases on runtimes and through shape inference")
    _add_selection(run)
    _add_runtimes(run)
    add = run.add_argument
    add("--inference", action="append", metavar="[LABEL=]ENGINE", help="the shape inference to grade (default: onnx)")
    add("--tolerance", action="append", type=_tolerance, metavar="REGEX:atol=A,rtol=R", help="loosen some cases")
    add("--skip", dest="skips", action="append", type=utf8_name, metavar="REGEX:REASON", help="do not run some cases")
    add("--shard", metavar="I/N", help="run only part I of N, counting from 1")
    add("--baseline", type=Path, metavar="REPORT", help="exit 1 on a regression from this report")
    add("--strict", action=BooleanOptionalAction, help=_STRICT)
    add("--fail-under", type=percent, metavar="PERCENT", help="exit 1 if a runtime passes less")
    add("-o", "--output", type=Path, metavar="REPORT", help="save the report as JSON")

    cases = command("cases", "list cases, write them as folders, or print one as a script")
    _add_selection(cases)
    either = cases.add_mutually_exclusive_group().add_argument
    either("--write", type=Path, metavar="DIR", help="write each case to DIR/<name>/")
    either("--python", action="store_true", help="print the one selected case as a standalone script")

    add = command("site", "turn saved reports into a complete site").add_argument
    add("reports", nargs="+", type=Path, metavar="REPORT", help="several are merged")
    add("--history", nargs="+", action="extend", type=Path, metavar="OLD", help="earlier reports, for the trend")
    add("-o", "--output", required=True, type=Path, metavar="DIR")

    add = command("diff", "list what changed between two reports; exit 1 on a regression").add_argument
    add("old", type=Path, metavar="OLD")
    add("new", type=Path, metavar="NEW")
    add("--strict", action=BooleanOptionalAction, help=_STRICT)

    add = command("merge", "join shards, and columns measured elsewhere").add_argument
    add("reports", nargs="+", type=Path, metavar="REPORT")
    add("-o", "--output", required=True, type=Path, metavar="REPORT")

    add = command("export", "convert a report").add_argument
    add("report", type=Path, metavar="REPORT")
    add("--format", required=True, choices=FORMATS)
    add("--column", metavar="LABEL", help="only this column (badge and scoreboard: the first runtime)")
    add("-o", "--output", metavar="PATH", help="default: standard output")

    check = command("check", "will this model run, and if not, which node and why?")
    _add_runtimes(check)
    add = check.add_argument
    add("model", type=Path, metavar="MODEL_OR_CASE_FOLDER")
    add("--inputs", type=Path, metavar="FILE.npz", help="arrays by input name (default: the folder's, or generated)")
    add("--expected", type=Path, metavar="FILE.npz", help="the right outputs by name, such as the source framework's")
    add("--against", action="append", metavar="SPEC", help="a runtime that gives a second opinion")
    add("--dim", action="append", type=_dimension, metavar="NAME=SIZE", help="size of a symbolic dimension")
    add("--json", action="store_true", help="print the answer as JSON")
    add("--write", type=Path, metavar="DIR", help="write each culprit as a case folder with a script")
    return parser
