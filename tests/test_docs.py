"""The manual's snippets, the gallery and the workflows all run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, ROOT, missing, pinned, sphinx_build, sphinx_project

from onnx_coverage import Report
from onnx_coverage.cli.parser import build_parser
from onnx_coverage.site.content import OPTIONS
from onnx_coverage.site.directives import KINDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# test_install.py covers installing, and CI runs make's targets.
RUN_ELSEWHERE = ("pip ", "make ")


def snippets(page, *languages):
    return [
        (language, code)
        for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text())
        if language in languages
    ]


@pinned
@pytest.mark.parametrize(
    "page", [page for page in PAGES if snippets(page, "sh", "python", "json")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_snippets(page, tmp_path):
    shutil.copytree(DATA / "cases/inputs_named_out_of_order", tmp_path / "my_cases/subtract")
    shutil.copy(DATA / "cases/conv_double/model.onnx", tmp_path)
    shutil.copy(ROOT / "examples/numpy_runner.py", tmp_path / "my_runner")
    (tmp_path / "my_backend.py").write_text("from onnxruntime.backend.backend import OnnxRuntimeBackend as Backend")
    np.savez(tmp_path / "inputs.npz", x=np.ones((1, 1, 4)), w=np.ones((1, 1, 2)))
    conf, last = "", None
    for language, code in snippets(page, "sh", "python", "rst", "json", "console"):
        if language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if not line.startswith(RUN_ELSEWHERE):
                    last = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
                    assert last.returncode == ("# exits 1" in line), f"{line}\n{last.stdout}{last.stderr}"
        elif language == "console":  # what the command before it prints
            assert code.strip() in last.stdout
        elif language == "json":
            (tmp_path / "snippet.json").write_text(code)
            assert Report.load(tmp_path / "snippet.json").cases
        elif language == "rst":
            html = sphinx_build(sphinx_project(tmp_path, conf, index=f"Title\n=====\n\n{code}"))
            assert 'class="oc ' in (html / "index.html").read_text()
        elif code.startswith("# conf.py"):
            conf = code
        else:
            (tmp_path / "test_snippet.py").write_text(code)
            runner = ["-m", "pytest", "-q"] if "import pytest" in code else []
            subprocess.run([sys.executable, *runner, "test_snippet.py"], cwd=tmp_path, check=True)


def test_the_reference_names_every_flag_option_and_directive():
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    flags = {action.option_strings[0] for command in commands for action in command._actions if action.option_strings}
    for page, names in (
        ("command-line", flags - {"-h"}),
        ("sphinx", [*(f"onnx_coverage_{option}" for option in OPTIONS), *(f"onnx-coverage-{kind}" for kind in KINDS)]),
    ):
        text = (ROOT / f"docs/{page}.md").read_text()
        assert [name for name in names if f"`{name}" not in text] == []


@pytest.mark.parametrize("script", sorted((ROOT / "gallery").glob("plot_*.py")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_gallery_script_runs_alone(script, tmp_path):
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, env=os.environ | {"MPLBACKEND": "agg"})


def test_gallery_examples_run_again_when_a_package_changes(tmp_path, monkeypatch):
    conf = {"__file__": str(ROOT / "conf/conf.py")}
    exec((ROOT / "conf/conf.py").read_text(), conf)
    app = type("App", (), {"srcdir": tmp_path})
    checksum = tmp_path / "gallery/plot_1.py.md5"

    def is_kept():
        checksum.touch()
        conf["forget_stale_examples"](app)
        return checksum.exists()

    checksum.parent.mkdir()
    assert [is_kept(), is_kept()] == [False, True]
    for package in ("onnx", "onnxruntime"):
        (tmp_path / "site" / package).mkdir(parents=True)
        (tmp_path / "site" / package / "__init__.py").touch()
        monkeypatch.syspath_prepend(tmp_path / "site")
        assert [is_kept(), is_kept()] == [False, True]
    monkeypatch.setattr("onnx_coverage.runner.measure.own_source", lambda: "edited")
    assert not is_kept()


def test_workflows_pass_actionlint(tmp_path):
    if not shutil.which("actionlint"):
        missing("actionlint")
    guides = [code for page in PAGES for _, code in snippets(page, "yaml")]
    assert guides
    for number, code in enumerate(guides):
        Path(tmp_path, f"{number}.yml").write_text(code)
    subprocess.run(["actionlint", *tmp_path.iterdir(), *(ROOT / ".github/workflows").iterdir()], check=True)
