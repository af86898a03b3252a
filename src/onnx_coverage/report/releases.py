"""Folds the columns that are releases of one runtime."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .model import Column
from .summary import grouped


def release_of(column: Column) -> str:
    """The runtime's own version, which comes before onnx's."""
    return next(iter(column.versions.values()), "")


def without_version(spec: str) -> str:
    return re.sub(r",version=[^,]*", "", spec)


class Lineage(NamedTuple):
    """One runtime with one set of options, in the releases that were measured, the oldest first."""

    columns: tuple[Column, ...]

    @property
    def newest(self) -> Column:
        return self.columns[-1]

    @property
    def title(self) -> str:
        """Several releases have no one label, so they go by what they share."""
        if len(self.columns) == 1:
            return self.newest.title
        installed = (column.title for column in self.columns if column.spec == without_version(column.spec))
        return next(installed, without_version(self.newest.spec))


def lineages(runtimes: Iterable[Column]) -> list[Lineage]:
    """Columns of the same release, such as from two machines, stay apart."""
    found = []
    for columns in grouped(runtimes, lambda column: without_version(column.spec) or column.label).values():
        if len(set(map(release_of, columns))) == len(columns):
            found.append(Lineage(tuple(sorted(columns, key=_age))))
        else:
            found += [Lineage((column,)) for column in columns]
    return found


def _age(column: Column) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", release_of(column))]
