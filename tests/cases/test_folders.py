import io
import os
import shutil
import zipfile

import numpy as np
import onnx
import pytest
from helpers import by_name, cli, floats, model_of, write_case, write_data_set
from onnx import TensorProto, numpy_helper

import onnx_coverage
from onnx_coverage.cases import reading
from onnx_coverage.cases.folders import read_case

pytestmark = pytest.mark.usefixtures("in_process")

SUB = model_of("(float[1] a, float[1] b) => (float[1] y) { y = Sub(a, b) }")
WEIGHTED = "(float[2] x) => (float[2] y) <float[2] w = {10, 20}> { y = Add(x, w) }"


def external(folder, location="weights.bin", length=8):
    model = model_of(WEIGHTED)
    weights = model.graph.initializer[0]
    weights.ClearField("float_data")
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location)
    weights.external_data.add(key="length", value=str(length))
    write_data_set(folder / "test_data_set_0", [floats(1, 2)], [floats(11, 22)])
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "weights.bin").write_bytes(floats(10, 20).tobytes())
    return folder


def test_folders_as_people_have_them(tmp_path):
    root = tmp_path / "mes modèles"
    write_case(root / "renamed").joinpath("model.onnx").rename(root / "renamed" / "Réseau 1.onnx")
    (root / "renamed" / "._Réseau 1.onnx").write_bytes(b"litter from macOS")
    text = write_case(root / "text")
    (text / "model.onnxtxt").write_text(
        onnx.printer.to_text(onnx.load(text / "model.onnx")), "utf-8-sig", newline="\r\n"
    )
    (text / "model.onnx").unlink()
    write_case(root / "by name", SUB, [("b", floats(1)), ("a", floats(5))], [floats(4)])
    write_case(root / "one named", SUB, [("b", floats(1)), floats(5)], [floats(4)])
    write_case(root / "stale names", SUB, [("old", floats(5)), ("a", floats(1))], [floats(4)])
    many = model_of(
        f"({', '.join(f'float[1] x{n}' for n in range(12))}) => (float[12] y) {{ y = Concat <axis = 0> ({', '.join(f'x{n}' for n in range(12))}) }}"
    )
    write_data_set(root / "from one" / "test_data_set_1", [floats(n) for n in range(12)], [floats(*range(12))], first=1)
    onnx.save(many, root / "from one" / "model.onnx")
    listed = "(float[2] w, float[2] x) => (float[2] y) <float[2] w = {10, 20}> { y = Add(x, w) }"
    write_case(root / "listed", model_of(listed), [floats(1, 2)], [floats(11, 22)])
    write_data_set(root / "listed" / "test_data_set_10", [floats(0, 1), floats(1, 2)], [floats(1, 3)])
    write_case(root / "old override", model_of(listed, 8, ir_version=3), [floats(0, 1), floats(1, 2)], [floats(1, 3)])
    external(root / "external")
    os.link(root / "external" / "weights.bin", tmp_path / "hard link")
    loose = write_case(root / "loose", outputs=[floats(-1.01, 2)])
    (loose / "data.json").write_text('{"rtol": 0.1, "model_name": "x"}', "utf-16")
    mapped = model_of("(map(int64, float) d) => (float[1,2] y) { y = ai.onnx.ml.CastMap(d) }")
    write_case(root / "map", mapped, [numpy_helper.from_dict({2: np.float32(1), 1: np.float32(3)})], [floats([3, 1])])
    optional = model_of("(optional(float[1]) x) => (bool y) { y = OptionalHasElement(x) }")
    write_case(root / "optional", optional, [numpy_helper.from_optional(None, "x")], [np.array(False)])
    for name in ("README.md", "stray.onnx", "listed/notes.txt", "listed/test_data_set_0/input_0.pb.bak"):
        (root / name).write_text("stray")

    results = by_name(onnx_coverage.run(cases=[root]))
    assert len(results) == 12
    assert {name: result.reason for name, result in results.items() if not result.passed} == {}


def test_every_data_set_counts_and_the_failing_one_is_named(tmp_path):
    write_data_set(write_case(tmp_path / "c") / "test_data_set_11", [floats(1, 1)], [floats(-1, 5)])
    result = by_name(onnx_coverage.run(cases=[tmp_path / "c"]))["c"]
    assert (result.status, result.max_abs_error) == ("mismatch", 6)
    assert result.reason.startswith("test_data_set_11: y[1]")


def test_namesakes_stay_distinct(tmp_path):
    write_case(tmp_path / "a" / "same")
    write_case(tmp_path / "b" / "same", outputs=[floats(0, 0)])
    report = onnx_coverage.run(cases=[tmp_path / "a", tmp_path / "b", tmp_path / "a" / "same"])
    assert {name: result.status for name, result in by_name(report).items()} == {"a/same": "pass", "b/same": "mismatch"}
    assert str(tmp_path) not in report.to_json().decode()


def cut(path):
    path.write_bytes(path.read_bytes()[:-3])


def as_archive(folder, **arrays):
    shutil.rmtree(folder / "test_data_set_0")
    np.savez(folder / "test_data_0.npz", **arrays)


def bomb(folder):
    as_archive(folder)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("inputs.npy", b"0")
        archive.filelist[0].file_size = 2**40
    (folder / "test_data_0.npz").write_bytes(content.getvalue())


def link_out(path):
    path.rename(path.parents[2] / "outside")
    path.symlink_to(path.parents[2] / "outside")


def absurd_weights(folder):
    model = model_of(WEIGHTED)
    model.graph.initializer[0].dims[:] = [2**31, 2**31]
    onnx.save(model, folder / "model.onnx")


