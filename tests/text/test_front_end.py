import contextlib
import importlib.util
import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.grouping import LONGEST_SENTENCE, PARAGRAPH_PAUSE
from tacotron_tf.text.settings import CLEANERS, TextSettings
from tacotron_tf.text.symbols import MARKS, START, SymbolTable

ENGLISH = FrontEnd(TextSettings(), SymbolTable.build(TextSettings()))
EVERY_KIND = [
    *(TextSettings(language) for language in ("en", "de", "zh", "fr", "ja", "yue")),
    *(TextSettings(cleaners=name) for name in CLEANERS),
    TextSettings(mode="characters"),
]
if importlib.util.find_spec("espeakng_loader"):
    EVERY_KIND += [TextSettings("en", "espeak"), TextSettings("ru", "espeak")]

# Random Unicode seldom reaches a rule, so half of the texts are made of what rules look for.
SIGNS = "$€%°.,:/-–'\"(){}#@&²½?\u0301\u200d\u00a0\n" + " " * 8
WORDS = "0 1 2 12 30 000 1999 A I V x s st May Mai Dr St pm km Uhr com AH0 ni3 一 不 好 é read"
PIECES = [*SIGNS, *WORDS.split(), "\n\n"]
TEXTS = st.text(st.characters()) | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def spoken(text):
    return [sentence.spoken for sentence in ENGLISH.sentences(text)]


def test_symbols_are_phonemes_with_one_pause_between_words():
    (sentence,) = ENGLISH.sentences("Hi, big cat!")
    assert "|".join(sentence.symbols) == "^|HH|AY1|,|B|IH1|G| |K|AE1|T|!"
    assert sentence.word_ranges == ((1, 3), (4, 7), (8, 11))


@pytest.mark.parametrize("text", ["Hello", "Hello. ", "Hello.", " hello,\n", '"Hello".'])
def test_the_end_is_marked_alike_in_training_and_synthesis(text):
    expected = ("^", "HH", "AH0", "L", "OW1", ".")
    assert ENGLISH.transcript(text).symbols == next(ENGLISH.sentences(text)).symbols == expected


def test_spans_lead_back_to_the_writing():
    text = "ﬁne cafe\u0301, $5\n\nDr. Ｌee"
    words = [word for sentence in ENGLISH.sentences(text) for word in sentence.words]
    written = [text[word.start : word.end] for word in words]
    assert written == ["ﬁne", "cafe\u0301", "$5", "$5", "Dr.", "Ｌee"]


def test_abbreviations_and_decimals_end_no_sentence():
    assert spoken("Dr. Lee paid 3.50 at 9 a.m. today. Really?") == [
        "doctor lee paid three point five zero at nine a m today.",
        "really?",
    ]


def test_headings_and_list_items_stand_apart_but_wrapped_lines_do_not():
    text = "# Title\r\n \r\nA wrapped\r\nline\n- one\n- two"
    assert [(each.spoken, each.pause_after) for each in ENGLISH.sentences(text)] == [
        ("title.", PARAGRAPH_PAUSE),
        ("a wrapped line.", 0),
        ("one.", 0),
        ("two.", 0),
    ]


def test_a_long_sentence_is_cut_at_a_clause():
    clause = "the tide came over the flats " * 6
    assert spoken(f"{clause}, {clause}") == [clause.strip() + ",", clause.strip() + "."]
    assert spoken(f"{clause} because {clause}")[1].startswith("because")


@pytest.mark.parametrize("text", ["word " * 3000, "ab" * 3000, "7" * 5000], ids=len)
def test_text_without_punctuation_is_cut_and_kept_whole(text):
    pieces = spoken(text)
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
    said = "".join(filter(str.isalpha, "".join(pieces)))
    assert said == text.replace(" ", "").replace("7", "seven")


@pytest.mark.parametrize("size", [1, 7, 3999, 4000, 4001])
def test_chunks_make_no_difference(size):
    text = "On March 3, 2021 they paid $2.5 million. " * 110 + "\r\n\r\nEnd"
    chunks = (text[first : first + size] for first in range(0, len(text), size))
    sentences = list(ENGLISH.sentences(chunks))
    assert len({sentence.spoken for sentence in sentences[:-1]}) == 1
    assert (sentences[-1].words[0].start, sentences[-2].pause_after) == (len(text) - 3, 0.6)


