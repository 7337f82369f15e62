import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.lpc import f32_bytes, lpc_features
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.cli.main import main
from tacotron_tf.voice.speech import read_features
from tests import pytorch_files
from tests.audio_files import read_audio
from tests.voices import MEL, MEL_16K, recording, semitones, voice_folder

FRAMES = np.random.default_rng(0).uniform(-9, 0, (50, 80)).astype(np.float32)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def vocode(*flags):
    main(["vocode", *map(str, flags)])


def test_a_recording_comes_back_with_its_length_and_spectrum():
    vocode("--vocoder=griffin_lim", "--input", recording("ann"), "--output=a.wav")
    before, after = (read_audio(path, MEL.sample_rate) for path in (recording("ann"), "a.wav"))
    assert len(after) == len(before)
    assert np.abs(log_mel(after, MEL) - log_mel(before, MEL)).mean() < 0.6


def test_audio_and_every_form_of_its_mel_sound_alike_and_a_bad_file_spares_the_rest(capsys):
    Path("in").mkdir()
    shutil.copy(recording("ann"), "in/audio.wav")
    mel = log_mel(read_audio(recording("ann"), MEL.sample_rate), MEL)
    Path("in/bad.npy").write_text("no array")
    np.save("in/rows.npy", mel)
    np.save("in/columns.npy", np.asfortranarray(mel.T[None], ">f8"))
    pytorch_files.save(Path("in/torch.pt"), np.ascontiguousarray(mel.T))
    with pytest.raises(SystemExit, match="1 of 5 files"):
        vocode("--vocoder", voice_folder(), "--input=in", "--output_dir=out")
    assert "bad.npy" in capsys.readouterr().err
    audio = soundfile.read("out/audio.wav")[0]
    assert audio.any()
    for name in ("rows", "columns", "torch"):
        np.testing.assert_array_equal(soundfile.read(f"out/{name}.wav")[0][: len(audio)], audio)


def test_lpcnets_features_come_back_at_their_pitch():
    audio = read_audio(recording("ann"), 16000)
    Path("a.f32").write_bytes(f32_bytes(lpc_features(audio, MEL_16K)))
    vocode("--vocoder=lpc", "--input=a.f32", "--output=a.wav")
    before, after = (read_audio(path, MEL.sample_rate) for path in (recording("ann"), "a.wav"))
    assert semitones(after) == pytest.approx(semitones(before), abs=0.5)


def test_a_square_is_read_as_its_maker_would_have_it():
    square = np.resize(FRAMES, (80, 80))
    np.save("a.npy", square)
    pytorch_files.save(Path("a.pt"), np.ascontiguousarray(square.T))
    for name in ("a.npy", "a.pt"):
        np.testing.assert_array_equal(read_features(Path(name), "mel", 80), square)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (FRAMES[:, :40], r"shape \(50, 40\).* 80 values"),
        (FRAMES[:0], "has shape"),
        (FRAMES.ravel(), "has shape"),
        (FRAMES.astype(int), "as floats"),
        (FRAMES.astype(object), "not a whole .npy"),
        (FRAMES * np.nan, "not finite"),
        (FRAMES / 9 + 1, "scaled in another way"),
        (FRAMES * 8.7, "scaled in another way"),
    ],
)
def test_frames_that_would_make_noise_are_refused(frames, message):
    np.save("a.npy", frames)
    with pytest.raises(SystemExit, match=message):
        vocode("--input=a.npy", "--output=a.wav")
    assert not Path("a.wav").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output=b.wav"], "--input"),
        (["--input=a.wav"], "--output"),
        (["--input=absent.wav", "--output=b.wav"], "does not exist"),
        (["--input=a.wav", "--output=b.txt"], "audio format"),
        (["--input=a.wav", "--output=a.wav"], "the input itself"),
        (["--input=.", "--output_dir=."], "holds the inputs"),
        (["--input=.", "--output=b.wav"], "needs --output_dir"),
        (["--input=a.wav", "--output=b.wav", "--vocoder=."], "holds no voice"),
        (["--input=a.wav", "--output=b.wav"], "too short"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(flags, message):
    soundfile.write("a.wav", np.zeros(5), 22050)
    with pytest.raises(SystemExit, match=message):
        vocode(*flags)
    assert [path.name for path in Path().iterdir()] == ["a.wav"]
