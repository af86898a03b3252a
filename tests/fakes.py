"""Backends that misbehave on command. `Moody` does what the model's graph is named."""

import os
import subprocess
import sys
import time
import weakref
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.backend.base import Backend, BackendRep
from onnx.backend.test.runner import BackendIsNotSupposedToImplementIt


class Rep(BackendRep):
    def __init__(self, function):
        self.function = function

    def run(self, inputs, **options):
        return self.function(*inputs)


def _flood(x):
    for descriptor in (1, 2):
        os.write(descriptor, b"x" * 5_000_000)
    Path("litter.txt").write_text("litter")
    return [-x]


def _hang(x):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    if path := os.environ.get("HANGING"):
        Path(path).write_text(f"{os.getpid()} {child.pid}")
    sum(range(10**15))  # holds the interpreter's lock, as native code may


def _eat(x):
    hoard = []
    while len(hoard) < 60:
        hoard.append(np.ones(50_000_000, np.uint8))
        time.sleep(0.01)
    return [-x]


def _hold(x):
    hoard = np.ones(300_000_000, np.uint8)
    time.sleep(1.5)
    return [-x * hoard[0]]


def _scribble(x):
    x *= -1
    return [x]


def borrow(x):
    """Like an output in the input's memory, which is garbage once the input is freed."""
    y = -x
    weakref.finalize(x, y.fill, 0)
    return [y]


def _raise(error):
    raise error


_poisoned = []

MOODS = {
    "right": lambda x: [-x],
    "nan": lambda x: [x * np.nan],
    "wider": lambda x: [-x.astype(np.float64)],
    "axis": lambda x: [-x[None]],
    "nothing": lambda x: None,
    "empty": lambda x: [],
    "python_list": lambda x: [(-x).tolist()],
    "decline": lambda x: _raise(BackendIsNotSupposedToImplementIt("no Neg")),
    "not_implemented": lambda x: _raise(NotImplementedError()),
    "raise": lambda x: _raise(ValueError(f"bad file {Path.cwd()}/a.bin at {object()}")),
    "exit": lambda x: sys.exit(0),
    "no_memory": lambda x: _raise(RuntimeError("std::bad_alloc")),
    "full_disk": lambda x: Path("/dev/full").write_text("x"),
    "lazy": lambda x: __import__("no_such_engine"),
    "flood": _flood,
    "abort": lambda x: os.abort(),
    "hang": _hang,
    "eat": _eat,
    "scribble": _scribble,
    "borrow": borrow,
    "poison": lambda x: _poisoned.append(1) or [-x],
    "poisoned": lambda x: os.abort() if _poisoned else [-x],
    "fragile": lambda x: os.abort() if _poisoned else _poisoned.append(1) or [-x],
    "large": _hold,
    "telemetry": lambda x: [-x] if os.environ["ORT_DISABLE_TELEMETRY"] == "1" else None,
}


class Moody(Backend):
    @classmethod
    def is_compatible(cls, model, device="CPU", **options):
        return model.graph.name != "incompatible"

    @classmethod
    def prepare(cls, model, device="CPU", **options):
        return Rep(MOODS.get(model.graph.name, MOODS["right"]))


class Meddling(Moody):
    """Changes its process as it starts."""

    @classmethod
    def supports_device(cls, device):
        np.seterr(all="raise")
        os.chdir(os.environ["HOME"])
        return True


class Lazy(Backend):
    @classmethod
    def prepare(cls, model, device="CPU"):
        return Rep(MOODS["lazy"])


class Dated(Backend):
    """Knows Neg, up to opset 17 and IR version 9."""

    @classmethod
    def prepare(cls, model, device="CPU"):
        if model.opset_import[0].version > 17 or model.ir_version > 9:
            raise RuntimeError("too modern")
        return Rep(MOODS["right"])


class Drifting(Backend):
    """Adds `by` to the first `count` elements of the first output; to a one-node model's only with `alone`."""

    @classmethod
    def prepare(cls, model, device="CPU", by="0", count="1", alone=""):
        right = Planted.prepare(model)

        def run(*inputs):
            outputs = right.run(inputs)
            if alone or len(model.graph.node) > 1:
                outputs[0].flat[: int(count)] += np.array(float(by)).astype(outputs[0].dtype)
            return outputs

        return Rep(run)


class Rewriting(Backend):
    """onnxruntime, on a model in which each `op` is a `into`, with only its first `inputs` inputs."""

    @classmethod
    def prepare(cls, model, device="CPU", op="", into="", inputs="99"):
        for node in [node for node in model.graph.node if node.op_type == op]:
            node.op_type = into
            del node.input[int(inputs) :]
        return Planted.prepare(model)


class Scaling(Backend):
    """onnxruntime, with its outputs times `by` in any model that has all of the operators in `ops`, joined by +."""

    @classmethod
    def prepare(cls, model, device="CPU", by="1", ops=""):
        right, used = Planted.prepare(model), {name for node in model.graph.node for name in node.input}
        linked = {node.op_type for node in model.graph.node if used & set(node.output)}
        present = {node.op_type for node in model.graph.node}
        factor = float(by) if linked and present >= set(filter(None, ops.split("+"))) else 1
        return Rep(lambda *inputs: [y * np.array(factor).astype(y.dtype) for y in right.run(inputs)])


class Forgetful(Backend):
    """Gives its first outputs again, whatever the inputs."""

    @classmethod
    def prepare(cls, model, device="CPU"):
        right, seen = Planted.prepare(model), []
        return Rep(lambda *inputs: seen.append(right.run(inputs)) or seen[0])


class Planted(Backend):
    """onnxruntime, with an error of 0.05% in the node that the option `node` names."""

    @classmethod
    def prepare(cls, model, device="CPU", node=None):
        for graph in (model.graph, *(a.g for found in model.graph.node for a in found.attribute)):
            for index in [index for index, found in enumerate(graph.node) if found.name == node]:
                output, graph.node[index].output[0] = graph.node[index].output[0], "planted_input"
                graph.initializer.append(onnx.numpy_helper.from_array(np.array(1.0005, np.float32), "planted"))
                graph.node.insert(index + 1, onnx.helper.make_node("Mul", ["planted_input", "planted"], [output]))
        session = onnxruntime.InferenceSession(model.SerializeToString())
        names = [value.name for value in session.get_inputs()]
        return Rep(lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True))))
