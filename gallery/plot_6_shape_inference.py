"""
Shape inference, and where it goes wrong
========================================

Inference works on a model, on one node, or on a function.
"""

import matplotlib.pyplot as plt
import onnx
from onnx import TensorProto, helper

from onnx_coverage import enumerate_onnx_tests, pretty_onnx, shape_inference


def sizes(type_):
    return [dim.dim_param or dim.dim_value for dim in type_.tensor_type.shape.dim]


# %%
# ``infer_shapes`` is strict, and fills the model in place.

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 18]>
    g (float[N,3] x, float[3,5] w) => (float[] y) { y = MatMul(x, w) }
""")
print(pretty_onnx(shape_inference.infer_shapes(model)))
assert sizes(model.graph.output[0].type) == ["N", 5]

# %%
# ``infer_node_outputs`` needs only a node and the types of its inputs.

matrix = helper.make_tensor_type_proto(TensorProto.FLOAT, [2, 3])
node = helper.make_node("Transpose", ["x"], ["y"])
types = shape_inference.infer_node_outputs(onnx.defs.get_schema("Transpose"), node, {"x": matrix})
print("Transpose:", sizes(types["y"]))
assert sizes(types["y"]) == [3, 2]

# %%
# ``infer_function_output_types`` does the same for a function.

function = onnx.parser.parse_function("""
    <domain: "local", opset_import: ["": 18]>
    Twice (x) => (y) { y = Concat <axis = 0> (x, x) }
""")
(output,) = shape_inference.infer_function_output_types(function, [matrix], [])
print("Twice:", sizes(output))
assert sizes(output) == [4, 3]

# %%
# ``make_dynamic`` turns each input size into a symbol, as the dynamic scenario does.
# Given symbols, Attention infers a last dimension of 0 where it should say "unknown".

test = next(enumerate_onnx_tests("node", lambda name: name == "test_attention_3d"))
dynamic = shape_inference.make_dynamic(test.onnx_model)
dynamic.graph.output[0].ClearField("type")
inferred = sizes(shape_inference.infer_shapes(dynamic).graph.output[0].type)
real = test.tests[0].outputs[0].shape
print("inferred:", inferred, "real:", list(real))
assert len(inferred) == len(real)
if inferred[-1] != 0:
    print("This release of onnx does not have the fault.")

# %%
# The symbol ``n4`` stands for the size 4.

_, axes = plt.subplots(figsize=(5, 3.5))
claimed = [int(str(size).removeprefix("n")) if "unk" not in str(size) else 0 for size in inferred]
bars = axes.grouped_bar({"real": real, "inferred": claimed}, tick_labels=["batch", "sequence", "hidden"])
axes.bar_label(bars.bar_containers[1], inferred)
axes.set_title("Attention's output, with symbolic inputs")
axes.legend()
plt.show()
