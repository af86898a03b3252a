"""
A coverage run from Python
==========================

``run`` takes the command line's options and returns the report. It needs no main guard.
"""

from collections import Counter

import matplotlib.pyplot as plt

import onnx_coverage

report = onnx_coverage.run(suites=["node"], filter="^test_(add|conv|gemm|pow|resize)")
statuses = {
    column.title: Counter(case.results[column.label].status for case in report.cases) for column in report.columns
}
for title, counts in statuses.items():
    print(f"{title}: {dict(counts)}")

add = next(case for case in report.cases if case.name == "test_add")
assert all(result.passed for result in add.results.values())

# %%

_, axes = plt.subplots(figsize=(5.5, 3.5), layout="constrained")
start = [0] * len(statuses)
for status in dict.fromkeys(["pass", *(status for counts in statuses.values() for status in counts)]):
    widths = [counts[status] for counts in statuses.values()]
    axes.barh(list(statuses), widths, left=start, label=status, color="tab:green" if status == "pass" else None)
    start = [left + width for left, width in zip(start, widths, strict=True)]
axes.invert_yaxis()
axes.set_xlabel("cases")
axes.figure.legend(loc="outside upper center", ncols=4)
plt.show()
