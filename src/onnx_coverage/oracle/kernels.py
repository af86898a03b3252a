"""Kernels that replace onnx's where those are wrong."""

from functools import partial
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_conv_transpose, op_loop, op_max_pool

from ..values.types import Value
from .attributes import stated, window


class ConvTranspose(op_conv_transpose.ConvTranspose):
    """onnx's version gives every group the first one's bias, and slices the weights by output channel."""

    def _run(self, x: Value, w: Value, b: Value = None, *, group: int = 1, **given: Any) -> Any:  # type: ignore[override]
        given |= window(self.onnx_node, stated(given), x.shape[2:], {"W": w}) | {"auto_pad": "NOTSET"}
        if given.get("output_shape") is not None:
            given["output_shape"] = given["output_shape"][2 - x.ndim :]
        biases = [None] * group if b is None else np.split(b, group)
        run: Any = partial(super()._run, group=1, **given)
        parts = zip(np.split(x, group, axis=1), np.split(w, group), biases, strict=True)
        return (np.concatenate([run(*part)[0] for part in parts], axis=1),)


class MaxPool(op_max_pool.MaxPool):
    """onnx's version misplaces padding on its path for unit strides, and where it is automatic."""

    def _run(self, x: Value, **given: Any) -> Any:  # type: ignore[override]
        implied = window(self.onnx_node, stated(given), x.shape[2:], {})
        if given["auto_pad"] != "NOTSET":  # the specification then gives the same size in either mode
            given |= {"auto_pad": "NOTSET", "ceil_mode": 0}
        return self._max_pool(x, **given | {name: implied[name] for name in ("pads", "strides", "dilations")})


class Loop(op_loop.Loop):
    """onnx's version takes an omitted condition for false, and joins scan outputs without a new axis."""

    def _run(self, limit: Value = None, condition: Value = None, *carried: Value, **options: Any) -> Any:  # type: ignore[override]
        run_body = self._run_body  # type: ignore[has-type]

        def turn(*args: Any, **keywords: Any) -> Any:
            outputs = run_body(*args, **keywords)
            scanned = (np.asarray(value)[None, None] for value in outputs[1 + self.N :])
            return [np.array(True) if condition is None else outputs[0], *outputs[1 : 1 + self.N], *scanned]

        self._run_body = turn
        try:
            results = super()._run(limit, np.array(True) if condition is None else condition, *carried, **options)
        finally:
            self._run_body = run_body
        return (*results[: self.N], *(value[:, 0] for value in results[self.N :]))


class SequenceInsert(OpRun):
    """onnx's version takes the position after the last for the first."""

    def _run(self, sequence: Value, tensor: Value, position: Value = None) -> Any:  # type: ignore[override]
        index = len(sequence) if position is None else position.item()
        return ([*sequence[:index], tensor, *sequence[index:]],)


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


MENDED = {kernel.__name__: kernel for kernel in (ConvTranspose, DictVectorizer, Loop, MaxPool, SequenceInsert)}
