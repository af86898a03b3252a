"""
A sequence through SequenceMap
==============================

A sequence holds tensors of one type, whose shapes may differ. SequenceMap runs a graph on each.
"""

import matplotlib.pyplot as plt
import numpy as np
import onnx

from onnx_coverage import ReferenceEvaluator, pretty_onnx

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (seq(float[]) xs) => (seq(float[]) ys) {
        ys = SequenceMap(xs) <body = square (float[] x) => (float[] y) { y = Mul(x, x) }>
    }
""")
print(pretty_onnx(model))

# %%
# Give it as a list or as a tuple. It comes back as a list.

evaluator = ReferenceEvaluator(model)
xs = [np.array([1, 2], np.float32), np.array([-1, 0, 2, 3], np.float32)]
for sequence in (xs, tuple(xs)):
    (ys,) = evaluator.run(None, {"xs": sequence})
    print(type(sequence).__name__, "->", ys)
    assert [y.tolist() for y in ys] == [[1, 4], [1, 0, 4, 9]]

# %%

_, panels = plt.subplots(1, 2, figsize=(5, 3.5), sharey=True, width_ratios=[len(x) for x in xs])
for index, axes in enumerate(panels):
    axes.grouped_bar({"x": xs[index], "x * x": ys[index]})
    axes.set_title(f"xs[{index}]")
panels[0].legend()
plt.show()
