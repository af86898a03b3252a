"""
Find a runtime's bug
====================

MaxPool's everyday use works on onnxruntime. The features suite departs from it in one way at a time, and finds
models that load, run, and give a wrong result.
"""

from collections import Counter

import matplotlib.pyplot as plt

import onnx_coverage

report = onnx_coverage.run(suites=["features"], filter="^MaxPool_v22_", inference=["none"])
results = {case.name: case.results["onnxruntime"] for case in report.cases}
wrong = [case for case in report.cases if results[case.name].status == "mismatch"]
for case in wrong:
    print(f"{case.feature.words}: {results[case.name].reason}")
assert results["MaxPool_v22_everyday_use"].passed

# %%
# Each fault is a small model, which you can put in a bug report.

for case in wrong[:1]:
    print(case.model)
    print(f"\nonnx-coverage cases --suite features -k {case.name} --python > reproduce.py")

# %%

statuses = Counter(result.status for result in results.values())
_, axes = plt.subplots(figsize=(5, 3.5), layout="constrained")
colours = ["tab:green" if status == "pass" else "tab:red" for status in statuses]
axes.bar_label(axes.bar(list(statuses), list(statuses.values()), color=colours))
axes.set_title("Features of MaxPool on onnxruntime")
plt.show()
