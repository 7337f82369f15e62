import sys

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.reading import SUFFIXES, mix_down, open_audio
from tacotron_tf.errors import AudioError
from tests.audio_files import read_audio
from tests.corpora import sentence, speak

RATE = 22050


def tone(rate, channels=1):
    return np.tile(0.4 * np.sin(2 * np.pi * 220 * np.arange(rate) / rate), (channels, 1)).T


def assert_is_the_tone(audio):
    assert audio.dtype == np.float32
    assert len(audio) == pytest.approx(RATE, rel=0.05)
    assert np.abs(np.fft.rfft(audio, RATE)).argmax() == 220
    assert audio[3000:-3000].std() == pytest.approx(0.4 / np.sqrt(2), rel=0.06)


@pytest.mark.parametrize(
    ("container", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_U8", 8000, 1),
        ("WAV", "PCM_16", 16000, 2),
        ("WAV", "PCM_24", 44100, 1),
        ("WAV", "PCM_32", 48000, 6),
        ("WAV", "FLOAT", 96000, 1),
        ("WAV", "DOUBLE", 22050, 1),
        ("WAV", "ULAW", 8000, 1),
        ("FLAC", "PCM_24", 48000, 2),
        ("OGG", "VORBIS", 44100, 2),
        ("OGG", "OPUS", 48000, 1),
        ("MP3", "MPEG_LAYER_III", 44100, 1),
    ],
)
def test_every_format_gives_the_same_sound_whatever_its_suffix(
    container, subtype, rate, channels, tmp_path
):
    soundfile.write(tmp_path / "é.wav", tone(rate, channels), rate, subtype, format=container)
    assert_is_the_tone(read_audio(tmp_path / "é.wav", RATE))


@pytest.mark.parametrize("title", [b"Cafe", b"Caf\xe9"], ids=["utf-8", "latin-1"])
def test_a_phones_m4a_is_read_through_the_extra_whatever_its_tags(title, tmp_path):
    av = pytest.importorskip("av")
    path = tmp_path / "memo.m4a"
    with av.open(path, "w") as container:
        container.metadata["title"] = "Memo"
        stream = container.add_stream("aac", rate=44100, layout="stereo")
        samples = np.ascontiguousarray(tone(44100, 2).T, np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate = 44100
        container.mux(stream.encode(frame) + stream.encode(None))
    path.write_bytes(path.read_bytes().replace(b"Memo", title))
    assert_is_the_tone(read_audio(path, RATE))
    with open_audio(path) as whole, open_audio(path, 0.5) as end:
        np.testing.assert_array_equal(whole.read()[22050:], end.read())


def test_without_the_extra_m4a_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (tmp_path / "memo.m4a").write_bytes(b"\0\0\0\x18ftypM4A ")
    with pytest.raises(AudioError, match=r"pip install '\.\[aac\]'"):
        read_audio(tmp_path / "memo.m4a", RATE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b"Not audio at all.", "Cannot read"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-4] + np.float32("nan").tobytes(), "not numbers"),
    ],
)
def test_a_damaged_file_is_named(damage, message, tmp_path):
    path = tmp_path / "bad.wav"
    soundfile.write(path, tone(RATE), RATE, "FLOAT")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(AudioError, match=message) as error:
        read_audio(path, RATE)
    assert "bad.wav" in str(error.value)


@pytest.mark.parametrize("size", [0, 2 * 10**9, 2**31 - 1, 2**32 - 1])
def test_a_wav_that_was_written_to_a_pipe_is_whole(size, tmp_path):
    path = tmp_path / "piped.wav"
    soundfile.write(path, tone(RATE), RATE)
    data = path.read_bytes()
    path.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:])
    assert_is_the_tone(read_audio(path, RATE))


def test_a_flac_that_was_written_to_a_pipe_has_its_length(tmp_path):
    path = tmp_path / "piped.flac"
    soundfile.write(path, tone(RATE), RATE)
    data = path.read_bytes()
    path.write_bytes(streamed := data[:22] + bytes(4) + data[26:])
    with open_audio(path, start=0.1) as source:
        assert source.seconds == len(tone(RATE)) / RATE
        assert len(source.read()) == len(tone(RATE)) - RATE // 10
    assert_is_the_tone(read_audio(path, RATE))
    assert path.read_bytes() == streamed


def test_channels_in_opposite_phase_do_not_cancel():
    left = tone(RATE)[:, 0]
    mono, channels = mix_down(np.column_stack([left, -left]))
    assert channels.left_out == "channels_cancel" and np.array_equal(mono, left)


@pytest.mark.parametrize("noise", [0, 0.003, 0.3])
def test_a_channel_without_speech_is_left_out_however_loud(noise):
    speech = speak(sentence(0)).audio
    hiss = np.random.default_rng(0).normal(0, noise, len(speech))
    mono, channels = mix_down(np.column_stack([hiss, speech]))
    assert channels == ([1], "unused_channel") and np.array_equal(mono, speech)


def test_two_people_with_a_channel_each_are_both_kept():
    first, second = speak(sentence(0)).audio, speak(sentence(1), pitch=115).audio / 10
    turns = np.column_stack([np.r_[first, 0 * second], np.r_[0 * first, second]])
    turns += np.random.default_rng(0).normal(0, 1e-4, turns.shape)
    np.testing.assert_array_equal(mix_down(turns)[0], turns.mean(axis=1))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mov", "pcm_s16le"), ("a.3gp", "aac"), ("a.wma", "wmav2"), ("a.avi", "pcm_s16le")],
)
def test_videos_and_wma_are_read(name, codec, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, rate=44100, layout="mono")
        stream.bit_rate = 128_000
        frame = av.AudioFrame.from_ndarray(tone(44100).T.astype(np.float32), "fltp", "mono")
        frame.sample_rate = 44100
        container.mux(stream.encode(frame) + stream.encode(None))
    assert name.endswith(SUFFIXES)
    assert_is_the_tone(read_audio(tmp_path / name, RATE))
