"""
Calibrate with hooks
====================

``analyze`` calls your methods around each node. This analysis records the range of every value,
as a quantizer needs, and looks at what the Conv kernel receives.
"""

import matplotlib.pyplot as plt
import numpy as np
import onnx

import onnx_coverage

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (float[1,1,8] x) => (float[1,1,8] y) <float[1,1,3] w = {1, -2, 1}> {
        edges = Conv <auto_pad = "SAME_UPPER"> (x, w)
        rising = Relu(edges)
        y = Tanh(rising)
    }
""")


class Calibration:
    def start_analysis(self):
        self.ranges = {}

    def pre_Conv(self, call):
        self.conv = call

    def post_default(self, call):
        name = call.node.output[0]
        low, high = self.ranges.get(name, (np.inf, -np.inf))
        self.ranges[name] = min(low, call.values[name].min()), max(high, call.values[name].max())


random = np.random.default_rng(0)
calibration = Calibration()
onnx_coverage.analyze(model, calibration, ({"x": random.normal(size=(1, 1, 8)).astype(np.float32)} for _ in range(20)))
for name, (low, high) in calibration.ranges.items():
    print(f"{name}: {low:.2f} to {high:.2f}")
assert calibration.ranges["rising"] == (0, calibration.ranges["edges"][1])

# %%
# Attributes come with their defaults, even those that the schema only implies.

conv = calibration.conv
print(conv.attributes, set(conv.constants), conv.activation.op_type, sep="\n")
assert conv.attributes["pads"] == [1, 1]
assert conv.constants == {"W"}

# %%

_, axes = plt.subplots(figsize=(5, 3.5), layout="constrained")
lows, highs = np.array(list(calibration.ranges.values())).T
axes.barh(list(calibration.ranges), highs - lows, left=lows)
axes.invert_yaxis()
axes.set_title("Range of each value")
plt.show()
