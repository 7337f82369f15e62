import io
import wave

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.encoding import encode, encode_stream, pcm16, resample, write_audio
from tacotron_tf.errors import AudioError

RATE = 22050
TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)).astype(np.float32)


def strongest_hz(audio, rate):
    return np.abs(np.fft.rfft(audio)).argmax() * rate / len(audio)


def test_full_scale_does_not_wrap_and_silence_stays_silent():
    assert pcm16(np.float32([1, 1.01, -1.5, 0])).tolist() == [32767, 32767, -32767, 0]


@pytest.mark.parametrize("ending", ["wav", "WAV", "flac", "mp3", "ogg", "opus"])
def test_each_file_holds_the_tone(tmp_path, ending):
    write_audio(tmp_path / f"tone.{ending}", np.array_split(TONE, 7), RATE)
    audio, rate = soundfile.read(tmp_path / f"tone.{ending}")
    assert len(audio) / rate == pytest.approx(1, abs=0.06)
    assert strongest_hz(audio, rate) == pytest.approx(440, abs=2)


def test_aac_holds_the_tone():
    av = pytest.importorskip("av")
    with av.open(io.BytesIO(encode([TONE], RATE, "aac"))) as container:
        audio = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert strongest_hz(audio, RATE) == pytest.approx(440, abs=2)


def test_a_streamed_wav_is_read_to_its_end():
    streamed = b"".join(encode_stream(np.array_split(TONE, 5), RATE, "wav"))
    with wave.open(io.BytesIO(streamed)) as file:
        assert (file.getframerate(), file.getnchannels(), file.getsampwidth()) == (RATE, 1, 2)
        assert file.readframes(2 * RATE) == encode([TONE], RATE, "pcm")


@pytest.mark.parametrize("kind", ["mp3", "opus", "ogg"])
def test_a_compressed_stream_comes_as_it_is_made(kind):
    chunks = iter(np.array_split(np.tile(TONE, 10), 50))  # Each of 0.2 s.
    stream = encode_stream(chunks, RATE, kind)
    first, left = next(stream), list(chunks)
    assert len(left) == 49 and len(first) > 100
    audio, rate = soundfile.read(io.BytesIO(b"".join(encode_stream(left, RATE, kind))))
    assert len(audio) / rate == pytest.approx(0.2 * len(left), abs=0.15)
    assert strongest_hz(audio, rate) == pytest.approx(440, abs=2)


def test_resampling_does_not_depend_on_the_cuts():
    whole, cut = (np.concatenate([*resample(np.array_split(TONE, n), RATE, 24000)]) for n in (1, 9))
    assert len(whole) == 24000
    np.testing.assert_allclose(cut, whole, atol=1e-6)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "old.wav").write_bytes(b"old")
    with pytest.raises(AudioError, match="not numbers"):
        write_audio(path, [TONE, TONE * np.nan], RATE)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
