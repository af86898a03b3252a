"""
A tensor in, a tensor out
=========================

The smallest model: one Abs node, run on the reference evaluator.
"""

import matplotlib.pyplot as plt
import numpy as np
import onnx

from onnx_coverage import ReferenceEvaluator, pretty_onnx

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (float[4] x) => (float[4] y) { y = Abs(x) }
""")
print(pretty_onnx(model))

# %%
# Inputs go in by name, and ``None`` asks for every output.

evaluator = ReferenceEvaluator(model)
x = np.array([-2, -0.5, 1, 3], np.float32)
(y,) = evaluator.run(None, {"x": x})
print(evaluator.input_names, "->", evaluator.output_names, y)
np.testing.assert_array_equal(y, np.array([2, 0.5, 1, 3], np.float32), strict=True)

# %%

_, axes = plt.subplots(figsize=(5, 3.5))
axes.grouped_bar({"x": x, "Abs(x)": y})
axes.set_title("Abs")
axes.legend()
plt.show()
