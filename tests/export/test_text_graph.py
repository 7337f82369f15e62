"""The graph's reading of a text against Python's."""

import functools

import pytest
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tacotron_tf.export.saved_model.text.reader import TextReader
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.english import dictionary, heteronyms
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

LEXICON = ("tomato T AH0 M AA1 T OW2", "SQL = sequel", "C++ = see plus plus", "New York = gotham")
PHONEMES = TextSettings(lexicon=LEXICON)
CHARACTERS = TextSettings(mode="characters", lexicon=LEXICON[1:])

ALIKE = [
    "Hello",
    "The birch, the oak; the ash: all (but one) stood — or fell - there.",
    'She said, "Stop!" and he did. "Why?" He knew... nothing. Really?! Wait... What?',
    "It’s a well-made café, isn’t it? The dogs' bowls are 'empty'. Naïve Straße. e\u0301clair",
    "...and so, ,, on.",
    "A heading\n\nFirst line\nsame line.\r\n\r\nList:\n- one\n- two\n\n",
    "0 7, 13, 40, 99, 100, 101, 999, 1000, 1001, 1234, 20000, 1,000,001, 007, 1,23,456",
    "123456789012345678! 1234567890123456789012345678901234567890",
    "3.14, 0.05, .5, 1,234.50, -5, and -0.25 or 10-20.",
    "In 1984 it had 1984 trees, 2000, 2005, 2024, 1100; since 1066; 1500 people, 1999.5",
    "The 1st, 22nd, 103rd, 40th and 1,000th of the 1990s at 9:05 or 12:00.",
    "$1, $5, $0.01, $0.50, $1.05, $1,234.50, $2.5 million, €3, £1. 50% & more + less = 2",
    "Mr. Lee met Dr. No and Mrs. Poe at St. Paul, etc. Then J. Smith, e.g. him, left, etc.",
    "The U.S. Army is in the U.S. The end.",
    "The FBI and NASA said STOP to the CIA's two TVs and the XQZ or a BLORT. DON'T.",
    "A dog ate a bone. I got an A, not a B. PowerShell and McDonald.",
    "Zorblat frumious snicklefritz's xkcd brillig hobbit's Alice's cat's",
    "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch",
    "A tomato's SQL and sql in C++, in new york. Tomato!",
    "Good 😀 day 你好 \ue005 to\u200b y\u00adou\x00.",
]


@functools.cache
def readers(text_settings):
    table = SymbolTable.build(text_settings)
    reader = TextReader(text_settings, table)
    read = tf.function(reader.__call__, [tf.TensorSpec([], tf.string)], autograph=False)
    return read, FrontEnd(text_settings, table)


def by_graph(text, text_settings=PHONEMES):
    read, front_end = readers(text_settings)
    script = read(tf.constant(text))
    sentences = ["".join(front_end.table.symbols[i] for i in ids) for ids in script.symbols.numpy()]
    return sentences, script.dropped.numpy().decode()


def by_python(text, text_settings=PHONEMES):
    sentences = list(readers(text_settings)[1].sentences(text))
    return ["".join(s.symbols) for s in sentences], "".join(c for s in sentences for c in s.dropped)


@pytest.mark.parametrize(
    "text_settings", [PHONEMES, pytest.param(CHARACTERS, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("text", ALIKE)
def test_both_read_these_alike(text, text_settings):
    assert by_graph(text, text_settings) == by_python(text, text_settings)


@given(st.integers(0, 10**20), st.booleans(), st.sampled_from(["", ".0", ".07", ".250"]))
def test_numbers(whole, commas, fraction):
    text = f"It was {whole:{',' * commas}d}{fraction}, then."
    assert by_graph(text) == by_python(text)


@given(
    st.lists(st.text("abcdefghijklmnopqrstuvwxyz", min_size=7, max_size=15), min_size=1, max_size=6)
)
def test_guessed_words(words):
    assume(not any(map(heteronyms.find, words)))  # The graph gives those their first sound.
    assert by_graph(" ".join(words)) == by_python(" ".join(words))


def test_dictionary_words():
    words = [word for word, _ in dictionary.entries() if word.isalpha()][::250]
    assert by_graph("! ".join(words)) == by_python("! ".join(words))


@settings(max_examples=100)
@given(st.text(max_size=30))
def test_any_text_gives_well_formed_sentences(text):
    sentences, _ = by_graph(f"{text} end")
    assert all(s[0] == "^" and s[-1] in ",.?!" and "_" not in s for s in sentences)
    assert sentences[-1].endswith("EH1ND.")


def test_a_very_long_sentence_is_cut_and_keeps_every_word():
    sentences, _ = by_graph("many " * 400)
    assert "".join(sentences).count("MEH1NIY0") == 400
    assert max(sentence.count("MEH1NIY0") for sentence in sentences) < 100
