import json
import shutil
from pathlib import Path
from unittest import mock

import matplotlib.image
import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.audio.loudness import measure_loudness
from tacotron_tf.workflows.speak.spool import Spool
from tests.books import PAGES, epub

av = pytest.importorskip("av")

BOOK = "--text_file=book.epub"


@pytest.fixture
def synthesize(synthesize):
    """The same command, with a book and a cover in its folder."""
    matplotlib.image.imsave("cover.png", np.eye(8))
    cover = '<item id="c" href="c.png" properties="cover-image"/>'
    files = {"OPS/c.png": Path("cover.png").read_bytes()}
    Path("book.epub").write_bytes(epub([*PAGES, '<img src="c.png"/>'], files=files, items=cover))
    return synthesize


def loudness_and_peak(path):
    with open_audio(Path(path)) as source:
        audio = source.read()[:, 0]
        return measure_loudness([audio], source.rate), np.abs(audio).max()


def stop_at_section(count):
    """Lets so many sections be spoken, and then presses Ctrl-C."""
    add, left = Spool.add, iter(range(count))

    def counted(spool, section):
        if next(left, None) is None:
            raise KeyboardInterrupt
        add(spool, section)

    return mock.patch.object(Spool, "add", counted)


def test_an_epub_becomes_an_m4b_with_chapters_tags_and_a_cover(synthesize, tmp_path):
    synthesize(BOOK, "--output=book.m4b", "--loudness=-16", "--subtitles=words.json")
    with av.open("book.m4b") as book:
        tags, chapters, seconds = book.metadata, book.chapters(), book.duration / av.time_base
        assert book.streams.video[0].width == 8
    assert (tags["title"], tags["artist"]) == ("Tides & Times", "Zoë Marsh")
    assert [each["metadata"]["title"] for each in chapters] == ["Ebb", "Flood", "Slack água"]
    starts = [float(each["start"] * each["time_base"]) for each in chapters]
    words = {word["text"]: word for word in json.loads(Path("words.json").read_text())}
    heard = [words[title]["start"] for title in ("Ebb", "Flood", "Slack")]
    np.testing.assert_allclose(heard, starts, atol=0.3)
    assert words["still"]["end"] < seconds < words["still"]["end"] + 3
    loudness, peak = loudness_and_peak("book.m4b")
    assert (loudness, peak < 1) == (pytest.approx(-16, abs=0.5), True)
    assert not list(tmp_path.glob("*.unfinished"))


@pytest.mark.parametrize("kind", ["mp3", "opus", "flac"])
def test_a_folder_gets_a_tagged_file_for_each_chapter(synthesize, tmp_path, kind):
    synthesize(BOOK, "--output_dir=out", f"--format={kind}", "--author=Ann", "--subtitles=srt")
    names = sorted(path.stem for path in (tmp_path / "out").iterdir())
    assert names == sorted(2 * ["01 Ebb", "02 Flood", "03 Slack água"])
    with av.open(path := f"out/03 Slack água.{kind}") as file:
        found = file.metadata | file.streams.audio[0].metadata
    tags = [{k.lower(): v for k, v in found.items()}[n] for n in ("title", "artist", "track")]
    assert tags == ["Slack água", "Ann", "3"]
    assert loudness_and_peak(path)[0] == pytest.approx(-18, abs=1)
    cues = Path("out/02 Flood.srt").read_text()
    assert ("It came back." in cues, "Slack" in cues, "tide" in cues) == (True, False, False)


@pytest.mark.parametrize("output", ["--output=out/book.wav", "--output_dir=out"])
def test_a_stopped_book_carries_on_to_the_same_result(synthesize, tmp_path, output):
    def written():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    synthesize(BOOK, output)
    whole = written()
    shutil.rmtree("out")
    with stop_at_section(2), pytest.raises(SystemExit):
        synthesize(BOOK, output)
    with stop_at_section(1):
        synthesize(BOOK, output)
    assert written() == whole


def test_other_options_or_another_voice_start_afresh(synthesize, voice, capsys):
    with stop_at_section(2), pytest.raises(SystemExit):
        synthesize(BOOK, "--output=a.m4b")
    with stop_at_section(1), pytest.raises(SystemExit):
        synthesize(BOOK, "--output=a.m4b", "--pace=1.5")
    stream = voice.stream
    with mock.patch.object(voice, "stream", lambda t, **o: stream(t, **o | {"pitch_shift": 2})):
        synthesize(BOOK, "--output=a.m4b")
    assert "starts over" in capsys.readouterr().err


@pytest.mark.parametrize("text_format", ["plain", "markdown"])
def test_sections_sound_as_the_whole_does(synthesize, voice, monkeypatch, text_format):
    monkeypatch.setattr("tacotron_tf.workflows.speak.spool.SECTION_LENGTH", 1)
    text = "The tide went out.\n\nIt came back."
    flags = (f"--text={text}", f"--text_format={text_format}", "--output_dir=.", "--chapters")
    synthesize(*flags, "--title=Tide: 1", "--subtitles=json")
    words = json.loads(Path("01 Tide 1.json").read_text())
    whole = voice.synthesize(text, text_format=text_format).words
    assert [tuple(word["span"]) for word in words] == [word.span for word in whole]
    assert words[-1]["end"] == pytest.approx(whole[-1].end, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "rate"), [("mp3", 44100), ("mp3", 16000), ("opus", 48000), ("aac", 24000)]
)
def test_loudness_sample_rate_and_bitrate(synthesize, kind, rate):
    flags = (f"--output=a.{kind}", "--loudness=-20", f"--sample_rate={rate}", "--bitrate=48k")
    synthesize("--text=The tide went out, and then it came back over the flats.", *flags)
    with open_audio(path := Path(f"a.{kind}")) as source:
        seconds = len(source.read()) / source.rate
        assert source.rate == rate
    assert 8 * path.stat().st_size / seconds == pytest.approx(48_000, rel=0.15)
    assert loudness_and_peak(path)[0] == pytest.approx(-20, abs=1)


def test_a_pipe_gets_the_loudness_and_rate_too(synthesize, capsysbinary):
    synthesize("--text=The tide went out.", "--output=-", "--loudness=-16", "--sample_rate=8000")
    Path("a.wav").write_bytes(capsysbinary.readouterr().out)
    assert soundfile.info("a.wav").samplerate == 8000
    assert loudness_and_peak("a.wav")[0] == pytest.approx(-16, abs=0.3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--output=a.wav --loudness=16", "from -50 to -12"),
        ("--output=a.wav --loudness=nan", "from -50 to -12"),
        ("--output=a.wav --bitrate=64", "not wav"),
        ("--output=a.mp3 --bitrate=320", "from 8 to 160"),
        ("--output=a.mp3 --bitrate=high", "kbit/s"),
        ("--output=a.opus --sample_rate=44100", "nearest is 48000"),
        ("--output=a.npy --sample_rate=8000", "holds frames"),
        ("--output=- --format=m4b", "pipe"),
        ("--output=a.m4b --cover=book.epub", "JPEG or PNG"),
        ("--output=a.m4b --chapters=2", "no chapter 2: the text has 1"),
        ("--output=a.m4b --chapters=3-1", "such as 2-5,7"),
        ("--output=a.m4b --play", "cannot be played"),
        ("--output=a.m4b --dialogue_speaker=nobody", "no speaker"),
        ("--output=a.m4b --speaker=nobody", "no speaker"),
        ("--output=a.m4b --text=...", "nothing to say"),
        ("--output=a.m4b --text_format=epub", "--text_file"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(synthesize, tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message):
        synthesize("--text=Hi.", *flags.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.epub", "cover.png"]