def test_an_endless_text_is_spoken_in_bounded_memory():
    sentences = ENGLISH.sentences(itertools.repeat("It went on and on. "))
    next(sentences)
    tracemalloc.start()
    count = sum(1 for _ in itertools.islice(sentences, 3000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 3000
    assert peak < 2_000_000  # Keeping the sentences would take three times this.


@pytest.mark.parametrize("text", ["", "  \n", "...", "你好", "😀"])
def test_nothing_to_say(text):
    with pytest.raises(TextError, match="nothing to say"):
        spoken(text)
    assert ENGLISH.transcript(text).words == ()


def test_what_cannot_be_spoken_is_reported(caplog):
    (sentence,) = ENGLISH.sentences("I 💙 tea 茶")
    assert (sentence.spoken, sentence.dropped) == ("i tea.", ("💙", "茶"))
    assert "💙" in caplog.text
    with pytest.raises(TextError, match="💙"):
        list(ENGLISH.sentences("I 💙 tea", strict=True))


def test_arpabet_in_braces():
    sentence = ENGLISH.transcript("Say {HH AH0 L OW1} {K AE T} {name}")
    assert [" ".join(word.symbols) for word in sentence.words[1:]] == [
        "HH AH0 L OW1",
        "K AE1 T",
        "N EY1 M",
    ]
    with pytest.raises(TextError, match="'OX1'"):
        spoken("{HH AH0 L OX1}")


def test_unknown_words_are_guessed_and_listed():
    sentence = ENGLISH.transcript("The blorping walrus's xkcd")
    assert sentence.guessed == ("blorping", "xkcd")
    assert " ".join(sentence.words[1].symbols) == "B L AO1 R P IH0 NG"
    assert sentence.words[2].symbols[-3:] == ("S", "IH0", "Z")


def test_a_voice_that_never_heard_a_symbol_borrows_the_nearest():
    table = SymbolTable.build(TextSettings(), ["AH1", "."])
    assert table.ids(["AH0", "?"]) == table.ids(["AH1", "."])
    assert table.extended(["?"]).symbols == (*table.symbols, "?")
    other = SymbolTable(("_", "ˈa", "ɪ", "ong4"))
    nearest = [other.nearest(symbol) for symbol in ("ˌaː", "aɪ", "ong2", "z")]
    assert nearest == [("ˈa",), ("ˈa", "ɪ"), ("ong4",), ()]


def test_threads_share_a_front_end():
    texts = [f"Item {number} cost ${number}.50, zorbly." for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(spoken, texts)) == list(map(spoken, texts))


@pytest.mark.parametrize("settings", EVERY_KIND, ids=str)
@given(text=TEXTS)
def test_no_string_crashes_it(settings, text):
    front_end = FrontEnd(settings)
    with contextlib.suppress(TextError):
        for sentence in front_end.sentences(text):
            assert sentence.symbols[0] == START
            assert sentence.symbols[-1] in MARKS
            for word in sentence.words:
                assert 0 <= word.start < word.end <= len(text)
                assert word.symbols
                assert not any(map(SymbolTable.is_pause, word.symbols))


@given(TEXTS)
def test_every_letter_and_digit_is_spoken_or_reported(text):
    with contextlib.suppress(TextError):
        sentence = ENGLISH.transcript(text)
        covered = {at for word in sentence.words for at in range(word.start, word.end)}
        missed = [char for at, char in enumerate(text) if char.isalnum() and at not in covered]
        assert len(missed) <= len("".join(sentence.dropped))


def test_colour_codes_from_a_terminal_are_no_text():
    assert spoken("\x1b[1;32mPassed\x1b[0m") == ["passed."]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("a remark-\r\n  able day", "a remarkable day."),
        ("a thous-\nand days", "a thousand days."),
        ("a long-\nforgotten day", "a long forgotten day."),
        ("the Franco-\nPrussian war", "the franco prussian war."),
        ("zorb\xad\nly", "zorbly."),
        ("pages 10-\n12", "pages ten to twelve."),
    ],
)
def test_a_word_that_is_broken_at_a_lines_end_is_mended(text, reading):
    assert spoken(text) == [reading]


@pytest.mark.parametrize("sounds", ["HH AH0 L OW1 " * 40, "HH AH0 " * 999, "həˈloʊ" * 80], ids=len)
def test_sounds_past_their_limit_are_refused_but_long_prose_in_braces_is_read(sounds):
    with pytest.raises(TextError, match="over 400 characters"):
        spoken(f"Say {{{sounds}}}")
    assert spoken("{" + "It rained. " * 50 + "}") == ["it rained."] * 50
