"""Voices whose models have no controls, may not stop, and may predict no mel."""

import numpy as np
import pytest

from tacotron_tf import Speech, Voice, VoiceError
from tacotron_tf.audio.lpc import lpc_features
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tests.voices import MEL_16K, folder_of, loudness, tiny_voice, voice_of

TEXT = "One thing. Then another."


@pytest.mark.parametrize("kind", ["linear_with_style", "lpc"])
def test_audio_frames_and_symbols_share_one_clock(kind):
    speech, mel = voice_of(kind).synthesize(TEXT), read_voice(folder_of(kind)).spec.mel
    assert speech.mel.shape == (len(speech.audio) / mel.hop_size, mel.bands)
    assert sum(frames for _, frames in speech.symbols) == len(speech.mel)
    assert speech.lpc.shape == (len(speech.mel), 20) if kind == "lpc" else speech.lpc is None
    assert loudness(speech.audio) > -90


def test_speech_says_whether_every_sentence_stopped_by_itself(tmp_path):
    assert tiny_voice().synthesize(TEXT).stopped
    assert not voice_of("lpc").synthesize(TEXT).stopped
    spec, weights = read_voice(folder_of("lpc"))
    name = "acoustic/decoder/stop_projection/bias"
    write_voice(tmp_path, spec, weights | {name: -weights[name]})
    assert Voice.load(tmp_path).synthesize("Hi. Oh.").stopped


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Hi.", {"pace": 2}, "its pace. Leave out pace"),
        ("Hi.", {"pitch_shift": 1}, "its pitch. Leave out pitch_shift"),
        ("Hi.", {"pitch_invert": True}, "its pitch. Leave out pitch_invert"),
        ('<speak><prosody rate="slow">Hi.</prosody></speak>', {}, "its pace. Leave out the SSML"),
        ('<speak><prosody pitch="+2st">Hi.</prosody></speak>', {}, "its pitch. Leave out the SSML"),
        ("<speak><emphasis>Hi.</emphasis></speak>", {}, "SSML prosody or emphasis"),
    ],
)
def test_a_control_that_the_model_lacks_is_refused(text, options, message):
    assert voice_of("lpc").controls == ("volume",)
    with pytest.raises(VoiceError, match=message):
        voice_of("lpc").synthesize(text, **options)


def test_volume_is_applied_to_the_sound_and_its_frames():
    plain, soft = (voice_of("lpc").synthesize("Hi.", volume=db) for db in (0, -20))
    np.testing.assert_allclose(soft.audio, plain.audio / 10, atol=1e-6)
    noise = np.random.default_rng(0).normal(0, 0.1, 1600)
    change = lpc_features(noise / 10, MEL_16K)[5] - lpc_features(noise, MEL_16K)[5]
    np.testing.assert_allclose((soft.lpc - plain.lpc)[0, :18], change[:18], atol=0.01)


def test_ssml_volume_changes_its_own_sentence_in_a_stream_too():
    text = '<speak><s>Hi.</s><s><prosody volume="-6dB">Hi.</prosody></s></speak>'
    plain, whole = voice_of("lpc").synthesize("Hi.").audio, voice_of("lpc").synthesize(text).audio
    np.testing.assert_allclose(whole[: len(plain)], plain, atol=1e-6)
    assert loudness(whole[-len(plain) :]) - loudness(plain) == pytest.approx(-6, abs=0.01)
    streamed = Speech.join(voice_of("lpc").stream(text)).audio
    assert np.abs(streamed - whole).max() < 1e-3 * np.abs(whole).max()
