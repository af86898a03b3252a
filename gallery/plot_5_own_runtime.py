"""
Test a runtime of your own
==========================

The library hands you the official cases, and judges your outputs as the site does.
Here the runtime is a few numpy functions, one of them wrong.
"""

from collections import Counter

import matplotlib.pyplot as plt
import numpy as np

from onnx_coverage import enumerate_onnx_tests

KERNELS = {
    "Abs": np.abs,
    "Add": np.add,
    "Neg": np.negative,
    "Round": lambda x: np.floor(x + 0.5),  # ONNX rounds halves to even
}


def load(model):
    return KERNELS[model.graph.node[0].op_type]


def run(kernel, *inputs):
    return [kernel(*inputs)]


# %%
# ``test.run`` raises an ``AssertionError`` that names the worst element.

passed, failed = Counter(), Counter()
for test in enumerate_onnx_tests("node", lambda name: name.split("_")[1].title() in KERNELS):
    op = test.onnx_model.graph.node[0].op_type
    try:
        test.run(load, run)
        passed[op] += 1
    except AssertionError as error:
        print(error)
        failed[op] += 1
        culprit = test

assert passed["Add"] > 1
assert list(failed) == ["Round"]

# %%
# For a bug report, ``to_python`` writes the case as a script that stands alone. This is how it starts.

print(culprit.to_python().partition("RTOL")[0])

# %%

_, axes = plt.subplots(figsize=(5, 3.5))
axes.grouped_bar(
    {"passed": [passed[op] for op in KERNELS], "failed": [failed[op] for op in KERNELS]}, tick_labels=list(KERNELS)
)
axes.set_title("Official cases on a toy runtime")
axes.legend()
plt.show()
