"""Baseline: a coverage page the plain way. One process, three scenarios, reStructuredText list-tables."""

import os
import warnings
from collections import defaultdict

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from onnx.backend.test.loader import load_model_tests

warnings.simplefilter("ignore")
onnxruntime.set_default_logger_severity(4)


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def discrepancy(case):
    session = onnxruntime.InferenceSession(case.model.SerializeToString(), providers=["CPUExecutionProvider"])
    inputs, expected = case.data_sets[0]
    got = session.run(None, {v.name: as_array(x) for v, x in zip(case.model.graph.input, inputs, strict=True)})
    pairs = zip(map(as_array, expected), got, strict=True)
    return f"{max(np.abs(np.float64(a) - np.float64(b)).max(initial=0) for a, b in pairs):.2e}"


def static(case):
    onnx.shape_inference.infer_shapes(case.model, strict_mode=True)
    return "yes"


def dynamic(case):
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            dim.dim_param = f"n{dim.dim_value}"
    onnx.shape_inference.infer_shapes(model, strict_mode=True)
    return "yes"


def attempt(scenario, case):
    try:
        return scenario(case)
    except Exception:
        return "n/a"


def write_tables(app, docname, source):
    domains = defaultdict(list)
    for case in load_model_tests(kind="node"):
        node = case.model.graph.node[0]
        cells = [attempt(scenario, case) for scenario in (discrepancy, static, dynamic)]
        domains[node.domain or "ai.onnx"].append([node.op_type, f"``{case.name}``", *cells])
    for domain, rows in domains.items():
        source[0] += f"\n.. list-table:: {domain}\n   :header-rows: 1\n\n"
        for row in [["test op", "test name", "discrepancies", "static shape", "dynamic_shapes"], *rows]:
            source[0] += "   * - " + "\n     - ".join(row) + "\n"


def setup(app):
    app.connect("env-get-outdated", lambda *_: ["index"])  # it cannot tell whether anything changed
    app.connect("source-read", write_tables)
