"""`check` where it needs real worker processes."""

import os
import signal
import subprocess

import onnx
import onnxruntime
import pytest
from helpers import DATA, missing, model_of, pinned

from onnx_coverage import check

pytestmark = pytest.mark.slow


@pinned
@pytest.mark.parametrize("path", ["split_unnamed_output", "split_unnamed_output/model.onnx"])
def test_a_node_that_crashes_the_runtime_is_named(path):
    diagnosis = check(DATA / "cases" / path)
    assert not diagnosis.ok
    assert "Split 18 (float), 1 node" in str(diagnosis)


def downloaded(repository, name):
    try:
        from huggingface_hub import hf_hub_download

        return hf_hub_download(repository, name)
    except Exception:
        missing(f"the model {repository}")


def minilm(name="model"):
    return downloaded("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx")


@pinned
def test_minilm():
    node = "/encoder/layer.3/intermediate/dense/MatMul"
    healthy, planted = check(minilm(), ["onnxruntime", f"p=fakes:Planted,node={node}"]).answers
    assert (healthy.verdict, healthy.checked) == ("agrees", 1)
    assert [culprit.node.name for culprit in planted.culprits] == [node]


@pinned
def test_quantized_minilm_agrees_and_its_rounding_hides_no_fault():
    sizes = {"batch_size": 2, "sequence_length": 64}
    answers = check(minilm("model_quantized"), ["onnxruntime", "fakes:Scaling,by=1.14"], dims=sizes).answers
    assert [(answer.verdict, answer.checked) for answer in answers] == [("agrees", 1), ("differs", 1)]


@pinned
def test_optimized_minilm(tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "model.onnx")
    onnxruntime.InferenceSession(minilm("model_quantized"), options)
    assert "com.microsoft" in {node.domain for node in onnx.load(tmp_path / "model.onnx").graph.node}
    assert check(tmp_path / "model.onnx").ok


@pinned
def test_speech_models_raise_no_false_alarm():
    [piper] = check(downloaded("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")).answers
    [kokoro] = check(downloaded("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")).answers
    assert (piper.verdict, piper.checked, kokoro.culprits, kokoro.checked) == ("agrees", 1, [], 1)
    assert kokoro.verdict == "agrees" or kokoro.amplifies


def test_values_take_little_disk_and_a_closed_terminal_leaves_none(tmp_path):
    nodes = " ".join(f"x{n + 1} = Tanh(x{n})" for n in range(40))
    onnx.save(model_of(f"(float[2048,2048] x0) => (float[2048,2048] x40) {{ {nodes} }}"), tmp_path / "m.onnx")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    words, environment = ["onnx-coverage", "check", tmp_path / "m.onnx"], os.environ | {"TMPDIR": str(scratch)}

    def megabytes():
        return int(subprocess.run(["du", "-sm", scratch], capture_output=True).stdout.split()[0])

    with subprocess.Popen(words, env=environment) as process:
        assert max(megabytes() for _ in iter(lambda: process.poll() is None, False)) < 100
    assert process.returncode == 0
    with subprocess.Popen(
        words, env=environment, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as process:
        while megabytes() < 30:
            assert process.poll() is None
        process.send_signal(signal.SIGHUP)
    assert list(scratch.iterdir()) == []
