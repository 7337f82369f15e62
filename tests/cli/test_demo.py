import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.evaluation.prompts import ENGLISH_SENTENCES
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import CONSONANTS, MARKS, VOWELS
from tacotron_tf.workflows import demo

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SENTENCES = demo.SENTENCES.read_text("utf-8").splitlines()


def test_the_practice_sentences_cover_every_sound_and_mark():
    transcripts = [*map(FrontEnd(TextSettings()).transcript, SENTENCES)]
    counts = Counter(symbol.rstrip("012") for each in transcripts for symbol in each.symbols)
    assert [name for name in (*CONSONANTS, *VOWELS) if counts[name] < 10] == []
    assert all(counts[mark] >= 5 for mark in MARKS)
    assert [word for each in transcripts for word in each.guessed] == []


def test_the_new_voice_is_not_judged_on_what_it_practised():
    assert {demo.GREETING, *ENGLISH_SENTENCES.read_text("utf-8").splitlines()}.isdisjoint(SENTENCES)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "."], "is in use"),
        (["--output", "mine.txt"], "is in use"),
        (["--minutes", "0"], "above 0"),
        (["--minutes", "nan"], "above 0"),
    ],
)
def test_a_mistake_leaves_the_folder_as_it_was(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.txt").write_text("Mine.")
    with pytest.raises(SystemExit, match=message):
        main(["demo", *flags])
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.slow
def test_a_brief_demo_speaks_and_a_second_finds_it_done(tmp_path, monkeypatch, capsys):
    (tmp_path / "few.txt").write_text("\n".join(SENTENCES[:20]))
    monkeypatch.setattr(demo, "SENTENCES", tmp_path / "few.txt")
    folder = tmp_path / "my demo"
    command = ["demo", "--output", str(folder), "--minutes", "0.1"]
    main(command)

    assert "synthetic speech" in (folder / "synthetic" / "SYNTHETIC.txt").read_text("utf-8")
    voice = Voice.load(folder / "run")
    assert voice.speakers == ("synthetic",)
    # How well it speaks depends on how many steps this machine takes in the time.
    audio, _ = soundfile.read(folder / "hello.wav")
    np.testing.assert_allclose(audio, voice.synthesize(demo.GREETING).audio, atol=2e-4)
    (line,) = (line for line in capsys.readouterr().out.splitlines() if "--logdir" in line)
    assert any(Path(shlex.split(line)[-1]).rglob("events.*"))

    main(command)
    log = capsys.readouterr().err
    assert "This run is finished" in log and "[1/3]" not in log
