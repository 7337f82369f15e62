"""A voice from someone else: damaged, oversized or malformed, as a folder, zip or LiteRT file."""

import io
import json
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

from tacotron_tf.errors import SettingsError, VoiceError
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.litert import read_litert_spec, write_litert
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tacotron_tf.formats.voice_spec import encode_spec
from tacotron_tf.voice.assembly import assemble
from tacotron_tf.workflows.hparams import load_hparams
from tests.damage import damaged_bytes, damaged_fields, result_or_none
from tests.voices import tiny_spec

SPEC = tiny_spec()
WEIGHTS = {
    f"{role}/{name}": np.random.default_rng(0).normal(size=(9, 7)).astype(np.float32)
    for role in SPEC.networks
    for name in ("kernel", "bias")
}
MODEL = b"\x1c\0\0\0TFL3" + np.random.default_rng(0).bytes(5000)


@pytest.fixture
def folder(tmp_path):
    write_voice(tmp_path / "voice", SPEC, WEIGHTS)
    return tmp_path / "voice"


def edit(folder, field, value):
    document = json.loads((folder / "voice.json").read_bytes())
    *parents, key = field.split(".")
    section = document["voice"]
    for parent in parents:
        section = section[parent]
    section[key] = value
    (folder / "voice.json").write_text(json.dumps(document))


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def header_of(shape):
    file = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


@pytest.mark.parametrize("name", ["voice", "voice.zip"])
def test_a_changed_byte_gives_one_line_or_the_same_voice(tmp_path, name):
    write_voice(source := tmp_path / name, SPEC, WEIGHTS)
    path = next(source.glob("*.npz")) if source.is_dir() else source
    for content in damaged_bytes(path.read_bytes(), 300):
        path.write_bytes(content)
        if voice := result_or_none(read_voice, source):
            assert voice.spec == SPEC
            np.testing.assert_equal(voice.weights, WEIGHTS)


def test_a_changed_description_gives_one_line_or_a_voice_that_can_be_written_again(folder):
    """voice.json is text that people may edit, so another valid value is no damage."""
    path = folder / "voice.json"
    whole = path.read_bytes()
    fields = (json.dumps(each).encode() for each in damaged_fields(json.loads(whole), 3))
    outcomes = []
    for content in (*damaged_bytes(whole, 200), *fields):
        path.write_bytes(content)
        outcomes.append(voice := result_or_none(assemble, folder))
        if voice:
            json.loads(encode_spec(voice.spec), parse_constant=pytest.fail)
    assert 0.6 < outcomes.count(None) / len(outcomes) < 1


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("networks.acoustic.settings.width", 1_600_000, r"acoustic\.width is 1600000"),
        ("networks.acoustic.settings.encoder.blocks", 1_000_000, r"encoder\.blocks is 1000000"),
        ("networks.acoustic.settings.contour.liveliness", float("inf"), "liveliness is inf"),
        ("networks.acoustic.settings.width", "wide", "must be a whole number"),
        ("networks.vocoder.settings", {"family": "griffin_lim", "iterations": 9999}, "iterations"),
        ("networks.acoustic.mel.fft_size", 4_194_304, "fft_size must be at most"),
        ("networks.acoustic.mel.hop_size", 1, "hop_size must be at least"),
        ("networks.vocoder.mel.hop_size", 128, "256 in the voice and 128 in the vocoder"),
        ("speakers", [], "speakers is empty"),
        ("speakers", [{"name": "a", "pitch_mean": 200, "pitch_std": 0}], "pitch_std is 0"),
        ("speakers", [{"name": "a", "pitch_mean": -1, "pitch_std": 9}], "pitch_mean must be"),
    ],
)
def test_settings_past_a_limit_are_named(folder, field, value, message):
    edit(folder, field, value)
    with pytest.raises(VoiceError, match=message):
        assemble(folder)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"[" * 100_000, "nested too deeply"),
        (lambda: b"[" + b"[]," * 1_000_000, "over 500,000 values"),
        (lambda: b" " * (17 << 20), "larger than 16 MB"),
    ],
)
def test_json_past_a_limit_is_refused(folder, make, message):
    (folder / "voice.json").write_bytes(make())
    with pytest.raises(VoiceError, match=message):
        read_voice(folder)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: npy(np.float32([1, np.nan])), "'acoustic/kernel' is not finite"),
        (lambda: npy(np.float64([1e300])), "not finite"),
        (lambda: npy(np.array(["a", "b"])), "not real numbers"),
        (lambda: npy(np.complex64([1])), "not real numbers"),
        (lambda: header_of((10**6, 10**6)), "does not fit its shape"),
        (lambda: b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "header cannot be read"),
        (lambda: header_of((17 << 20,)) + bytes(68 << 20), "would unpack to"),
    ],
)
def test_bad_weights_are_refused_without_taking_memory(folder, make, message):
    with zipfile.ZipFile(next(folder.glob("*.npz")), "w") as archive:
        archive.writestr("acoustic/kernel.npy", make(), zipfile.ZIP_DEFLATED, compresslevel=1)
    tracemalloc.start()
    try:
        with pytest.raises(VoiceError, match=message):
            read_voice(folder)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_an_oversized_voice_is_refused_before_tensorflow_loads(folder):
    edit(folder, "networks.acoustic.settings.width", 1_600_000)
    program = (
        "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None;"
        "from tacotron_tf.cli.main import main; main()"
    )
    flags = [f"--voice={folder}", "--text=Hi.", f"--output={folder / 'hi.wav'}"]
    command = [sys.executable, "-c", program, "synthesize", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and "acoustic.width is 1600000" in result.stderr


def test_training_refuses_settings_whose_voice_would_not_load():
    with pytest.raises(SettingsError, match="cycle must be at most 16, not 30"):
        load_hparams("wavenet", {"vocoder.cycle": 30})


def test_any_changed_byte_of_a_litert_model_is_noticed(tmp_path):
    write_litert(path := tmp_path / "voice.tflite", MODEL, SPEC, Interface(context_frames=4))
    for content in damaged_bytes(path.read_bytes(), 400):
        path.write_bytes(content)
        if read := result_or_none(read_litert_spec, path):
            assert read[0] == SPEC and content.startswith(MODEL)


def write_without_checksum(path, description):
    """As the first release did."""
    path.write_bytes(MODEL)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("voice.json", description)


def test_a_litert_file_without_a_checksum_loads_and_its_fields_are_checked(tmp_path):
    description = encode_spec(SPEC, context_frames=4, identity={"reference": 80})
    write_without_checksum(path := tmp_path / "voice.tflite", description)
    assert read_litert_spec(path)[0] == SPEC
    for document in damaged_fields(json.loads(description), 2):
        write_without_checksum(path, json.dumps(document))
        if read := result_or_none(read_litert_spec, path):
            sizes = [read[1].context_frames or 0, *read[1].identity.values()]
            assert all(type(size) is int and 0 <= size <= 80 for size in sizes)
