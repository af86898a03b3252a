import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from helpers import cli, missing
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

import onnx_coverage


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium or not (Path(onnx_coverage.__file__).parent / "site/static/vendor").is_dir():
        missing("Chromium, or DataTables from npm,")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test on any console error or outside request."""
    faults, contexts = [], []

    def block(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(address, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), block)
        page.on("console", lambda m: m.type == "error" and "favicon" not in m.location["url"] and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address if isinstance(address, str) else address.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def site(sample_report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    sample_report.save(folder / "r.json")
    replace(sample_report, cases=sample_report.cases[1:], date="2026-01-01T00:00:00Z").save(folder / "earlier.json")
    done = cli("site", folder / "r.json", "-o", folder / "under/a/path", "--history", folder / "earlier.json")
    assert done.returncode == 0, done.stderr
    return folder / "under/a/path"


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    if not shutil.which("npm") or subprocess.run(["npm", "pack", "axe-core@4.14.1"], cwd=folder).returncode:
        missing("axe-core")
    with tarfile.open(folder / "axe-core-4.14.1.tgz") as archive:
        return archive.extractfile("package/axe.min.js").read().decode()
