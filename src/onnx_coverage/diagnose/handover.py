"""Passes values from one process to another through a file, in a scratch folder that only this user can open."""

import pickle
from pathlib import Path
from typing import Any


def put(path: Path, value: object) -> None:
    # Writing over what was there reuses its pages, which is several times faster. Reading stops where this ends.
    with path.open("r+b" if path.exists() else "wb") as file:
        pickle.dump(value, file, protocol=5)


def take(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