INPUT = "test_data_set_0/input_0.pb"
ABSURD = TensorProto(data_type=TensorProto.INT4, dims=[2**30, 2**30], raw_data=b"1")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda f: cut(f / "model.onnx"), "model.onnx: it is cut short"),
        (lambda f: (f / "model.onnx").write_bytes(b""), "model.onnx: it is cut short"),
        (lambda f: (f / "model.onnx").unlink(), "model.onnx is missing"),
        (
            lambda f: (f / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1"),
            "model.onnx: it is a Git LFS",
        ),
        (lambda f: cut(f / INPUT), f"{INPUT}: it is cut short"),
        (lambda f: (f / INPUT).write_bytes(b""), f"{INPUT}: it is cut short"),
        (lambda f: (f / INPUT).write_bytes(ABSURD.SerializeToString()), "claims the shape"),
        (absurd_weights, "model.onnx: a tensor claims the shape"),
        (lambda f: (f / INPUT).unlink(), "0 input values"),
        (lambda f: (f / "test_data_set_0/output_0.pb").unlink(), "0 output values"),
        (lambda f: shutil.rmtree(f / "test_data_set_0"), "no data set"),
        (
            lambda f: write_data_set(f / "test_data_set_0", [np.ones(2)], []),
            "is double[2], but the model takes float[2]",
        ),
        (lambda f: (f / "data.json").write_text('{"rtol": "loose"}'), "data.json"),
        (lambda f: (f / "data.json").write_text('{"atol": Infinity}'), "data.json"),
        (lambda f: external(f, "absent.bin"), "external data absent.bin: the file is missing"),
        (lambda f: external(f, length=80), "weights.bin: 'w' is given 80 bytes"),
        (lambda f: (external(f), (f / "weights.bin").write_bytes(b"1234")), "weights.bin: it is cut short"),
        (lambda f: write_data_set(f / "test_data_set_0", [], [np.ones(2)]), "but the model declares float[2]"),
        (lambda f: (f / "data.json").write_text('{"tolerance": 1}'), "unknown tolerance 'tolerance'"),
        (lambda f: (f / "config.txt").write_text("per_sample_tolerance: x"), "config.txt"),
        (lambda f: (f / "model.onnx").write_bytes(b"\x14\0\0\0ORTM"), ".ort format"),
        (lambda f: (f / INPUT).write_bytes(b"\x93NUMPY"), "NumPy array"),
        (lambda f: external(f, "../secret"), "outside the case's folder"),
        (lambda f: external(f, str(f.parent / "secret")), "outside the case's folder"),
        (lambda f: link_out(f / INPUT), "the link input_0.pb leads outside the case's folder"),
        (lambda f: as_archive(f, inputs=np.array([{}], object), outputs=[1]), "Object arrays cannot be loaded"),
        (bomb, "past the limit"),
    ],
)
def test_an_unreadable_case_names_the_file_and_the_cause(tmp_path, damage, words):
    (tmp_path / "secret").write_bytes(floats(10, 20).tobytes())
    folder = write_case(tmp_path / "case")
    damage(folder)
    assert words in read_case(folder, "case").problem


def test_an_invalid_case_warns_and_stops_no_other(tmp_path):
    write_case(tmp_path / "tree" / "good")
    cut(write_case(tmp_path / "tree" / "bad") / "model.onnx")
    (tmp_path / "tree" / "link").symlink_to(write_case(tmp_path / "elsewhere"))
    done = cli("run", "--cases", tmp_path / "tree", "-o", tmp_path / "r.json")
    assert done.returncode == 0
    assert "case bad is invalid: model.onnx" in done.stderr
    statuses = {
        c.name: {r.status for r in c.results.values()} for c in onnx_coverage.Report.load(tmp_path / "r.json").cases
    }
    assert statuses == {"bad": {"invalid"}, "good": {"pass"}, "link": {"invalid"}}


def test_weights_past_the_limit_stay_on_disk_and_still_run(tmp_path, monkeypatch):
    from onnx_coverage.runtimes.onnxruntime.adapter import Runtime
    from onnx_coverage.scenarios.execution import execute

    model = model_of("(float[1] x) => (float[2,300] y) { t = Add(x, w) y = Reshape(t, shape) }")
    weights = np.arange(600, dtype=np.float32)
    model.graph.initializer.extend(
        [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(np.array([2, 300]), "shape")]
    )
    write_data_set(tmp_path / "test_data_set_0", [floats(1)], [weights.reshape(2, 300) + 1])
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=1000)
    monkeypatch.setattr(reading, "INLINE_LIMIT", 2000)
    case = read_case(tmp_path, "big")
    assert case.by_path
    assert case.model.ByteSize() < 1000
    assert execute(Runtime(), case, case.tolerance).passed


def test_text_in_other_encodings(tmp_path):
    model = model_of("(string[Nq] x) => (string[Nq] y) { y = Identity(x) }")
    words = np.array([[b"abc", b"de"]])
    for name, content in (("bytes", b"Nq"), ("latin", b"N\xe9")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.onnx").write_bytes(model.SerializeToString().replace(b"Nq", content))
        np.savez(tmp_path / name / "test_data_0.npz", inputs=words, outputs=words)
    with pytest.warns(UserWarning, match="model.onnx: a name in it is not UTF-8"):
        results = by_name(onnx_coverage.run(cases=[tmp_path]))
    assert {name: result.status for name, result in results.items()} == {"bytes": "pass", "latin": "invalid"}
