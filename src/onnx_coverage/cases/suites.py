"""The built-in suites, and the protocol of their sources. Nothing here imports onnx."""

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from msgspec import Struct

from ..report.model import MATRIX, CaseReport, Suite

if TYPE_CHECKING:
    from .case import Case


class Group(Struct, frozen=True):
    """Cases that are built together."""

    suite: str
    name: str
    source: str  # the module that builds them
    path: str = ""  # set for one case that is read from disk, and so is not worth caching
    content: str = ""  # for a user's folder, the digest of its files
    key: str = ""  # a digest of all that the cases depend on; the runner fills it in


class Listing(Struct):
    """A group with the names of its cases, or None if only building them tells."""

    group: Group
    names: list[str] | None


class Entry(Struct, gc=False):
    """What is known of a built case before it runs."""

    case: CaseReport
    problem: str = ""


class Source(Protocol):
    """A module that supplies a suite. Only workers import it."""

    def list_groups(self, suite: str) -> Iterable[Listing]:
        """Say what there is, without building it. The slowest groups come first."""

    def build(self, group: Group, names: Collection[str] | None) -> Iterable["Case"]:
        """Build at least the named cases of a group, or all of them for None."""


class Registered(NamedTuple):
    suite: Suite
    source: str


SUITES = {
    registered.suite.name: registered
    for registered in (
        Registered(Suite("node", "official"), f"{__package__}.official"),
        Registered(Suite("simple", "official"), f"{__package__}.official"),
        Registered(Suite("real", "official"), f"{__package__}.real"),
        Registered(Suite("extra", "added"), f"{__package__}.extra"),
        Registered(MATRIX, f"{__package__}.matrix"),
        Registered(Suite("features", "derived", "Features"), f"{__package__}.features"),
        Registered(Suite("contrib", "derived", "com.microsoft", in_tables=True), f"{__package__}.contrib"),
    )
}


def load_source(module: str) -> Source:
    return cast("Source", import_module(module))
