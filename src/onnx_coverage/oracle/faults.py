"""Where onnx's reference evaluator runs but cannot be trusted. The tests hold this against the matrix."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from ..values.types import Value

_IGNORES_DIRECTION = onnx.__version__.startswith("1.22.")


def _takes(kinds: str) -> Callable[[Sequence[Value], Mapping[str, Any]], bool]:
    return lambda inputs, attributes: np.asarray(inputs[0]).dtype.kind in kinds


def _recurrent(inputs: Sequence[Value], attributes: Mapping[str, Any]) -> bool:
    """It ignores the lengths of the sequences, and several attributes."""
    steps, lengths = inputs[0].shape[attributes.get("layout", 0)], inputs[4] if len(inputs) > 4 else None
    activations = list(attributes.get("activations", ()))
    usual = {1: ["Tanh"], 3: ["Sigmoid", "Tanh"], 4: ["Sigmoid", "Tanh", "Tanh"]}[
        inputs[2].shape[1] // inputs[2].shape[2]
    ]
    return bool(
        (lengths is not None and np.any(lengths != steps))
        or activations not in ([], usual, usual * 2)
        or "clip" in attributes
        or attributes.get("input_forget")
        or (_IGNORES_DIRECTION and attributes.get("direction") == "reverse")
    )


def _resize(inputs: Sequence[Value], attributes: Mapping[str, Any]) -> bool:
    """Which neighbour is nearest is open at opset 10 when shrinking, and at a tie if the scale is rounded."""
    x, given = inputs[0], next(value for value in inputs[:0:-1] if value is not None and value.size)
    if attributes["mode"] != "nearest" or x.dtype.kind == "c":
        return bool(x.dtype.kind == "c")
    scales = given if given.dtype.kind == "f" else given / np.take(x.shape, attributes.get("axes", range(x.ndim)))
    return bool(np.any(scales * 1024 % 1) or (len(inputs) == 2 and np.any(scales < 1)))


# Each takes the node's inputs and attributes.
FAULTS: dict[str, Callable[[Sequence[Value], Mapping[str, Any]], object]] = {
    **dict.fromkeys(("GRU", "LSTM", "RNN"), _recurrent),
    # These round their coefficients to the input's type.
    **dict.fromkeys(("LinearClassifier", "LinearRegressor", "SVMClassifier", "SVMRegressor", "Scaler"), _takes("i")),
    **dict.fromkeys(("CenterCropPad", "Trilu"), _takes("OU")),
    # It counts what hangs over the end as padding; the official cases do not.
    "AveragePool": lambda inputs, attributes: attributes.get("ceil_mode") and attributes.get("count_include_pad"),
    # How many digits a float gets is open.
    "Cast": lambda inputs, attributes: attributes["to"] == onnx.TensorProto.STRING and inputs[0].dtype.kind in "fV",
    "CastLike": lambda inputs, attributes: inputs[1].dtype.kind in "OU" and inputs[0].dtype.kind in "fV",
    "Normalizer": lambda inputs, attributes: attributes["norm"] == "MAX" or inputs[0].dtype.kind == "i",
    "Optional": lambda inputs, attributes: True,
    "Resize": _resize,
    # A backward slice that starts before the first element should take that one.
    "Slice": lambda inputs, attributes: (
        len(inputs) > 4 and inputs[4] is not None and np.any((inputs[4] < 0) & (inputs[1] < -min(inputs[0].shape)))
    ),
    "TopK": lambda inputs, attributes: not attributes.get("sorted", 1),  # any order is right
}
