"""Loop and Scan. onnx's misread an omitted condition, and lack zero turns, axes and directions."""

from typing import Any

import numpy as np
from onnx import TypeProto
from onnx.reference.op_run import OpRun

from ..values.types import ELEMENT_NAMES, Array, Value, dtype_of


class _WithBody(OpRun):
    body: Any
    _run_body: Any

    def need_context(self) -> bool:
        return True

    def _turn(self, inputs: list[Value], given: dict[str, Any]) -> list[Value]:
        """Run the body once. `given` holds the keywords that the evaluator passed to `_run`."""
        values = given["context"] | dict(zip(self.body.input_names, inputs, strict=True))
        return list(self._run_body(values, **{key: given[key] for key in ("attributes", "bindings") if key in given}))

    def _stacked(self, turns: list[list[Array]], first: int) -> list[Array]:
        """The scan outputs, which are the body's from `first` on."""
        if turns:
            return [np.stack(values) for values in zip(*turns, strict=True)]
        return [_no_turns(type_) for type_ in self.body.output_types[first:]]


def _no_turns(declared: TypeProto) -> Array:
    tensor = declared.tensor_type
    return np.zeros([0, *(dim.dim_value for dim in tensor.shape.dim)], dtype_of(ELEMENT_NAMES[tensor.elem_type]))


class Loop(_WithBody):
    def _run(self, limit: Value = None, condition: Value = None, *initial: Value, **given: Any) -> Any:  # type: ignore[override]
        state, turns = list(initial), list[list[Array]]()
        goes_on = np.array(True) if condition is None else condition
        while (condition is None or goes_on) and (limit is None or len(turns) < limit):
            goes_on, *outputs = self._turn([np.array(len(turns), np.int64), goes_on, *state], given)
            state = outputs[: len(state)]
            turns.append(outputs[len(state) :])
        return (*state, *self._stacked(turns, 1 + len(state)))


class Scan(_WithBody):
    """From opset 9."""

    def _run(self, *inputs: Value, **given: Any) -> Any:  # type: ignore[override]
        def listed(name: str, count: int) -> list[int]:
            return list(given.get(name) or [0] * count)

        count = given["num_scan_inputs"]
        state, scanned = list(inputs[:-count]), []
        axes, directions = listed("scan_input_axes", count), listed("scan_input_directions", count)
        for value, axis, backward in zip(inputs[-count:], axes, directions, strict=True):
            scanned.append(np.moveaxis(value, axis, 0)[:: -1 if backward else 1])
        turns = []
        for slices in zip(*scanned, strict=True):
            outputs = self._turn([*state, *map(np.asarray, slices)], given)
            state = outputs[: len(state)]
            turns.append(outputs[len(state) :])
        stacked = self._stacked(turns, len(state))
        axes, directions = listed("scan_output_axes", len(stacked)), listed("scan_output_directions", len(stacked))
        for value, axis, backward in zip(stacked, axes, directions, strict=True):
            state.append(np.moveaxis(value[:: -1 if backward else 1], 0, axis))
        return tuple(state)
