import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.mel import band_edges
from tacotron_tf.errors import CorpusError
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.tasks.speakers.crops import Augmentation, SpeakerCrops
from tacotron_tf.tasks.speakers.settings import (
    AugmentationSettings,
    SpeakerEncoderTaskSettings,
)

RATE = 16000


def tone(hz, rate=RATE, seconds=1.0):
    return 0.1 * np.sin(2 * np.pi * hz * np.arange(int(rate * seconds)) / rate, dtype=np.float32)


def write(path, audio, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, "FLOAT")


def add(extras, speech, **settings):
    augmentation = Augmentation(extras, AugmentationSettings(**settings), RATE)
    return augmentation.add_to(speech, np.random.default_rng(0))


@pytest.mark.parametrize(("folder", "ratio"), [("Music", 12), ("street", 3)])
def test_a_noise_comes_at_the_ratio_of_its_folder(tmp_path, folder, ratio):
    write(tmp_path / folder / "short.wav", tone(3000, 44100, 0.25) * 5, 44100)
    mixed = add(Extras(noise=tmp_path), tone(500), music_snr=(12, 12), noise_snr=(3, 3))
    spectrum = np.abs(np.fft.rfft(mixed))
    assert 20 * np.log10(spectrum[500] / spectrum[3000]) == pytest.approx(ratio, abs=0.2)
    assert mixed.std() == pytest.approx(tone(500).std(), rel=0.01)


def test_a_room_adds_its_echo_and_no_delay(tmp_path):
    response, click = np.zeros((2, 2000), np.float32)
    response[[100, 600]], click[50] = (0.8, 0.6), 1
    write(tmp_path / "hall.wav", response / 2)
    heard = add(Extras(reverberation=tmp_path), click)
    np.testing.assert_allclose(heard[[50, 550]], [0.8, 0.6], atol=1e-3)


@pytest.mark.parametrize("kind", ["noise", "reverberation"])
def test_silent_and_broken_files_do_no_harm(tmp_path, caplog, kind):
    extras = Extras(**{kind: tmp_path})
    (tmp_path / "broken.wav").write_text("no audio")
    with pytest.raises(CorpusError, match=f"no readable audio. Give --{kind}"):
        add(extras, tone(500))
    for samples in (0, 100):
        write(tmp_path / "silent.wav", np.zeros(samples))
        np.testing.assert_allclose(add(extras, tone(500)), tone(500), atol=1e-6)
    assert "Skipping 1 files" in caplog.text


def crops(store, extras, frames=40, **augmentation):
    changes = AugmentationSettings(**augmentation)
    settings = SpeakerEncoderTaskSettings(crop_frames=frames, augmentation=changes)
    return SpeakerCrops(store, [store.all_clips[:1]], settings, Augmentation(extras, changes, RATE))


def test_crops_get_the_noise_and_a_warp_makes_another_higher_speaker(store, tmp_path):
    write(tmp_path / "whistle.wav", tone(4000))
    examples = crops(store, Extras(noise=tmp_path), share=1, noise_snr=(-30, -30), warps=(1.25,))
    centres = band_edges(80, store.mel.low_hz, store.mel.high_hz)[1:-1]
    for speaker, hz in enumerate([4000, 5000]):
        example = examples.load(speaker, np.random.default_rng(0))
        assert (example["speaker"], example["mel"].shape) == (speaker, (40, 80))
        assert centres[example["mel"].mean(axis=0).argmax()] == pytest.approx(hz, rel=0.03)


def test_a_short_clip_repeats(store):
    length = store.all_clips[0].frames
    mel = crops(store, Extras(), 2 * length).load(0, np.random.default_rng(0))["mel"]
    np.testing.assert_allclose(mel[:length], mel[length:], atol=1e-5)
