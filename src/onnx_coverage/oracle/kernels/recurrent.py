"""RNN, GRU and LSTM, with their activations, clip and sequence lengths."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...values.types import Array
from .activations import sigmoid
from .node import Kernel, Node, double

Activation = Callable[[Array], Array]

_USUAL = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
# Each with the defaults of the parameters that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Array], dict[str, float]]] = {
    "relu": (lambda x: np.maximum(x, 0), {}),
    "tanh": (np.tanh, {}),
    "sigmoid": (sigmoid, {}),
    "affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": 1, "beta": 0}),
    "leakyrelu": (lambda x, alpha: np.where(x >= 0, x, alpha * x), {"alpha": 0.01}),
    "thresholdedrelu": (lambda x, alpha: np.where(x >= alpha, x, 0), {"alpha": 1}),
    "scaledtanh": (lambda x, alpha, beta: alpha * np.tanh(beta * x), {"alpha": 1, "beta": 1}),
    "hardsigmoid": (lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1), {"alpha": 0.2, "beta": 0.5}),
    "elu": (lambda x, alpha: np.where(x >= 0, x, alpha * np.expm1(x)), {"alpha": 1}),
    "softsign": (lambda x: x / (1 + np.abs(x)), {}),
    "softplus": (lambda x: np.logaddexp(0, x), {}),
}


class _Direction(NamedTuple):
    """The parameters of one direction, but for those that apply to the input."""

    r: Array
    bias: Array
    peepholes: Array
    activations: list[Activation]
    factor: Activation


def recurrent(
    node: Node, x: Array, w: Array, r: Array, *optional: Array | None, factor: Activation = np.asarray
) -> tuple[Array, ...]:
    """`factor` is applied to the input and to the state before they meet their weights."""
    bias, lengths, initial_h, initial_c, peepholes = (*optional, *[None] * 5)[:5]
    batch_first, (directions, width, hidden) = node.get("layout"), r.shape
    sequence = double(x).swapaxes(0, 1) if batch_first else double(x)
    steps, batch = sequence.shape[:2]

    def state(given: Array | None) -> Array:
        if given is None:
            return np.zeros((directions, batch, hidden))
        return double(given).swapaxes(0, 1) if batch_first else double(given)

    h, c = state(initial_h), state(initial_c)
    bias = np.zeros((directions, 2 * width)) if bias is None else double(bias)
    peepholes = np.zeros((directions, 3 * hidden)) if peepholes is None else double(peepholes)
    activations, each = _activations(node, directions), len(_USUAL[node.op])
    y = np.zeros((steps, directions, batch, hidden))
    for way in range(directions):
        own = _Direction(double(r[way]), bias[way, width:], peepholes[way], activations[way * each :][:each], factor)
        projected = factor(sequence) @ double(w[way]).T + bias[way, :width]
        is_reversed = way == 1 or node["direction"] == "reverse"
        for step in reversed(range(steps)) if is_reversed else range(steps):
            new_h, new_c = _step(node, own, projected[step], h[way], c[way])
            running = slice(None) if lengths is None else lengths > step
            y[step, way, running] = h[way, running] = new_h[running]
            c[way, running] = new_c[running]
    if batch_first:
        y, h, c = y.transpose(2, 0, 1, 3), h.swapaxes(0, 1), c.swapaxes(0, 1)
    return tuple(value.astype(x.dtype) for value in (y, h, c)[: len(node.outputs)])


def _activations(node: Node, directions: int) -> list[Activation]:
    """Each takes the next alpha and beta that it needs."""
    unused = {name: iter(node.get(f"activation_{name}", ())) for name in ("alpha", "beta")}
    functions: list[Activation] = []
    for name in node.get("activations") or _USUAL[node.op] * directions:
        function, defaults = _ACTIVATIONS[name.lower()]
        functions.append(partial(function, **{key: next(unused[key], value) for key, value in defaults.items()}))
    return functions


def _step(node: Node, own: _Direction, x: Array, h: Array, c: Array) -> tuple[Array, Array]:
    limit = node.get("clip", np.inf)

    def activate(index: int, value: Array) -> Array:
        return own.activations[index](np.clip(value, -limit, limit))

    from_state = own.factor(h) @ own.r.T + own.bias
    if node.op == "RNN":
        return activate(0, x + from_state), c
    hidden = h.shape[-1]
    if node.op == "GRU":
        update, reset = np.split(activate(0, (x + from_state)[:, :-hidden]), 2, axis=1)
        if node.get("linear_before_reset"):
            recalled = reset * from_state[:, -hidden:]
        else:
            recalled = (reset * h) @ own.r[-hidden:].T + own.bias[-hidden:]
        return (1 - update) * activate(1, x[:, -hidden:] + recalled) + update * h, c
    entry, exit_, forget, candidate = np.split(x + from_state, 4, axis=1)
    peep_entry, peep_exit, peep_forget = np.split(own.peepholes, 3)
    entry = activate(0, entry + peep_entry * c)
    forget = 1 - entry if node.get("input_forget") else activate(0, forget + peep_forget * c)
    c = forget * c + entry * activate(1, candidate)
    # The specification says neither how the gates are coupled nor, clearly, whether the cell is clipped.
    if node.get("input_forget") or np.any(np.abs(c) > limit):
        node.distrust()
    return activate(0, exit_ + peep_exit * c) * activate(2, c), c


KERNELS: dict[str, Kernel] = dict.fromkeys(_USUAL, recurrent)
