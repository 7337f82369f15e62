import shutil
import zipfile

import numpy as np
import pytest

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import read_voice
from tests import checkpoints
from tests.pytorch_files import save
from tests.voices import stored_voice, tiny_voice, voice_folder


def export(output, *flags, voice=None):
    main(["export", f"--voice={voice or voice_folder()}", f"--output={output}", *flags])
    return output


def assert_is_the_voice(path):
    spec, weights = read_voice(path)
    assert spec == stored_voice().spec
    np.testing.assert_equal(weights, dict(stored_voice().weights))


def test_a_voice_is_one_file_that_speaks_as_its_folder_does(tmp_path):
    path = export(tmp_path / "mine.zip")
    assert list(tmp_path.iterdir()) == [path] and path.is_file()
    spoken, expected = (v.synthesize("Hi.").audio for v in (Voice.load(path, path), tiny_voice()))
    np.testing.assert_allclose(spoken, expected, atol=1e-3)


def test_it_unpacks_to_a_voice_folder_by_any_program_or_by_export(tmp_path):
    path = export(tmp_path / "mine.zip")
    shutil.unpack_archive(path, tmp_path / "unpacked")
    assert_is_the_voice(tmp_path / "unpacked")
    assert_is_the_voice(export(tmp_path / "exported", voice=path))
    assert_is_the_voice(path.rename(tmp_path / "download"))


def test_import_takes_its_vocoder_from_a_zip(tmp_path):
    vocoder, output = export(tmp_path / "mine.zip"), tmp_path / "imported"
    checkpoint = save(tmp_path / "model.pt", {"state_dict": checkpoints.fastpitch()})
    main(["import", f"--input={checkpoint}", f"--vocoder={vocoder}", f"--output={output}"])
    assert read_voice(output).spec.vocoder == stored_voice().spec.vocoder


def test_a_run_that_someone_zipped_loads_too(tmp_path):
    for name in ("voice", "best", "old/voice"):
        shutil.copytree(voice_folder(), tmp_path / "runs" / "mine" / name)
    assert_is_the_voice(shutil.make_archive(tmp_path / "run", "zip", tmp_path / "runs"))
    shutil.move(tmp_path / "runs/mine/voice", tmp_path / "runs/mine/other")
    with pytest.raises(VoiceError, match="holds 2 voices"):
        read_voice(shutil.make_archive(tmp_path / "two", "zip", tmp_path / "runs"))


def test_only_a_zip_of_nothing_but_a_voice_is_replaced_and_only_when_asked(tmp_path):
    path = export(tmp_path / "mine.zip")
    with pytest.raises(SystemExit, match="--overwrite"):
        export(path)
    export(path, "--overwrite", "--credit=New.")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "mine")
    with pytest.raises(SystemExit, match="something else"):
        export(path, "--overwrite")
    assert read_voice(path).spec.credit == "New.\nRandom weights."


def test_a_zip_without_a_whole_voice_says_what_it_lacks(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "mine.zip", "w") as archive:
        archive.writestr("notes.txt", "mine")
    with pytest.raises(VoiceError, match=r"has no voice\.json"):
        read_voice(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(voice_folder() / "voice.json", "voice.json")
    with pytest.raises(VoiceError, match=r"weights-\w+\.npz is missing"):
        read_voice(path)
