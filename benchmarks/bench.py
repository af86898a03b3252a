"""`make bench`: onnx-coverage beside the alternatives. Exits 1 if a bar is missed."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from browser import load_times, page_times
from huggingface_hub import hf_hub_download
from interfaces import commands
from msgspec.structs import replace
from timing import BIN, TOOL, Command, in_turn, remove, sphinx

from onnx_coverage import Report
from onnx_coverage.diagnose.inputs import generate_inputs
from onnx_coverage.runtimes.onnxruntime_web.adapter import SERVER
from onnx_coverage.runtimes.registry import BUILT_IN
from onnx_coverage.runtimes.releases import release_folder

ROOT = Path(__file__).resolve().parents[1]
BASELINES = ROOT / "benchmarks" / "baselines"
MODELS = {
    "MiniLM": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "Piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "Kokoro, quantized": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"),
}
WEB, WEB_CASES = "1.31.1", "^test_(add|gemm|matmul)"
RELEASES = ("1.31.1", "1.28.0", "1.24.4", "1.20.1")
missed = []


def row(*cells: object, met: bool | None = None) -> None:
    print(f"| {' | '.join(map(str, cells))} |{'' if met is None else ' met |' if met else ' MISSED |'}", flush=True)
    if met is False:
        missed.append(cells[0])


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def against_baselines(work: Path, rounds: int) -> None:
    pytest = [BIN / "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", BASELINES / "onnx_runner.py"]
    runner, runner_one = Command(pytest, statuses=(1,)), Command([*pytest, "-k", "test_abs_cpu"])
    plain = Command(sphinx(BASELINES / "plain_page", work / "plain"))

    project = work / "project"
    project.mkdir()
    (project / "conf.py").write_text('extensions = ["onnx_coverage"]\nonnx_coverage_suites = ["node"]\n')
    (project / "index.rst").write_text("Coverage\n========\n\n.. onnx-coverage::\n")
    page = sphinx(project, work / "page")
    for name in ("conf", "gallery", "docs", "examples"):
        shutil.copytree(ROOT / name, work / name, ignore=shutil.ignore_patterns("gallery"))
    site = sphinx(
        work / "docs", work / "site", "-c", work / "conf", "-D", "onnx_coverage_runtimes=onnxruntime,reference"
    )

    node, cache, warm = [TOOL, "run", "--suite", "node"], work / "cache", work / "warm"
    Command([*node, "--runtime", "onnxruntime,optimize=basic"], warm).time()

    def rewarm() -> None:
        remove(cache)
        shutil.copytree(warm, cache)

    # Those with no `before` go on from the state that the one above left.
    races = [
        ("`run --no-cache`", Command([*node, "--no-cache"]), runner, 2.2),
        ("`run -k '^test_abs$'`, cases cached", Command([*node, "-k", "^test_abs$"], cache, rewarm), runner_one, 4),
        ("`run` after the runtime's options changed", Command(node, cache, rewarm), runner, 5),
        (
            "one-page Sphinx project, empty cache",
            Command(page, cache, lambda: remove(cache, work / "page")),
            plain,
            2.2,
        ),
        ("the same, nothing changed", Command(page, cache), plain, 12),
        (
            "`run --suite matrix`, empty cache",
            Command([TOOL, "run", "--suite", "matrix"], cache, lambda: remove(cache)),
            runner,
            1 / 1.5,
        ),
        (
            "`run --suite features`, empty cache",
            Command([TOOL, "run", "--suite", "features"], cache, lambda: remove(cache)),
            runner,
            1 / 2,
        ),
        (
            "this whole site, empty cache",
            Command(site, cache, lambda: remove(cache, work / "site", work / "docs/gallery")),
            plain,
            1 / 4,
        ),
        ("the same, nothing changed", Command(site, cache), plain, 5),
    ]
    in_turn([runner, runner_one, plain, *(ours for _, ours, _, _ in races)], rounds)
    names = {id(runner): "onnx's runner", id(runner_one): "onnx's runner, one case", id(plain): "plain page"}
    header("Work", "Time", "Memory", "Against", "Its time", "Its memory", "Speed-up", "Bar", "Result")
    for name, ours, theirs, bar in races:
        ratio = theirs.seconds / ours.seconds
        figures = [(f"{command.seconds:.2f} s", f"{command.total_mb:.0f} MB") for command in (ours, theirs)]
        row(name, *figures[0], names[id(theirs)], *figures[1], f"{ratio:.2f}x", f"{bar:.2g}x", met=ratio >= bar)

    header("Size", "Measured", "Bar", "Result")
    site_mb = sum(path.stat().st_size for path in (work / "site/html").rglob("*") if path.is_file()) / 1e6
    row("this whole site", f"{site_mb:.0f} MB", "40 MB", met=site_mb < 40)


def checking(work: Path, rounds: int) -> None:
    header("`check`", "CPU time", "One plain run", "Times as long", "Bar", "Memory", "Its memory", "Result")
    for name, place in MODELS.items():
        model = Path(hf_hub_download(*place))
        np.savez(work / "inputs.npz", **generate_inputs(onnx.load(model), {})[0].inputs)
        once = Command([sys.executable, BASELINES / "run_once.py", model, work / "inputs.npz"])
        ours = Command([TOOL, "check", model], statuses=(0, 3))
        in_turn([once, ours], rounds)
        ratio = ours.cpu_seconds / once.cpu_seconds
        times = f"{ours.cpu_seconds:.1f} s", f"{once.cpu_seconds:.1f} s", f"{ratio:.1f}", 6
        row(name, *times, f"{ours.total_mb:.0f} MB", f"{once.total_mb:.0f} MB", met=ratio <= 6)
        if name == "MiniLM":
            memory, memory_bar = ours.total_mb, 4 * model.stat().st_size / 1e6 + 500
    header("Size", "Measured", "Bar", "Result")
    row("memory of `check` on MiniLM", f"{memory:.0f} MB", f"{memory_bar:.0f} MB", met=memory < memory_bar)


def on_the_web(work: Path, rounds: int) -> None:
    """Each way runs one case and many, so that what a run costs before its first case drops out."""
    package = release_folder(BUILT_IN["onnxruntime-web"], WEB)
    ways = {
        "long-lived": f"onnxruntime-web,version={WEB}",
        "one-shot": f"command,run={BASELINES}/web_once.sh {SERVER} {package}",
    }
    each = {}
    for way, runtime in ways.items():
        copies = 40 if way == "long-lived" else 1  # the same cases, often enough to be timed
        for copy in range(copies):
            Command([TOOL, "cases", "--suite", "node", "-k", WEB_CASES, "--write", work / way / str(copy)]).time()
        number = len(list((work / way).glob("*/*/model.onnx")))
        run = [TOOL, "run", "--no-cache", "--inference", "none", "--jobs", 1, "--runtime", runtime, "--cases"]
        many, one = Command([*run, work / way]), Command([*run, work / way / "0/test_add"])
        in_turn([many, one], rounds)
        each[way] = (many.seconds - one.seconds) / (number - 1)
    ratio = each["one-shot"] / each["long-lived"]
    header("onnxruntime-web", "Long-lived", "One-shot", "Speed-up", "Bar", "Result")
    row(
        "each case", *(f"{seconds * 1000:.1f} ms" for seconds in each.values()), f"{ratio:.0f}x", "50x", met=ratio >= 50
    )


def in_browser(work: Path, rounds: int) -> None:
    Command([TOOL, "run", "--suite", "node", "-o", work / "node.json"], work / "cache").time()
    header("Front page", "Usable in", "Bar", "Slowest filter", "Bar", "Result")
    for copies, load_bar, filter_bar in ((1, 1, 0.1), (10, 3, 0.3)):
        report = Report.load(work / "node.json")
        report.cases = [replace(case, name=f"{case.name}_{n}") for n in range(copies) for case in report.cases]
        report.save(work / "copies.json")
        Command([TOOL, "site", work / "copies.json", "-o", work / "browser"]).time()
        load, filtering = page_times(work / "browser/index.html", rounds)
        cells = f"{load:.2f} s", f"{load_bar} s", f"{filtering * 1000:.0f} ms", f"{filter_bar * 1000:.0f} ms"
        row(f"{len(report.cases):,} cases", *cells, met=load < load_bar and filtering < filter_bar)


def with_ten_columns(work: Path, rounds: int) -> None:
    runtimes = ["onnxruntime", "reference", "openvino", "tract", "opencv", f"onnxruntime-web,version={WEB}"]
    runtimes += [f"onnxruntime-{version}=onnxruntime,version={version}" for version in RELEASES]
    words = [f"--suite={suite}" for suite in ("node", "simple", "extra", "matrix", "features", "contrib")]
    words += [f"--runtime={runtime}" for runtime in runtimes]
    Command([TOOL, "run", *words, "-o", work / "ten.json"]).time()
    Command([TOOL, "site", work / "ten.json", "-o", work / "ten"]).time()
    largest = max((work / "ten/onnx-operators").glob("*.html"), key=lambda path: path.stat().st_size)
    pages = [*(work / f"ten/{name}.html" for name in ("index", "support", "faults")), largest]
    header("Ten runtimes", "Usable in", "Bar", "Result")
    for page, seconds in zip(pages, load_times(pages, rounds), strict=True):
        row(f"`{page.name}`", f"{seconds:.2f} s", "1 s", met=seconds < 1)


def at_scale(work: Path, rounds: int) -> None:
    for copy in range(10):
        Command([TOOL, "cases", "--suite", "node", "--write", work / f"folders/{copy}"], work / "cache").time()
    big = work / "big/test_data_set_0"
    big.mkdir(parents=True)
    text = '<ir_version: 8, opset_import: ["": 18]> g (float[N] x) => (float[N] y) { y = Neg(x) }'
    onnx.save(onnx.parser.parse_model(text), work / "big/model.onnx")
    for name, sign in (("input_0.pb", 1), ("output_0.pb", -1)):
        onnx.save_tensor(onnx.numpy_helper.from_array(sign * np.arange(2**28, dtype=np.float32)), big / name)

    header("Folder cases", "Empty cache", "Cached", "Main process", "Report", "Result")
    for name, folder in (("2,228", "folders/0"), ("22,280", "folders"), ("one, of 1 GB tensors", "big")):
        words = [TOOL, "run", "--cases", work / folder, "--fail-under", 70, "-o", work / "scale.json"]
        cold, cached = (Command(words, work / "scale", lambda: remove(work / "scale")), Command(words, work / "scale"))
        in_turn([cold, cached], 1)
        size = (work / "scale.json").stat().st_size / 1e6
        row(
            name,
            f"{cold.seconds:.1f} s",
            f"{cached.seconds:.1f} s",
            f"{cold.main_mb:.0f} MB",
            f"{size:.1f} MB",
            met=cold.main_mb < 500,
        )

    header("Start-up", "Time", "Bar", "Result")
    helping = Command([TOOL, "--help"])
    in_turn([helping], rounds)
    row("`--help`", f"{helping.seconds:.2f} s", "0.3 s", met=helping.seconds < 0.3)


def every_interface(work: Path, rounds: int) -> None:
    header("Interface", "Small", "Large")
    for (name, small), (_, large) in zip(commands(work / "small", False), commands(work / "large", True), strict=True):
        for command in (small, large) * rounds:
            command.time()
        row(name, f"{small.seconds:.2f} s", f"{large.seconds:.2f} s")


if __name__ == "__main__":
    parts = {
        "baselines": against_baselines,
        "check": checking,
        "web": on_the_web,
        "browser": in_browser,
        "columns": with_ten_columns,
        "scale": at_scale,
        "interfaces": every_interface,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    for part in options.only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch), options.rounds)
    sys.exit(f"\nMissed: {'; '.join(missed)}" if missed else 0)
