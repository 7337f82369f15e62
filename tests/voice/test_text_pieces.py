"""Text that reaches `Voice.stream` in pieces."""

import functools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import Speech
from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.sentence_buffer import SentenceBuffer
from tests.voices import tiny_voice

PHRASES = [
    *("Dr. Lee paid $4.50.", "See No. 5 on Main St.", '"Stop!" he said.', "Is it J. K. Ray?"),
    *("Well... maybe.", "at 5 p.m.", "1. Mix", "- a list", "e.g. this", "😀", "It was 1999."),
]


@functools.cache
def front_end(language="en"):
    return FrontEnd(TextSettings(language=language))


def buffer(language="en"):
    return SentenceBuffer(front_end(language).drafts, Options().is_ssml)


def tokens(text):
    return re.findall(r"(?s).{1,3}", text)


@pytest.mark.parametrize(
    "text",
    ["Dr. Lee paid $4.50. Was it fair?\n\nNo. It was not. 😀", "<speak>One. Two. Three.</speak>"],
)
def test_pieces_give_the_speech_and_the_words_of_the_whole(text):
    whole = tiny_voice().synthesize(text)
    pieced = Speech.join(tiny_voice().stream(iter(tokens(text)), by_sentence=True))
    np.testing.assert_array_equal(pieced.audio, whole.audio)
    assert pieced.words == whole.words


def test_a_sentence_is_spoken_before_more_text_is_asked_for():
    pieces = iter(["Hello", " there.", " ", "Goodbye."])
    first = next(tiny_voice().stream(pieces))
    assert [word.text for word in first.words] == ["Hello", "there"]
    assert list(pieces) == ["Goodbye."]


@pytest.mark.parametrize("start", ["Ask Dr. ", "It costs 4.", '"Stop!" ', "One line\n"])
def test_what_may_go_on_is_held_back(start):
    assert not list(buffer().add(start))


def test_chinese_needs_no_spaces():
    segments = buffer("zh").segments("你好。今天好吗？好")
    assert [segment.text for segment in segments] == ["你好。", "今天好吗？", "好"]


def test_text_that_never_ends_is_let_go():
    (segment,) = buffer().add("on and " * 300)
    assert segment.text.endswith(" ")


@pytest.mark.parametrize("unit", ["J. ", "Dr. ", "no\n", "(e.g. ", "\n\n\n"])
def test_the_text_read_grows_in_step_with_the_text_given(unit):
    def characters_read(count):
        read = []
        counting = SentenceBuffer(
            lambda t: read.append(t) or front_end().drafts(t), lambda _: False
        )
        list(counting.segments(tokens(unit * count)))
        return sum(map(len, read))

    assert characters_read(160) < 5 * characters_read(40)


@pytest.mark.parametrize(
    ("pieces", "message"), [([], "empty"), (["--", "- "], "no words"), (["Hi. ", "😀"], "😀")]
)
def test_pieces_are_refused_as_the_whole_would_be(pieces, message):
    with pytest.raises(TextError, match=message):
        list(tiny_voice().stream(pieces, strict=True))


@given(
    st.lists(st.tuples(st.sampled_from(PHRASES), st.sampled_from([" ", "\n", "\r\n\r\n"]))),
    st.integers(1, 30),
)
def test_where_the_pieces_break_changes_no_reading(phrases, size):
    def reading(text):
        drafts = [draft for draft in front_end().drafts(text) if draft.tokens]
        return [[(token.text, token.mark) for token in draft.tokens] for draft in drafts]

    text = "".join(phrase + space for phrase, space in phrases)
    segments = list(buffer().segments(text[i : i + size] for i in range(0, len(text), size)))
    assert "".join(segment.text for segment in segments) == text
    assert [each for segment in segments for each in reading(segment.text)] == reading(text)
