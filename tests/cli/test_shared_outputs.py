"""Commands that write one output, after or during each other, with a voice that takes no time."""

import itertools
import random
import re
import shutil
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.workflows.speak.spool import Spool

CHAPTERS = "# Ebb\nThe tide went out.\n# Flood\nIt came back.\n# Slack\nAll was still.\n"
TEXTS = {
    "book.md": CHAPTERS,
    "preface.md": "# Preface\nOf tides.\n" + CHAPTERS,
    "edited.md": CHAPTERS.replace("came", "ran"),
    "two.txt": "One.\nTwo.\n",
    "three.txt": "Un.\nDeux.\nTrois.\n",
}
CHOICES = (
    ["", "--speaker=bdl"],
    ["", "", "--voice=other"],
    ["", "", "--loudness=-20"],
    ["", "", "--subtitles=srt"],
    ["", "", "", "--title=Tides"],
)


class StandIn:
    """Hums a note that depends on the voice, the speaker and the text. `events` may interrupt."""

    sample_rate, lexicon = 8000, ()
    events = iter(())

    def __init__(self, name, *_):
        self._name = name

    def stream(self, text, speaker, **_):
        if event := next(StandIn.events, None):
            event()
        start, words = (0, text) if isinstance(text, str) else (text.start, text.written(0, 999))
        hertz = 200 + zlib.crc32(f"{self._name} {speaker} {words.strip()}".encode()) % 1000
        audio = 0.1 * np.sin(np.arange(4000, dtype=np.float32) * 2 * np.pi * hertz / 8000)
        word = WordTiming("", "", 0, hertz / 2400, (start, start + 3))
        yield Speech(audio, 8000, (word,), np.zeros((1, 1)), ())


def press_control_c():
    raise KeyboardInterrupt


def run(flags, event=None, after=0):
    """The error's message, "130" after Ctrl-C, or None. `event` happens after so many sections."""
    earlier, StandIn.events = StandIn.events, itertools.chain([None] * after, [event])
    try:
        main(["synthesize", *filter(None, flags)])
    except SystemExit as stop:
        return str(stop)
    finally:
        StandIn.events = earlier


def written():
    return {path.name: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Voice, "load", StandIn)
    monkeypatch.setattr("os.fsync", lambda file: None)
    for name, text in TEXTS.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("output", "names"),
    [("--output_dir=out", ".md"), ("--output_dir=out", ".txt"), ("--output=out/a.m4b", ".md")],
)
def test_any_two_commands_give_a_clean_runs_result_or_a_refusal(output, names):
    if output.endswith("m4b"):
        pytest.importorskip("av")
    chance, finished = random.Random(0), 0

    def command():
        text = chance.choice([name for name in TEXTS if name.endswith(names)])
        flags = [output, f"--text_file={text}", *map(chance.choice, CHOICES)]
        return flags if "dir" in output else [each for each in flags if "subtitles" not in each]

    for _ in range(12):
        first, second, answers = command(), command(), []
        last = chance.choice([first, second])
        assert run(last) is None
        clean = written()
        shutil.rmtree("out")
        for flags, other in ((first, second), (second, first)):
            meanwhile = lambda: answers.append(run(other))  # noqa: B023, E731
            run(
                flags,
                chance.choice([None, press_control_c, press_control_c, meanwhile]),
                chance.randrange(5),
            )
        assert all("Another command is writing" in str(answer) for answer in answers)
        before = written() if Path("out").exists() else {}
        if refusal := run(last):
            assert re.search("no chapter of this book|would pass for a line", refusal)
            assert written() == before
        else:
            assert written() == clean, (first, second, last)
            finished += 1
        shutil.rmtree("out")
    assert finished > 5


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "opus", "m4b"])
def test_a_preface_renumbers_the_files_and_spares_the_users_own(kind):
    pytest.importorskip("av")
    flags = ["--output_dir=out", f"--format={kind}", "--title=Tidés 潮"]
    run([*flags, "--text_file=book.md"])
    Path(f"out/07 Mine.{kind}").write_text("Mine.")
    assert run([*flags, "--text_file=preface.md"]) is None
    assert sorted(Path(name).stem for name in written()) == [
        *("01 Preface", "02 Ebb", "03 Flood", "04 Slack", "07 Mine")
    ]


def test_trying_another_speaker_leaves_nothing_in_that_voice():
    flags = ["--output_dir=out", "--text_file=book.md"]
    run(flags)
    clean = written()
    shutil.rmtree("out")
    for speaker in ("", "--speaker=bdl"):
        assert run([*flags, speaker], press_control_c, after=3) == "130"
    assert run(flags) is None and written() == clean


def test_a_missing_section_is_never_passed_over():
    add = Spool.add

    def losing_the_others(spool, section):
        for path in spool.folder.glob("*.flac"):
            path.unlink()
        add(spool, section)

    pytest.importorskip("av")
    with mock.patch.object(Spool, "add", losing_the_others):
        assert "A section has gone" in run(["--output=a.m4b", "--text_file=book.md"])
    assert not Path("a.m4b").exists()


def test_chosen_chapters_keep_their_numbers_and_join_the_rest(capsys):
    main(["text", "--text_file=preface.md", "--list_chapters"])
    main(["text", "--text_file=preface.md", "--chapters", "3"])
    assert capsys.readouterr().out.splitlines() == [
        *("1\tPreface\t3 words", "2\tEbb\t5 words", "3\tFlood\t4 words", "4\tSlack\t4 words"),
        *("flood.", "it came back."),
    ]
    flags = ["--output_dir=out", "--text_file=preface.md"]
    run([*flags, "--chapters", "2-3"])
    assert sorted(written()) == ["02 Ebb.wav", "03 Flood.wav"]
    run([*flags, "--chapters=1,4"])
    in_parts = written()
    run([*flags, "--chapters"])
    assert written() == in_parts and len(in_parts) == 4
