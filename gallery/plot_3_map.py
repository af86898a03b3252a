"""
A map through DictVectorizer
============================

DictVectorizer, from the ``ai.onnx.ml`` domain, lays a dict out along a vocabulary.
"""

import matplotlib.pyplot as plt
import numpy as np
import onnx
from onnx import numpy_helper

from onnx_coverage import ReferenceEvaluator, pretty_onnx

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18, "ai.onnx.ml": 3]>
    g (map(int64, float) d) => (float[3] y) {
        y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [10, 20, 30]> (d)
    }
""")
print(pretty_onnx(model))

# %%
# A key that is absent gives 0.

(y,) = ReferenceEvaluator(model).run(None, {"d": {10: 1.5, 30: 2.5}})
print(repr(y))
np.testing.assert_array_equal(y, np.array([1.5, 0, 2.5], np.float32), strict=True)

# %%
# In a test case's files a map is a ``MapProto``, whose values are tensors.

tensors = {1: np.array([1, 2], np.float32), 2: np.array([3, 4], np.float32)}
restored = numpy_helper.to_dict(numpy_helper.from_dict(tensors))
print(restored)
assert restored.keys() == tensors.keys()
for key, tensor in tensors.items():
    np.testing.assert_array_equal(restored[key], tensor, strict=True)

# %%

_, axes = plt.subplots(figsize=(5, 3.5))
axes.bar_label(axes.bar(["10", "20", "30"], y))
axes.set_title("{10: 1.5, 30: 2.5} over the vocabulary")
plt.show()
