"""Build hook: fetch DataTables with npm, so that the wheel makes sites that work offline."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = "2.3.5"
FILES = {
    "datatables.net": ["js/dataTables.min.js", "License.txt"],
    "datatables.net-dt": ["css/dataTables.dataTables.min.css"],
}


def fetch(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        packages = [f"{package}@{VERSION}" for package in FILES]
        npm = [shutil.which("npm") or "npm", "pack", "--ignore-scripts", "--fetch-retries=1", *packages]
        subprocess.run(npm, cwd=scratch, check=True, capture_output=True, timeout=180)
        unpacked = Path(scratch, "unpacked")
        unpacked.mkdir()
        for package, members in FILES.items():
            with tarfile.open(Path(scratch, f"{package}-{VERSION}.tgz")) as archive:
                for member in members:
                    content = archive.extractfile(f"package/{member}")
                    assert content is not None
                    (unpacked / Path(member).name).write_bytes(content.read())
        shutil.copytree(unpacked, target)


class DataTablesHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = Path(self.root, "src/onnx_coverage/site/static/vendor", f"datatables-{VERSION}")
        if target.is_dir():
            return
        try:
            fetch(target)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(
                f"onnx-coverage: npm could not fetch DataTables ({error}); pages will load it from its CDN."
            )
