"""The scenarios, as the main process plans them. Their methods that run in workers import what they need there."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from ..fingerprint import Fingerprints
from ..report.model import SHAPE_TITLES, Column, Result, ShapeKind, Tolerance
from ..runtimes.spec import RuntimeSpec, open_runtime

if TYPE_CHECKING:
    from ..cases.case import Case


class Scenario(Protocol):
    """Fills one column. It is hashable and is pickled."""

    @property
    def label(self) -> str: ...

    @property
    def compares_values(self) -> bool:
        """Whether it runs the case, so that tolerances and skips apply to it."""

    def digest(self, fingerprints: Fingerprints) -> str | None:
        """Identifies it to the cache. None if it cannot be identified."""

    def start(self) -> Column:
        """In a worker: load what it needs, and describe its column."""

    def grade(self, case: "Case", tolerance: Tolerance) -> Result:
        """In a worker: the verdict on a case."""


class Execution(Struct, frozen=True):
    spec: RuntimeSpec

    @property
    def label(self) -> str:
        return self.spec.label

    @property
    def compares_values(self) -> bool:
        return True

    def digest(self, fingerprints: Fingerprints) -> str | None:
        return fingerprints.runtime(self.spec)

    def start(self) -> Column:
        import onnx

        runtime = open_runtime(self.spec)
        versions = runtime.versions() | {"onnx": onnx.__version__}
        return Column(self.label, f"{self.label} {runtime.device}".strip(), "runtime", str(self.spec), versions)

    def grade(self, case: "Case", tolerance: Tolerance) -> Result:
        from .execution import execute

        return execute(open_runtime(self.spec), case, tolerance)


class ShapeInference(Struct, frozen=True):
    kind: ShapeKind

    @property
    def label(self) -> str:
        return self.kind

    @property
    def compares_values(self) -> bool:
        return False

    def digest(self, fingerprints: Fingerprints) -> str | None:
        return self.kind  # onnx is part of what every verdict depends on

    def start(self) -> Column:
        import onnx

        return Column(self.label, SHAPE_TITLES[self.kind], self.kind, versions={"onnx": onnx.__version__})

    def grade(self, case: "Case", tolerance: Tolerance) -> Result:
        from .shapes import grade

        return grade(case, dynamic=self.kind == "dynamic_shapes")
