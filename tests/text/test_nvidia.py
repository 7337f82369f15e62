import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacotron_tf.text.frontend.front_end import FrontEnd, NothingToSay
from tacotron_tf.text.nvidia.options import dictionary_changes
from tacotron_tf.text.settings import NvidiaText, TextSettings
from tacotron_tf.text.symbols import SymbolTable

V2 = "english_cleaners_v2"


def reader(cleaners="english_cleaners", lexicon=(), **options):
    text = TextSettings(cleaners=cleaners, lexicon=lexicon, nvidia=NvidiaText(**options))
    return FrontEnd(text, SymbolTable.build(text))


def read(text, *arguments, ssml=False, **options):
    sentences = reader(*arguments, **options).sentences(text, ssml)
    return "|".join("".join(sentence.symbols) for sentence in sentences)


def test_ids_are_the_originals():
    table = reader().table
    assert len(table) == 148
    assert table.ids(["-", "!", "?", " ", "A", "a", "z", "@AA", "@B", "@ZH"]) == [
        *(1, 2, 10, 11, 12, 38, 63, 64, 88, 147)
    ]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("Hello world", "hello world"),
        (
            '(Well)  "no": it\'s a well-known; fact?! Yes.',
            "(well) no: it's a well-known; fact?! yes.",
        ),
        ("Mrs. Lee and Dr. No", "misess lee and doctor no"),
        (
            "1906, 2007, 1900 and 1984",
            "nineteen oh six, two thousand seven, nineteen hundred and nineteen eighty-four",
        ),
        ("3,121 or 101st", "three thousand, one hundred twenty-one or one hundred and first"),
        (
            "$3.50, $1.5, £2 or 0.25",
            "three dollars, fifty cents, one dollar, fifty cents, "
            "two pounds or zero point twenty-five",
        ),
        ("Café — Müller", "cafe -- muller"),
        ("Say {HH AH L OW1}, then", "say @HH@AH@L@OW1, then"),
    ],
)
def test_version_1_0(text, symbols):
    assert read(text) == symbols


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("The FBI's GPUs, etc.", "the f.b.i.'s g.p.u.'s, et cetera"),
        (
            "121 or 1200 in the 1920s",
            "one hundred and twenty one or twelve hundred in the nineteen twenties",
        ),
        ("$2.5 million & 5%", "two point five million dollars and five percent"),
        (
            "10:30AM, 2GB, 3x4, B1204",
            "ten thirty a.m., two gigabytes, three by four, b twelve zero four",
        ),
        ("Henry VIII and/or Müller", "henry eight and or mueller"),
    ],
)
def test_version_1_1(text, symbols):
    assert read(text, V2, version=1.1) == symbols


def test_only_words_with_one_pronunciation_become_phonemes():
    options = {"version": 1.1, "arpabet": True}
    assert read("The cat read zorbles.", V2, **options) == "the @K@AE1@T read zorbles."
    assert read("cat dog", V2, words=("cat", "dog D AA1 G"), **options) == "cat @D@AA1@G"


def test_the_originals_dictionary_overrules_ours(tmp_path):
    (tmp_path / "cmudict").write_text(
        "CAT  K AE1 T\nDOG  D AA1 G\nFISH  F IH1 SH\nFISH(1)  F IY1\n"
    )
    (tmp_path / "heteronyms").write_text("number\nCat\ndog days\n")
    words = tuple(dictionary_changes(tmp_path / "cmudict", tmp_path / "heteronyms"))
    symbols = read("cat dog fish number", V2, version=1.1, arpabet=True, words=words)
    assert symbols == "@K@AE1@T @D@AA1@G fish number"


def test_edge_spaces_and_a_table_of_its_own():
    assert read("Hi.", leading_space=True, trailing_space=True) == " hi. "
    assert read("Año 2, ¿sí?", "basic_cleaners", symbols=tuple("_ aosñí¿2")) == "año 2 ¿sí"


def test_words_keep_their_spans_and_ranges():
    text = "(Mr. Lee) paid $5, well-off."
    (sentence,) = reader().sentences(text)
    placed = [
        (text[word.start : word.end], "".join(sentence.symbols[first:stop]))
        for word, (first, stop) in zip(sentence.words, sentence.word_ranges, strict=True)
    ]
    assert placed == [
        *(("Mr.", "mister"), ("Lee", "lee"), ("paid", "paid"), ("$5", "five"), ("$5", "dollars")),
        *(("well", "well"), ("off", "off")),
    ]
    assert sentence.spoken == "(mister lee) paid five dollars, well-off."


def test_long_text_is_cut_between_sentences_and_loses_nothing():
    text = "(this one) has about fifty letters in it, or nearly so. " * 9
    passes = read(text).split("|")
    assert len(passes) == 3
    assert " ".join(passes) == text.strip()
    assert read("Title\n\nBody") == "title.|body"


def test_markup_and_lexicon_work():
    fast, digits = (
        '<prosody rate="200%">fast</prosody>',
        '<say-as interpret-as="digits">12</say-as>',
    )
    ssml = f"<speak>a {fast} {digits}</speak>"
    (sentence,) = reader().sentences(ssml, ssml=True)
    assert "".join(sentence.symbols) == "a fast one two"
    assert [each.pace for each in sentence.prosodies] == [1, 1, *[2] * 5, *[1] * 7]
    lexicon = ("SQL = sequel", "tomato T AH0 M AA1 T OW2")
    assert read("SQL, mysql tomato!", lexicon=lexicon) == "sequel, mysql @T@AH0@M@AA1@T@OW2!"


def test_what_the_table_lacks_is_reported():
    (sentence,) = reader().sentences('"Up" 5% 🙂')
    assert sentence.dropped == ("%", "🙂")


@settings(max_examples=150)
@given(st.text("aeIVXs 019.,$£%'\"(){}-!\né😀½", max_size=40), st.sampled_from([1.0, 1.1]))
def test_any_text_gives_symbols_of_the_table(text, version):
    front_end = reader(V2 if version > 1 else "english_cleaners", version=version, arpabet=True)
    try:
        sentences = list(front_end.sentences(text))
    except NothingToSay:
        return
    for sentence in sentences:
        assert min(front_end.table.ids(sentence.symbols)) > 0
        assert len(sentence.prosodies) == len(sentence.symbols)
        for word, (first, stop) in zip(sentence.words, sentence.word_ranges, strict=True):
            assert sentence.symbols[first:stop] == word.symbols
            assert 0 <= word.start < word.end <= len(text)
