import numpy as np
import pytest
import soundfile

from tacotron_tf import AudioError, SettingsError, VoiceError
from tacotron_tf.audio.io.reading import resample
from tacotron_tf.voice.reference import read_reference
from tests.voices import MEL, recording, voice_of


def mel(kind, **options):
    return voice_of(kind).synthesize("Hi.", **options).mel[:8]


@pytest.mark.parametrize(
    "kind",
    [
        "linear_with_style",
        "with_encoder",
        pytest.param("tacotron2_with_print", marks=pytest.mark.slow),
    ],
)
def test_a_reference_decides_the_speech_and_leaves_no_trace(kind):
    assert "reference" in voice_of(kind).controls
    before = mel(kind)
    ann, bob = (mel(kind, reference=recording(name)) for name in ("ann", "bob"))
    assert not np.array_equal(ann, bob)
    np.testing.assert_array_equal(mel(kind, reference=str(recording("ann"))), ann)
    np.testing.assert_array_equal(mel(kind), before)


def test_style_weights_choose_among_the_tokens():
    first, second = (mel("linear_with_style", style_weights=row) for row in np.eye(4)[:2])
    assert not np.array_equal(first, second)
    with pytest.raises(VoiceError, match="has 4 style tokens"):
        mel("linear_with_style", style_weights=[1, 0])
    with pytest.raises(VoiceError, match="both"):
        mel("linear_with_style", style_weights=[1, 0, 0, 0], reference=recording("ann"))


@pytest.mark.parametrize("weights", [[], [0, 0], [float("nan")], [1e9], "1,0", 1, [[1, 0]]])
def test_nonsense_style_weights_are_refused(weights):
    with pytest.raises(SettingsError, match="style_weights"):
        mel("linear_with_style", style_weights=weights)


def test_level_silence_rate_and_channels_do_not_change_a_reference(tmp_path):
    audio, rate = soundfile.read(recording("ann"))
    room = np.random.default_rng(0).normal(0, 2e-4, 2 * rate)
    other = resample(np.concatenate([room, audio, room]) / 8, rate, 48000)
    soundfile.write(tmp_path / "other.flac", np.stack([other, other], 1), 48000, "PCM_24")
    plain, changed = (read_reference(p, MEL) for p in (recording("ann"), tmp_path / "other.flac"))
    assert len(changed) == pytest.approx(len(plain), abs=2)
    np.testing.assert_allclose(changed.mean(axis=0), plain.mean(axis=0), atol=0.15)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda audio: audio * 0, "is silent"),
        (lambda audio: audio * 1e-4, "is silent"),
        (lambda audio: audio * 0 + 0.5, "is silent"),
        (lambda audio: audio[:0], "too short"),
        (lambda audio: audio[6000:9000], "too short"),
        (lambda audio: np.pad(audio[6000:9000], 30000), "too short"),
    ],
)
def test_a_useless_reference_says_why(tmp_path, change, message):
    audio, rate = soundfile.read(recording("ann"))
    soundfile.write(tmp_path / "clip.wav", change(audio), rate, "FLOAT")
    with pytest.raises(AudioError, match=f"clip.wav.* {message}"):
        read_reference(tmp_path / "clip.wav", MEL)
