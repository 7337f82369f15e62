"""Everyday sentences in each language with rules, and what must hold for any text."""

import re
import string
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacotron_tf.text import normalization
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.language import read_data
from tacotron_tf.text.normalization.vocabulary import Vocabulary
from tacotron_tf.text.settings import TextSettings

LANGUAGES = ("en", "de", "nl", "es")
SEEDED = settings(max_examples=150, derandomize=True, deadline=None)
WORDS = """
    0 00 1 2 5 07 12 30 59 125 000 1999 2024 A I V X x h m s c T e st km kg min Uhr uur pm EL el tsp
    Mai May mei jan Sat Fr zo Dr St Mio. UTC Z N W com call am op de la rate won Henry é \ud83d"""
PIECES = [*"$€%°º.,:/-–+'\"′″()#@&²½?~^*=<>×", *" " * 12, *WORDS.split()]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@cache
def front_end(language):
    return FrontEnd(TextSettings(language))


def read(text, language="en"):
    sentences = front_end(language).sentences(text, strict=True)
    return " | ".join(sentence.spoken[:-1] for sentence in sentences)


@pytest.mark.parametrize("language", LANGUAGES)
def test_everyday_sentences(language):
    lines = (Path(__file__).parent / "sentences" / f"{language}.tsv").read_text("utf-8")
    right = dict(line.split("\t") for line in lines.splitlines() if not line.startswith("#"))
    assert {written: read(written, language) for written in right} == right


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Melt 3 Tbsp. Irish butter.", "melt three tablespoons irish butter"),
        ("Open 1 pkg. raisins. Eat.", "open one package raisins | eat"),
        ("George III. lost them.", "george the third lost them"),
        ("Copy the .env file.", "copy the dot e n v file"),
        ("It has 40 sq. m., all dry.", "it has forty square meters, all dry"),
        ("Bring the spkr. cable.", "bring the spkr cable"),
        ('"Are we late?" Mrs. Hill asked.', "are we late? missus hill asked"),
        ('"Run!" Tom Hill shouted. We ran.', "run! tom hill shouted | we ran"),
        ('"Are we late?" Tom said nothing.', "are we late | tom said nothing"),
        ('"Are we late?" Tom ran.', "are we late | tom ran"),
        (
            "The rain is on the hill,\n\nThe wind is in the trees\n\nAnd all the rest is still.",
            "the rain is on the hill, the wind is in the trees, and all the rest is still",
        ),
        ("How to mend a door\n\nTake it off first.", "how to mend a door | take it off first"),
        ("Dear Tom,\n\nIt rains.", "dear tom | it rains"),
        ("I.\n\nIt rained.\n\nV\n\nIt froze.", "one | it rained | five | it froze"),
    ],
)
def test_where_sentences_end(text, reading):
    assert read(text) == reading


@pytest.mark.parametrize(
    ("language", "text", "spans"),
    [
        ("en", "12 km at 7:05", ["12", "km", "at", "7:05", "7:05", "7:05"]),
        ("de", "1 EL für 2 €", ["1", "EL", "für", "2 €", "2 €"]),
        ("nl", "3 okt. o.a.", ["3", "okt.", "o.a.", "o.a."]),
    ],
)
def test_each_word_leads_back_to_its_writing(language, text, spans):
    words = front_end(language).transcript(text).words
    assert [text[word.start : word.end] for word in words] == spans


def test_a_character_voice_names_the_letters_of_an_initialism():
    words = front_end("de").transcript("CDU, PDFs").words
    assert " ".join("".join(word.symbols) for word in words) == "ze de u pe de effs"


@pytest.mark.parametrize("language", [*LANGUAGES, "en-GB", "es-MX"])
@SEEDED
@given(TEXTS)
def test_no_digit_or_known_sign_is_lost(language, text):
    sentence = front_end(language).transcript(text)
    assert not re.search(r"[\d$€%°&@{}]", sentence.spoken + "".join(sentence.dropped))
    covered = {at for word in sentence.words for at in range(word.start, word.end)}
    assert {at for at, char in enumerate(text) if char in string.digits + "$€%°&@"} <= covered


@pytest.mark.parametrize("language", LANGUAGES)
@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=4), st.lists(st.sampled_from(PIECES), max_size=4))
def test_another_digit_gives_another_reading(language, before, after):
    texts = ("".join([*before, digit, *after]) for digit in "36")
    first, second = (front_end(language).transcript(text).spoken for text in texts)
    assert first != second


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_s_file_is_whole_and_has_no_entry_that_no_rule_reads(language):
    data, vocabulary = read_data(f"languages/{language}/words.toml"), Vocabulary(language)
    folder = Path(normalization.__file__).parents[1]
    code = "".join(path.read_text("utf-8") for path in folder.rglob("*.py")) + repr(data)
    names = [name for part in ("phrases", "words", "tables", "patterns") for name in data[part]]
    assert [name for name in names if not re.search(rf"[\"{{]{name}[\"}}]|\('{name}'", code)] == []
    for kind in ("pairs", "units", "abbreviations"):
        for sense in (each for senses in vocabulary.senses(kind).values() for each in senses):
            assert vocabulary.regex(f"(?:{sense.before})(?:{sense.after})")
            assert vocabulary.regex(sense.mentions)
    assert all(vocabulary.regex(f"{{{name}}}") for name in data["patterns"])
