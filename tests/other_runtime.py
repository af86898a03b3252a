"""A Backend that owes nothing to onnxruntime, and knows an operator that the oracle does not."""

import numpy as np
from onnx.backend.base import Backend, BackendRep
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun


class Rep(BackendRep):
    def __init__(self, evaluator, names):
        self.evaluator, self.names = evaluator, names

    def run(self, inputs, **options):
        return self.evaluator.run(None, dict(zip(self.names, inputs, strict=True)))


class Numpy(Backend):
    """Its Inverse is off by the factor `by`. With `wrong`, its Add computes Min."""

    @classmethod
    def prepare(cls, model, device="CPU", by="1", wrong=""):
        class Inverse(OpRun):
            op_domain = "com.microsoft"

            def _run(self, x):
                return (np.linalg.inv(x) * np.float32(by),)

        for node in model.graph.node:
            if wrong and node.op_type == "Add":
                node.op_type = "Min"
        return Rep(ReferenceEvaluator(model, new_ops=[Inverse]), [value.name for value in model.graph.input])
