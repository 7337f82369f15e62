"""Speech that has a time: live text, the sound device, and dubbed subtitles."""

import io
import json
import sys
from pathlib import Path
from unittest import mock

import miniaudio
import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io import playback
from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.audio.io.subtitles import Cue, format_cues


class Pipe(io.RawIOBase):
    """Gives one piece for each read, and notes how much had been written by then."""

    def __init__(self, pieces, output):
        self._pieces, self._output, self.written = iter(pieces), output, []

    def readable(self):
        return True

    def readinto(self, buffer):
        self.written.append(self._output.tell())
        piece = next(self._pieces, b"")
        buffer[: len(piece)] = piece
        return len(piece)


def pipe_through(synthesize, pieces, *flags):
    output = io.BytesIO()
    pipe = Pipe(pieces, output)
    streams = {
        "stdin": io.TextIOWrapper(io.BufferedReader(pipe)),
        "stdout": io.TextIOWrapper(output),
    }
    with mock.patch.multiple(sys, **streams):
        synthesize("--output=-", *flags)
        return output.getvalue(), pipe.written


def test_each_sentence_is_spoken_before_the_next_has_come(synthesize, voice):
    pieces = [b"The caf\xc3", b"\xa9 is shut. ", b"It opens ", b"at nine."]
    audio, written = pipe_through(synthesize, pieces, "--format=pcm", "--subtitles=a.srt")
    assert written[1] == 0 and written[2] == 2 * len(voice.synthesize("The café is shut.").audio)
    whole = pcm16(voice.synthesize(b"".join(pieces)).audio)
    np.testing.assert_allclose(np.frombuffer(audio, "<i2"), whole, atol=2)
    assert "It opens at nine." in Path("a.srt").read_text()


def test_piped_pages_are_read_whole(synthesize, voice):
    audio, _ = pipe_through(synthesize, [b"It is\n\n7\n\fshut.\n", b"\n8\n\f"], "--format=pcm")
    assert len(audio) == 2 * len(voice.synthesize("It is shut.").audio)


def test_a_terminal_hears_all_of_it_if_no_output_is_named(synthesize, voice, monkeypatch):
    heard = bytearray()
    start = miniaudio.PlaybackDevice.start

    def listening(device, feeder):
        def listen():
            part = b""
            while True:
                part = feeder.send((yield part))
                heard.extend(part)

        next(listener := listen())
        start(device, listener)

    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.NULL])
    monkeypatch.setattr(miniaudio.PlaybackDevice, "start", listening)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    synthesize("--text=Hi.")
    expected = pcm16(voice.synthesize("Hi.").audio)
    np.testing.assert_allclose(np.frombuffer(heard, "<i2"), expected, atol=2)


def test_without_a_sound_device_it_says_so(synthesize, monkeypatch):
    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.CUSTOM])
    with pytest.raises(SystemExit, match="No sound device"):
        synthesize("--text=Hi.", "--play")


@pytest.mark.parametrize("output", ["--output=a.wav", "--output_dir=."])
def test_each_cue_is_spoken_at_its_time(synthesize, voice, capsys, output):
    text = "Nobody waved as the ferry left."
    natural = voice.synthesize(text).duration
    cues = [
        Cue(0, 2, "Fog came."),
        Cue(3, 3 + 0.7 * natural, text),
        Cue(6, 7, "[door slams]"),
        Cue(8.37, 12, "<i>Then</i> it rained."),
    ]
    Path("a.srt").write_text(format_cues(cues, "srt").replace("\u2060", ""))
    synthesize("--text_file=a.srt", output)
    audio, rate = soundfile.read(next(Path().glob("*.wav")))
    loud = np.flatnonzero(np.abs(audio) > 0.02 * np.abs(audio).max()) / rate
    for cue in (*cues[:2], cues[3]):
        heard = loud[(loud > cue.start - 0.5) & (loud < cue.end + 0.5)]
        assert heard[0] == pytest.approx(cue.start, abs=0.05) and heard[-1] < cue.end + 0.05
    assert not ((loud > 5.5) & (loud < 8)).any() and len(audio) / rate >= 12
    assert "does not fit" not in capsys.readouterr().err


def test_a_cue_that_cannot_fit_is_reported_and_delays_no_other(synthesize, capsys):
    cues = [Cue(1, 1.5, "Nobody waved as the old ferry left the bay."), Cue(1.5, 4, "No.")]
    Path("a.vtt").write_text(format_cues(cues, "vtt"))
    synthesize("--text_file=a.vtt", "--output=a.wav", "--subtitles=a.json")
    words = {word["text"]: word for word in json.loads(Path("a.json").read_text())}
    assert words["No"]["start"] == pytest.approx(1.5, abs=0.05) and words["bay"]["start"] > 2
    audio, rate = soundfile.read("a.wav")
    assert np.abs(audio[round(rate * words["bay"]["start"]) :]).max() > 0.02
    assert len(audio) / rate == pytest.approx(4, abs=0.02)
    assert "The cue at 00:00:01.000 (line 3) does not fit" in capsys.readouterr().err


def test_the_dialogue_speaker_says_the_quotation_however_the_text_arrives(voice):
    pieces = ['"Go away. ', 'Go now." ', "She left."]
    whole = voice.synthesize("".join(pieces), dialogue_speaker="bdl").audio
    quoted = voice.synthesize("Go away. Go now.", speaker="bdl").audio
    narrated = voice.synthesize("She left.").audio
    np.testing.assert_array_equal(whole[: len(quoted)], quoted)
    np.testing.assert_array_equal(whole[-len(narrated) :], narrated)
    streamed = voice.stream(iter(pieces), by_sentence=True, dialogue_speaker="bdl")
    np.testing.assert_array_equal(np.concatenate([piece.audio for piece in streamed]), whole)
