"""RNN, GRU and LSTM."""

import itertools
from collections.abc import Iterator

import numpy as np

from .family import Family, Feature, feature, integers, use
from .use import Constant, Use

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_USUAL = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
# Each with the alpha and beta that it is given.
_ACTIVATIONS = {
    "Relu": (None, None),
    "Tanh": (None, None),
    "Sigmoid": (None, None),
    "Softsign": (None, None),
    "Softplus": (None, None),
    "Affine": (0.5, 0.25),
    "LeakyRelu": (0.25, None),
    "ThresholdedRelu": (0.3, None),
    "ScaledTanh": (0.75, 0.5),
    "HardSigmoid": (0.4, 0.3),
    "Elu": (0.5, None),
}


class Recurrent(Family):
    ops = tuple(_GATES)

    def shaped(self, *aspects: str, steps: int = 3, batch: int = 2, hidden: int = 3) -> Use:
        """A use with some of the aspects that `features` lists."""
        ways, width = 2 if "direction=bidirectional" in aspects else 1, _GATES[self.op] * hidden
        steps = (
            2 if "clip" in aspects else steps
        )  # the cell then stays within the clip, since whether it is clipped is open
        is_batch_first = "layout=1" in aspects
        state = (batch, ways, hidden) if is_batch_first else (ways, batch, hidden)
        given = use(
            x=self.data(batch, steps, 2) if is_batch_first else self.data(steps, batch, 2),
            W=Constant(self.small(ways, width, 2)),
            R=Constant(self.small(ways, width, hidden)),
            B=Constant(self.small(ways, 2 * width)),
            hidden_size=hidden,
            outputs=len(self.schema.outputs),
        )
        changes = {
            "direction=reverse": use(direction="reverse"),
            "direction=bidirectional": use(direction="bidirectional"),
            "layout=1": use(layout=1),
            "clip": use(clip=1 if self.op == "LSTM" else 0.25),
            "linear_before_reset=1": use(linear_before_reset=1),
            "other activations": use(activations=["Relu", *_USUAL[self.op][1:]] * ways),
            "an initial state": use(initial_h=self.small(*state)),
            "peepholes": use(P=Constant(self.small(ways, 3 * hidden))),
            # What Y holds past a sequence's end is open, so it is left out.
            "sequence_lens": use(
                sequence_lens=integers(1, steps, dtype=np.int32), outputs=[False, True, True][: given["outputs"]]
            ),
        }
        if self.op != "RNN":  # Relu as a gate would let the state grow past any clip
            changes["other activations"] = use(
                activations=["Sigmoid", "Softsign", "Softsign"][: len(_USUAL[self.op])] * ways
            )
        if self.op == "LSTM":
            changes["an initial state"]["initial_c"] = self.small(*state) / np.float32(32 if "clip" in aspects else 1)
        for aspect in aspects:
            given |= changes[aspect]
        return given

    def everyday(self) -> Use:
        return self.shaped(batch=1)

    def other_uses(self) -> Iterator[Use]:
        yield use(sequence_lens=integers(3, dtype=np.int32))

    def features(self) -> Iterator[Feature]:
        aspects = [
            *("direction=reverse", "direction=bidirectional", "layout=1", "clip", "other activations"),
            *("sequence_lens", "an initial state", "linear_before_reset=1", "peepholes"),
        ]
        for count in (1, 2):
            for names in itertools.combinations(aspects, count):
                if sum(name.startswith("direction") for name in names) < 2:
                    yield Feature(" with ".join(names), self.shaped(*names))
        yield from self.activations()
        yield feature("no bias", B=None)
        yield feature("no bias, with linear_before_reset=1", B=None, linear_before_reset=1)
        yield feature("only Y", outputs=1)
        yield feature("only Y_h", outputs=[False, True])
        if self.op == "LSTM":
            yield feature("only Y_c", outputs=[False, False, True])
            yield feature("only initial_c", initial_c=self.small(1, 1, 3))
        yield feature("a constant initial state", initial_h=Constant(self.small(1, 1, 3)))
        yield feature("sequence_lens that are all full", sequence_lens=integers(3, 3, dtype=np.int32), **self.shaped())
        yield Feature("a batch of 5", self.shaped(batch=5))
        yield Feature("one step", self.shaped(steps=1))
        yield Feature("hidden_size=1", self.shaped(hidden=1))
        yield Feature("hidden_size=19", self.shaped(hidden=19))
        yield feature("large numbers", x=self.data(3, 1, 2) * np.float32(256))

    def activations(self) -> Iterator[Feature]:
        """The one with parameters comes first, where both readings of their order agree."""
        usual = _USUAL[self.op]
        for name, (alpha, beta) in _ACTIVATIONS.items():
            if name != usual[0]:
                parameters = use(activation_alpha=alpha and [alpha], activation_beta=beta and [beta])
                yield feature(f"activations that start with {name}", activations=[name, *usual[1:]], **parameters)
        for name in ("HardSigmoid", "LeakyRelu", "Elu"):
            yield feature(f"activations that start with {name}, with its defaults", activations=[name, *usual[1:]])
        if self.op == "LSTM":
            yield feature("activations that end with Relu", activations=[*usual[:2], "Relu"])
        if self.op != "RNN":
            parameters = use(activation_alpha=[0.4, 0.25, 0.5][: len(usual)], activation_beta=[0.3])
            names = ["HardSigmoid", "LeakyRelu", "Elu"][: len(usual)]
            yield feature("activations that each have an alpha", activations=names, **parameters)
        backward = use(activations=[*usual, *usual[:-1], "Relu"])
        yield Feature("activations that differ by direction", self.shaped("direction=bidirectional") | backward)
