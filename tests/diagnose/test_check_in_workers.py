"""`check` where it needs real worker processes."""

import pytest
from helpers import DATA, missing, pinned

from onnx_coverage import check

pytestmark = pytest.mark.slow


@pinned
@pytest.mark.parametrize("path", ["split_unnamed_output", "split_unnamed_output/model.onnx"])
def test_a_node_that_crashes_the_runtime_is_named(path):
    diagnosis = check(DATA / "cases" / path)
    assert not diagnosis.ok
    assert "Split 18 (float), 1 node" in str(diagnosis)


@pinned
def test_minilm():
    try:
        from huggingface_hub import hf_hub_download

        models = [
            hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx") for name in ("model", "model_quantized")
        ]
    except Exception:
        missing("the MiniLM model")
    node = "/encoder/layer.3/intermediate/dense/MatMul"
    healthy, planted = check(models[0], ["onnxruntime", f"p=fakes:Planted,node={node}"]).answers
    assert (healthy.verdict, healthy.unchecked) == ("agrees", [])
    assert [culprit.node.name for culprit in planted.culprits] == [node]
    [quantized] = check(models[1], dims={"batch_size": 2, "sequence_length": 24}).answers
    assert (quantized.verdict, quantized.unchecked) == ("agrees", [])
