"""The graph reads a text exactly as Python does, or refuses it."""

import dataclasses
import functools
import random
from importlib.resources import files

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.export.saved_model.prepared import prepare_text
from tacotron_tf.export.saved_model.reader import TextReader
from tacotron_tf.export.words import _suspects
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tests.voices import tiny_spec

LEXICON = ("tomato T AH0 M AA1 T OW2", "SQL = sequel", "C++ = see plus plus", "New York = gotham")
PHONEMES = TextSettings(lexicon=LEXICON)
CHARACTERS = TextSettings(mode="characters", lexicon=("tomato = tomahto", *LEXICON[1:]))

COMMON = "I I a A 5 12 1 of the in or is it you what when and to right Smith well-made"
PLAIN = [
    "Hello",
    "Hi. Oh, it is me. In time, or not.",
    "  The birch, the oak; the ash: all stood.\tThen they fell.\n",
    "It’s a well-made box, and I like it. So do I.",
    "A dog ate a bone.\r\n\r\nIt is 42, or 7.",
    "The tomato's in SQL, which is new.",
    "Is it cold? Hello, how are you? Stop! It is late, isn't it? Did you see it? Is it?",
    "She said no. He sat in the sun.",
]
NEEDS_PREPARING = [
    "It was 2024-05-06.",
    "They wind the clock.",
    "Dr. Lee paid $3.50.",
    "The FBI came.",
    "Open sat, sun and Monday.",
    "He is in Boston, Mass. now.",
    "Is it level I?",
    "The order no. is lost.",
    "Henry I was king.",
    "I got an A, not a B.",
    "It is on May 5.",
    "A frumious zorblat.",
    "We love New York.",
    "Tea or coffee?",
    "When you go, will you call?",
    "W-what was that.",
    "A heading\nand a line.",
    'She said "stop" and left...',
    "Say {HH AY1}.",
    "Good 😀 day\x00.",
    "many " * 100,
]


@functools.cache
def reader_of(settings):
    table = SymbolTable.build(settings, seen=["."])  # It has learnt neither "?" nor "!".
    spec = dataclasses.replace(tiny_spec(), text=settings, symbols=table)
    return spec, TextReader(spec)


def status_of(text, settings=PHONEMES):
    """Fails the test if the graph takes the text, and reads it otherwise than Python."""
    spec, read = reader_of(settings)
    script = read(tf.constant(text))
    if script.status == "ok":
        expected = read(tf.constant(prepare_text(spec, text)))
        assert script.symbols.to_list() == expected.symbols.to_list(), text
        assert script.contours.to_list() == expected.contours.to_list(), text
        np.testing.assert_equal(script.pauses.numpy(), expected.pauses.numpy())
    return script.status.numpy().decode()


@pytest.mark.parametrize("settings", [PHONEMES, CHARACTERS])
@pytest.mark.parametrize("text", PLAIN)
def test_plain_sentences_are_read_as_python_reads_them(text, settings):
    assert status_of(text, settings) == "ok"


@pytest.mark.parametrize("text", NEEDS_PREPARING)
def test_other_texts_are_refused_until_they_are_prepared(text):
    assert status_of(text) == "needs_preparing"
    spec, read = reader_of(PHONEMES)
    script = read(tf.constant(prepare_text(spec, text)))
    assert script.status == "ok" and script.symbols.nrows() > 0


def test_the_words_that_need_preparing_are_named():
    assert reader_of(PHONEMES)[1](tf.constant("The FBI must wind it.")).unread == "FBI wind"


@pytest.mark.parametrize(
    "text", ["", "0 0,1 2", "0 0,1 9999,", "0 0,1 2,3", "99 0,1 2,", "0 0,1,;"]
)
def test_prepared_text_that_is_damaged_gets_a_status(text):
    assert status_of(f"prepared:{text}") == "bad_prepared"


def test_sentences_of_the_words_that_rules_name_are_never_misread():
    rng, suspects = random.Random(0), sorted(_suspects())
    common = COMMON.split()
    taken = 0
    for _ in range(1500):
        words = [rng.choice(rng.choice([suspects, common])) for _ in range(rng.randint(1, 5))]
        cased = [word.capitalize() if rng.random() < 0.2 else word for word in words]
        text = " ".join(word + rng.choice([""] * 7 + [*",.?!"]) for word in cased)
        taken += status_of(text) == "ok"
    assert taken > 300


def test_most_everyday_sentences_are_plain():
    lines = files("tacotron_tf.evaluation").joinpath("sentences.txt").read_text().splitlines()
    assert [status_of(line) for line in lines].count("ok") > 0.7 * len(lines)


@given(st.text(max_size=30) | st.text("ab I.,?'- \n1", max_size=12))
def test_any_text_is_read_rightly_or_refused(text):
    assert status_of(text) in ("ok", "empty", "needs_preparing")
