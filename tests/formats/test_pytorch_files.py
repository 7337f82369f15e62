import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tacotron_tf.formats.pytorch import CheckpointError, load, load_array
from tests.pytorch_files import Call, Global, Instance, Storage, save, tensor

both_formats = pytest.mark.parametrize("legacy", [False, True])
quick = settings(
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@both_formats
@quick
@given(
    arrays.arrays(
        st.sampled_from(["f2", "f4", "f8", "i4", "i8", "?"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_any_tensor_comes_back(tmp_path, legacy, array):
    loaded = load_array(save(tmp_path / "x.pt", array, legacy))
    np.testing.assert_array_equal(loaded, array, strict=True)


@both_formats
def test_a_view_keeps_its_offset_and_strides(tmp_path, legacy):
    numbers = np.arange(12, dtype="f4")
    path = save(tmp_path / "x.pt", tensor(Storage(numbers), 1, (3, 2), (1, 4)), legacy)
    assert load_array(path).tolist() == [[1, 5], [2, 6], [3, 7]]


@pytest.mark.parametrize(
    ("size", "offset", "stride"), [(12, 10, 1), (12, 0, 6), (12, -1, 1), (12, 0, -1), (0, 0, 1)]
)
def test_a_view_cannot_reach_outside_its_numbers(tmp_path, size, offset, stride):
    path = save(tmp_path / "x.pt", tensor(Storage(np.zeros(size, "f4")), offset, (3,), (stride,)))
    with pytest.raises(CheckpointError, match="damaged"):
        load(path)


def test_bfloat16_is_widened(tmp_path):
    halves = Storage(np.array([0x3FC0, 0xC000], "u2"), "BFloat16")
    assert load_array(save(tmp_path / "x.pt", tensor(halves, 0, (2,), (1,)))).tolist() == [1.5, -2]


@both_formats
def test_objects_become_plain_data(tmp_path, legacy):
    rate = Call("numpy.core.multiarray.scalar", (Call("numpy.dtype", ("f8", 0, 1)), bytes(8)))
    arguments = {"folder": Call("pathlib.PosixPath", ("/", "data")), "rate": rate}
    content = {"args": Instance("no.such.Class", arguments), "type": Global("torch.float32")}
    assert load(save(tmp_path / "x.pt", content, legacy)) == {
        "args": {"folder": "/data", "rate": 0.0, "__class__": "no.such.Class"},
        "type": "torch.float32",
    }


@both_formats
def test_a_call_that_is_not_on_the_list_is_refused_and_not_made(tmp_path, legacy):
    folder = tmp_path / "made"
    path = save(tmp_path / "x.pt", {"state_dict": Call("os.mkdir", (str(folder),))}, legacy)
    with pytest.raises(CheckpointError, match=r"asks to run os\.mkdir"):
        load(path)
    assert not folder.exists()


def test_a_class_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "noisy.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    assert load(save(tmp_path / "x.pt", Instance("noisy.Model"))) == {"__class__": "noisy.Model"}


@both_formats
def test_a_file_cut_anywhere_is_refused(tmp_path, legacy):
    whole = save(tmp_path / "x.pt", {"a": np.ones((2, 3), "f4")}, legacy).read_bytes()
    for size in range(0, len(whole), 7):
        (tmp_path / "cut.pt").write_bytes(whole[:size])
        with pytest.raises(CheckpointError, match=r"cut\.pt"):
            load(tmp_path / "cut.pt")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"RIFF....WAVE", "no PyTorch file"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, words):
    (tmp_path / "x.pt").write_bytes(content)
    with pytest.raises(CheckpointError, match=words):
        load(tmp_path / "x.pt")


def test_other_archives_and_contents_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("model.pt", b"")
    with pytest.raises(CheckpointError, match="unpack it first"):
        load(tmp_path / "download.zip")
    with pytest.raises(CheckpointError, match="one tensor, not a dict"):
        load_array(save(tmp_path / "x.pt", {}))
    with pytest.raises(CheckpointError, match="Cannot read"):
        load(tmp_path / "absent.pt")
