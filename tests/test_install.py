"""The package as a new user gets it: built, and installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import DATA, ROOT, missing, sphinx_project

pytestmark = pytest.mark.slow


@pytest.fixture
def clone(tmp_path):
    """The tracked files as they are now, in a repository of their own."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), tracked):
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "clone" / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
        subprocess.run(["git", *words], cwd=tmp_path / "clone", check=True)
    return tmp_path / "clone"


def build(clone, kind, **options):
    words = [sys.executable, "-m", "build", f"--{kind}", clone]
    said = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True, **options)
    return next((clone / "dist").iterdir()), said


@pytest.mark.parametrize("python", ["python3.11", "python3.13"])
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_install(clone, tmp_path, kind, python):
    if not shutil.which(python) or subprocess.run([python, "-V"]).returncode:
        missing(python)
    source = f"git+{clone.as_uri()}" if kind == "git" else build(clone, kind)[0]
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    sphinx_project(tmp_path / "docs", 'onnx_coverage_suites = ["extra"]')
    for program, *words in (
        ["pip", "install", "-q", "--no-compile", source],
        ["onnx-coverage", "run", "--suite", "extra", "--fail-under", "50", "-o", "r.json"],
        ["onnx-coverage", "site", "r.json", "-o", "site"],
        ["onnx-coverage", "check", DATA / "cases/softmax_opset11_flattens/model.onnx"],
        ["sphinx-build", "-W", "-q", "docs", "html"],
    ):
        subprocess.run([tmp_path / "venv/bin" / program, *words], cwd=tmp_path, check=True)
    for site in ("site", "html"):
        assert (tmp_path / site / "_static/onnx-coverage/dataTables.min.js").is_file()
        assert "cdn.datatables.net" not in (tmp_path / site / "index.html").read_text()


def test_without_npm_the_package_builds_and_says_so(clone, tmp_path):
    wheel, said = build(clone, "wheel", env=os.environ | {"PATH": str(tmp_path)})
    assert "pages will load it from its CDN" in said
    names = zipfile.ZipFile(wheel).namelist()
    assert "onnx_coverage/py.typed" in names
    assert not [name for name in names if "vendor" in name]
