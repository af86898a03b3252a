"""A model with one set of inputs, and what tracing it has settled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from onnx import ModelProto, TensorProto, numpy_helper

from ..cases.case import Case
from ..cases.reading import Reach, blaming, inline, locate
from ..graphs.walk import copy_of
from ..report.model import Tolerance
from ..values.types import Value
from .closeness import FLOAT_LEVEL, Gap
from .layout import Layout
from .step_oracle import StepOracle


class Origin(NamedTuple):
    """Where a value came from, if not from the inputs through the oracle alone."""

    level: float = FLOAT_LEVEL  # that of the coarsest type on its way
    is_random: bool = False  # from a random draw
    is_size_random: bool = False  # whether a draw may decide its size too
    overflow: str = ""  # a node on its way whose result did not fit a 16-bit float
    is_guessed: bool = False  # from a stand-in for a node that nothing could run
    is_type_guessed: bool = False
    foreign_to: frozenset[str] = frozenset()  # from a runtime's result that these other runtimes did not reproduce

    def joined(self, other: "Origin") -> "Origin":
        if self == other:
            return self
        return Origin(
            max(self.level, other.level),
            self.is_random or other.is_random,
            self.is_size_random or other.is_size_random,
            self.overflow or other.overflow,
            self.is_guessed or other.is_guessed,
            self.is_type_guessed or other.is_type_guessed,
            self.foreign_to | other.foreign_to,
        )


class Pin(NamedTuple):
    """Outputs of a node that every pass must take as they are: a random draw, or a runtime's result."""

    outputs: list[Value]
    origin: Origin
    glimpse: list[Value]  # a few elements of the inputs that they belong to


class Output(NamedTuple):
    value: Value
    origin: Origin
    least_size: float = 0.0  # where terms cancel, the size that its rounding goes by
    grid: float = 0.0  # where it is quantized, the distance between its possible values


@dataclass
class Sample:
    case: Case  # the model as the runtime gets it
    model: ModelProto  # the same with its functions inlined, so that a node inside one can be named
    inputs: dict[str, Value]
    oracle: StepOracle
    name: str = ""
    identity: str = ""  # tells the user's model from its forms with a fixed draw, for a runtime that keeps them loaded
    expected: dict[str, Value] = field(default_factory=dict)
    tolerance: Tolerance | None = None  # set where `expected` is a case's, which says how near a runtime must be
    pins: dict[str, Pin] = field(default_factory=dict)  # by the node's key
    draw: int = 0  # which of its random draws it takes
    outputs: dict[str, Output] = field(default_factory=dict)  # set by a trace, like `not_taken`
    not_taken: int = 0
    spreads: dict[str, list[dict[str, Gap]]] = field(default_factory=dict)  # what rounding does, by runtime and pass

    @cached_property
    def output_names(self) -> list[str]:
        return self.case.output_names

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.model.graph, self.inputs)

    @cached_property
    def is_one_node_case(self) -> bool:
        """Whether the node is all there is to a case, whose expected outputs and tolerance are then its own."""
        nodes = self.model.graph.node
        is_alone = len(nodes) == 1 and list(filter(None, nodes[0].output)) == list(self.expected)
        return is_alone and self.tolerance is not None

    def array(self, tensor: TensorProto) -> Value:
        if tensor.data_location == TensorProto.EXTERNAL:
            assert self.case.model_file is not None
            file, tensor = self.case.model_file, copy_of(tensor)
            inline(tensor, *locate(tensor, file.parent, Reach(file)))
        with blaming(f"the tensor {tensor.name!r} is damaged"):
            return numpy_helper.to_array(tensor)
