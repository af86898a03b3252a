"""onnx's reference evaluator, mended where it mishandles sequences, maps and functions' attributes."""

from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import onnx.reference
from onnx.reference.op_run import OpRun

from ..values.types import ELEMENT_NAMES, Value, dtype_of, leaf_type

# Operators whose result depends on the types themselves, so that it cannot be computed in wider ones.
TYPE_DRIVEN = (
    "BitCast",
    "Cast",
    "CastLike",
    "DequantizeLinear",
    "DequantizePacked",
    "Pack",
    "QuantizeLinear",
    "Unpack",
)


class DictVectorizer(OpRun):
    """onnx's version fills gaps with the integer 0, which widens the result whatever the map's type."""

    op_domain = "ai.onnx.ml"

    def _run(self, x: Any, int64_vocabulary: Any = None, string_vocabulary: Any = None) -> Any:  # type: ignore[override]
        rows = x if isinstance(x, list | np.ndarray) else [x]
        known = [np.asarray(value) for row in rows for value in row.values()]
        dtype = np.result_type(*known) if known else np.dtype(np.float32)
        gap = "" if dtype.kind in "OU" else 0
        vocabulary = int64_vocabulary or string_vocabulary
        table = [[np.asarray(row.get(key, gap)).item() for key in vocabulary] for row in rows]
        return (np.array(table if rows is x else table[0], object if gap == "" else dtype),)


class ReferenceEvaluator(onnx.reference.ReferenceEvaluator):
    """onnx's evaluator. It also takes tuples as sequences, and maps of Python numbers."""

    def __init__(self, proto: Any, *args: Any, new_ops: Any = None, **options: Any) -> None:
        super().__init__(proto, *args, new_ops=[*(new_ops or ()), DictVectorizer], **options)  # type: ignore[misc]
        for kernel in self.rt_nodes_:
            # Kernels such as LeakyRelu's override `run` without a way to receive a function's attributes.
            if kernel.has_linked_attribute and "linked_attributes" not in signature(kernel.run).parameters:
                kernel.run = partial(OpRun.run, kernel)

    def run(self, output_names: Any, feed_inputs: dict[str, Value], *args: Any, **options: Any) -> Any:
        """Run the model; `output_names=None` gives every output."""
        feeds = dict(feed_inputs)
        for name, type_ in zip(self.input_names, self.input_types or (), strict=False):
            value = feeds.get(name)
            if isinstance(value, tuple):
                feeds[name] = list(value)
            elif isinstance(value, dict):
                # A Python number has no width of its own, so it takes the declared one.
                dtype = dtype_of(ELEMENT_NAMES[leaf_type(type_).tensor_type.elem_type])
                feeds[name] = {
                    key: np.array(item, dtype) if type(item) in (int, float) else item for key, item in value.items()
                }
        return super().run(output_names, feeds, *args, **options)
