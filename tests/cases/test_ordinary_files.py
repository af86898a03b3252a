"""Folders as caches, build tools and other test runners leave them."""

import os
import shutil

import numpy as np
import onnx
import pytest
from helpers import by_name, cli, cli_process, floats, model_of, write_case, write_data_set
from onnx import numpy_helper

import onnx_coverage
from onnx_coverage import Report, UsageError, check
from onnx_coverage.cases.folders import read_case
from onnx_coverage.report.model import Tolerance

pytestmark = pytest.mark.usefixtures("in_process")


def weighted_case(folder):
    model = model_of("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(floats(10, 20), "w"))
    write_data_set(folder / "test_data_set_0", [floats(1, 2)], [floats(11, 22)])
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    return folder


def status(folder):
    [case] = onnx_coverage.run(cases=[folder]).cases
    return case.results["onnxruntime"].status


def as_snapshot(real, linked):
    for number, name in enumerate(("model.onnx", "weights.bin")):
        (linked / name).symlink_to((real / name).rename(real / f"blob{number}"))
    shutil.move(real / "test_data_set_0", linked)
    return real / "blob1"


def as_forest(real, linked):
    shutil.copytree(real, linked, copy_function=os.symlink, dirs_exist_ok=True)
    return real / "weights.bin"


def as_two_links(real, linked):
    for name in ("model.onnx", "test_data_set_0"):
        (linked / name).symlink_to(real / name)
    return real / "weights.bin"


@pytest.mark.parametrize("arrange", [as_snapshot, as_forest, as_two_links])
def test_links_are_read_and_a_change_behind_them_is_seen(tmp_path, arrange):
    linked = tmp_path / "linked"
    linked.mkdir()
    weights = arrange(weighted_case(tmp_path / "real"), linked)
    assert (status(linked), check(linked / "model.onnx").ok) == ("pass", True)
    weights.write_bytes(floats(0, 0).tobytes())
    assert status(linked) == "mismatch"


def test_a_linked_model_opens_no_other_folder(tmp_path):
    linked = tmp_path / "linked"
    as_forest(weighted_case(tmp_path / "real"), linked)
    (tmp_path / "secret").write_bytes(floats(10, 20).tobytes())
    (linked / "weights.bin").unlink()
    (linked / "weights.bin").symlink_to(tmp_path / "secret")
    assert "the link weights.bin leads outside" in read_case(linked, "c").problem
    (tmp_path / "key").write_text("PRIVATE words")
    (linked / "model.onnx").unlink()
    for suffix in ("textproto", "onnxtxt"):
        (linked / f"model.{suffix}").symlink_to(tmp_path / "key")
        assert read_case(linked, "c").problem == f"model.{suffix}: it is cut short or is not an ONNX file"


@pytest.mark.parametrize("name", ["test_data_set_big", "data_0", "TEST_DATA_SET_1", "é"])
@pytest.mark.parametrize("spell", [str, str.upper])
def test_a_wrong_data_set_of_any_name_fails_the_case(tmp_path, name, spell):
    write_data_set(write_case(tmp_path) / name, [floats(1, 2)], [floats(1, 2)])
    for file in (tmp_path / name).iterdir():
        file.rename(file.with_name(spell(file.name)))
    assert status(tmp_path) == "mismatch"


def test_values_by_name_and_as_numpy_files(tmp_path):
    write_case(tmp_path, model_of("(float[1] b, float[1] a) => (float[1] y) { y = Sub(b, a) }"), [], [])
    for name, value in (("input_a", 1), ("input_b", 5), ("output_0", 4)):
        np.save(tmp_path / "test_data_set_0" / name, floats(value))
    assert status(tmp_path) == "pass"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "config.txt",
            "per_sample_tolerance: 0.25\r\n\r\nrelative_per_sample_tolerance : 5e-1\r\npost_processing: true",
        ),
        ("DATA.JSON", '{"atol": 0.25, "rtol": "0.5", "model_name": "m"}'),
        ("data.json", '{"ATOL": 0.25, "Rtol": 0.5}'),
    ],
)
def test_tolerances(tmp_path, name, text):
    (write_case(tmp_path) / name).write_text(text)
    assert read_case(tmp_path, "c").tolerance == Tolerance(0.5, 0.25)
    (tmp_path / "Data.json").write_text('{"atol": 1}')
    assert "another atol" in read_case(tmp_path, "c").problem


@pytest.mark.parametrize("states_lengths", [True, False])
def test_external_data_takes_only_the_bytes_of_its_shape(tmp_path, states_lengths):
    model = model_of('(float[1,1,1,2] x) => (float[1,1,1,4] y) { y = Resize <mode = "nearest"> (x, roi, scales) }')
    stored = {"roi": floats(), "scales": floats(1, 1, 1, 2), "unused": floats(7)}
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in stored.items())
    for tensor, offset in zip(model.graph.initializer, (0, 0, 16), strict=True):
        length = len(tensor.raw_data) if states_lengths else None
        onnx.external_data_helper.set_external_data(tensor, "weights.bin", offset, length)
        tensor.ClearField("raw_data")
    (tmp_path / "weights.bin").write_bytes(floats(1, 1, 1, 2, 7).tobytes())
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert check(tmp_path / "model.onnx").ok


def test_a_damaged_weight_is_named():
    model = model_of("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.add(name="w", data_type=1, dims=[2], raw_data=b"12345")
    with pytest.raises(UsageError, match="'w' is damaged"):
        check(model)


def test_other_kinds_of_file(tmp_path):
    write_case(tmp_path)
    onnx.save(onnx.load(tmp_path / "model.onnx"), tmp_path / "model.textproto")
    (tmp_path / "model.onnx").unlink()
    np.save(tmp_path / "x.npy", floats(1, 2))
    assert status(tmp_path) == "pass"
    assert check(tmp_path / "model.textproto", inputs=tmp_path / "x.npy").ok
    assert "a NumPy array, not a model" in cli("check", tmp_path / "x.npy").stderr
    assert "neither an .npz nor" in cli("check", tmp_path, "--inputs", tmp_path / "test_data_set_0/input_0.pb").stderr


def test_a_name_is_the_same_in_an_ascii_locale(tmp_path):
    write_case(tmp_path / "cases" / "é")
    options = {"cwd": tmp_path, "env": os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}}
    assert cli_process("run", "--cases", "cases", "-k", "é", "-o", "r.json", **options).returncode == 0
    report = Report.load(tmp_path / "r.json")
    assert (list(by_name(report)), report.cases[0].folder) == (["é"], "cases/é")
    assert cli_process("cases", "--cases", "cases", "--write", "out", **options).returncode == 0
    assert (tmp_path / "out/é/model.onnx").is_file()
