"""onnx's reference evaluator, unmended: its faults are what this column measures."""

from ..description import Description

_SCRIPT = """\
from onnx.reference import ReferenceEvaluator

got = ReferenceEvaluator(model).run(None, inputs)
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    distribution="onnx",
    runs_apart=True,
    packages=("onnx", "PIL", "re2", "scipy"),
    script=_SCRIPT,
)
