"""
Will my model run?
==================

``check`` names every node that blocks a model, with a remedy that it has tried.
"""

import matplotlib.pyplot as plt
import onnx

import onnx_coverage

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    g (double[N,1,8] x, bool[N,1,6] mask) => (bool[N,1,6] y)
    <double[1,1,2] w = {1, -1}, double zero = {0}> {
        [first] a = Conv(x, w)
        [second] b = Conv(a, w)
        [positive] c = Greater(b, zero)
        [choose] y = Where(mask, c, mask)
    }
""")
diagnosis = onnx_coverage.check(model, ["onnxruntime", "reference"], dims={"N": 4})
print(diagnosis)

# %%
# The answer is data too.

onnxruntime, reference = diagnosis.answers
blocked = [name for blocker in onnxruntime.blockers for name in blocker.nodes]
assert blocked == ["first", "second", "choose"]
assert onnxruntime.blockers[0].remedy == "runs as float32"
assert reference.verdict == "agrees"

# %%

_, axes = plt.subplots(figsize=(5, 3.5))
remedies = {name: blocker.remedy for blocker in onnxruntime.blockers for name in blocker.nodes}
for row, node in enumerate(model.graph.node):
    label = f"{node.op_type}: {f'blocked, {remedies[node.name]}' if node.name in blocked else 'runs'}"
    box = {"boxstyle": "round,pad=0.5", "facecolor": "mistyrose" if node.name in blocked else "honeydew"}
    axes.text(0.5, 0.9 - row * 0.26, label, bbox=box, ha="center", size=14)
axes.axis("off")
plt.show()
