import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.cli.main import main
from tacotron_tf.errors import TextError
from tacotron_tf.evaluation.prompts import SENTENCES
from tacotron_tf.recording.prompts import (
    ENGLISH_PROMPTS,
    RecordingPrompt,
    by_coverage,
    read_prompts,
)
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.workflows.record import PROMPTS


def phonemes(prompts):
    return {sound.rstrip("012") for prompt in prompts for sound in prompt.sounds}


def test_five_sentences_have_every_phoneme_and_every_fifth_is_a_question(english):
    prompts = read_prompts([ENGLISH_PROMPTS], english)
    ordered = by_coverage(prompts)
    assert len(phonemes(ordered[:5])) == 39 > len(phonemes(prompts[:4]))
    assert [prompt.text.endswith("?") for prompt in ordered[:50]] == 10 * [*[False] * 4, True]


@pytest.mark.parametrize(
    ("language", "accented", "questions"),
    [("de", "äöüß", 10), ("nl", "éëï", 10), ("es", "áéíóúüñ", 5)],
)
def test_other_languages_have_every_letter_and_are_scored_on_other_sentences(
    language, accented, questions
):
    front_end = FrontEnd(TextSettings(language))
    ordered = by_coverage(read_prompts(PROMPTS[language], front_end))
    assert phonemes(ordered[:15]) >= set(string.ascii_lowercase + accented)
    assert all(prompt.is_question for prompt in ordered[4::5])
    scored = read_prompts([SENTENCES[language]], front_end)
    assert (len(scored), sum(prompt.is_question for prompt in scored)) == (50, questions)
    assert set(scored).isdisjoint(ordered)


@given(st.lists(st.tuples(st.text("abcdef", min_size=1), st.booleans())))
def test_ordering_keeps_each_prompt_once(rows):
    prompts = [
        RecordingPrompt(str(n), tuple(sounds), asks, ()) for n, (sounds, asks) in enumerate(rows)
    ]
    assert sorted(by_coverage(prompts), key=lambda prompt: int(prompt.text)) == prompts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_own_sentences_come_a_line_or_a_paragraph_at_a_time(english, tmp_path, encoding):
    long = ["Dr. Lee " + "walked on and " * 8 + "stopped.", "Was it " + "very " * 9 + "late?"]
    lines = ["  A café | bar.", "", "---", "A café | bar.", " ".join(long)]
    (tmp_path / "own.txt").write_bytes("\r\n".join(lines).encode(encoding))
    prompts = read_prompts([tmp_path / "own.txt"], english)
    assert [prompt.text for prompt in prompts] == ["A café | bar.", *long]


@pytest.mark.parametrize(
    ("text", "message"), [("...", "no sentence"), ("\n" + "on " * 200, "line 2")]
)
def test_sentences_that_cannot_be_recorded_are_refused(english, tmp_path, text, message):
    (tmp_path / "own.txt").write_text(text)
    with pytest.raises(TextError, match=message):
        read_prompts([tmp_path / "own.txt"], english)


def test_another_language_needs_sentences(tmp_path):
    with pytest.raises(SystemExit, match="give --sentences"):
        main(["record", f"--output={tmp_path}/new", "--language=sv"])
    assert not any(tmp_path.iterdir())
