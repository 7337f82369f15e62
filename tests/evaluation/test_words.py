import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.evaluation.scoring import check_words
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

ENGLISH = FrontEnd(TextSettings())
WORDS = st.lists(st.sampled_from(["cat", "dog", "bird"]), max_size=7)


@pytest.mark.parametrize(
    ("text", "heard", "errors", "missed"),
    [
        ("It costs five dollars.", "it costs $5", 0, []),
        ("Their grey horse won.", "There gray horse, one!", 0, []),
        ("The cat sat down.", "The bat sat down.", 1, ["cat"]),
        ("The cat sat down.", "Cat sat right down.", 2, ["the"]),
        ("The cat sat.", "", 3, ["the", "cat", "sat"]),
        ("The cat sat.", "The cat {music ♪", 1, ["sat"]),
        ("The cat sat.", "The cat sat" + " and sat" * 90, 3, []),
    ],
)
def test_errors_are_counted_in_spoken_words(text, heard, errors, missed):
    transcription = check_words(text, heard, ENGLISH)
    assert transcription.errors == errors
    assert [transcription.words[index].lower() for index in sorted(transcription.missed)] == missed


@pytest.mark.parametrize(
    ("language", "text", "heard", "errors"),
    [
        ("de", "Ich habe zwölf Äpfel.", "ich habe 12 äpfel", 0),
        ("de", "Ich habe zwölf Äpfel.", "Ich sehe 12 Äpfel.", 1),
        ("zh", "我们学习汉语。", "我們學習漢語", 0),
        ("zh", "我们学习汉语。", "他们学习汉语", 1),
    ],
)
def test_other_languages(language, text, heard, errors):
    assert check_words(text, heard, FrontEnd(TextSettings(language))).errors == errors


def test_digits_that_espeak_reads_match_their_words():
    pytest.importorskip("espeakng_loader")
    french = FrontEnd(TextSettings("fr", "espeak"))
    assert check_words("Il a vingt et un ans.", "Il a 21 ans.", french).errors == 0
    assert check_words("Il a vingt et un ans.", "Il a 31 ans.", french).errors == 1


@given(WORDS, WORDS)
def test_the_count_is_the_fewest_edits(said, heard):
    @functools.cache
    def edits(i, j):
        if not (i and j):
            return i + j
        change = edits(i - 1, j - 1) + (said[i - 1] != heard[j - 1])
        return min(change, edits(i - 1, j) + 1, edits(i, j - 1) + 1)

    transcription = check_words(" ".join(said), " ".join(heard), ENGLISH)
    assert transcription.errors == min(edits(len(said), len(heard)), len(said))
    assert len(transcription.missed) <= transcription.errors
