"""What `extract` asks of workers."""

from pathlib import Path

from .. import files
from ..cases.folders import case_files
from ..cases.suites import Group
from ..runner.store import store_at
from ..scripts.case import to_python


def write_case(cache: str, group: Group, name: str, folder: Path) -> None:
    files.publish(folder, case_files(store_at(cache).case(group, name)))


def script(cache: str, group: Group, name: str) -> str:
    return to_python(store_at(cache).case(group, name))
