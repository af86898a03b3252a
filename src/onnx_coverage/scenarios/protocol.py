"""The scenarios, as the main process plans them. Their methods that run in workers import what they need there."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from ..engines import ONNX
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
    def spec(self) -> RuntimeSpec:
        """The runtime or the engine."""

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
    spec: RuntimeSpec
    kind: ShapeKind

    @property
    def label(self) -> str:
        return self.kind if self.spec.label == ONNX else f"{self.spec.label}:{self.kind}"

    @property
    def compares_values(self) -> bool:
        return False

    def digest(self, fingerprints: Fingerprints) -> str | None:
        if self.spec.name == ONNX:
            return self.kind  # onnx is part of what every verdict depends on
        engine = fingerprints.runtime(self.spec)
        return engine and f"{engine} {self.kind}"

    def start(self) -> Column:
        import onnx

        from ..engines.loading import open_engine

        versions, title = open_engine(self.spec).versions | {"onnx": onnx.__version__}, SHAPE_TITLES[self.kind]
        if self.spec.label == ONNX:
            return Column(self.label, title, self.kind, versions=versions)
        return Column(self.label, f"{self.spec.label}: {title}", self.kind, self.spec.name, versions)

    def grade(self, case: "Case", tolerance: Tolerance) -> Result:
        from ..engines.loading import open_engine
        from .shapes import grade

        return grade(case, open_engine(self.spec).infer, dynamic=self.kind == "dynamic_shapes")
