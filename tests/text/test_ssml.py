import contextlib
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.sentence import Prosody
from tacotron_tf.text.settings import TextSettings

ENGLISH = FrontEnd(TextSettings())


def read(ssml):
    return list(ENGLISH.sentences(ssml, ssml=True))


def words(ssml):
    return [word for sentence in read(ssml) for word in sentence.words]


@pytest.mark.parametrize(
    ("attributes", "seconds"),
    [('time="250ms"', 0.25), ('time="1.5s"', 1.5), ('strength="strong"', 0.7), ("", 0.4)],
)
def test_break(attributes, seconds):
    first, second = read(f"<speak>one<break {attributes}/>two</speak>")
    assert (first.spoken, first.pause_after, second.spoken) == ("one,", seconds, "two.")


def test_breaks_at_the_edges_and_of_no_length():
    (sentence,) = read('<break time="1s"/>one<break strength="none"/>two.<break time="2s"/>')
    assert (sentence.pause_before, sentence.spoken, sentence.pause_after) == (1, "one two.", 2)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('rate="slow"', (0.75, 0, 1)),
        ('rate="150%"', (1.5, 0, 1)),
        ('rate="-20%"', (0.8, 0, 1)),
        ('rate="2"', (2, 0, 1)),
        ('pitch="-3st"', (1, -3, 1)),
        ('pitch="+100%"', (1, 12, 1)),
        ('volume="-20dB"', (1, 0, 0.1)),
        ('volume="silent" pitch="high"', (1, 3, 0)),
    ],
)
def test_prosody_reaches_only_its_own_symbols(attributes, expected):
    (sentence,) = read(f"one <prosody {attributes}>two</prosody> three")
    values = [(each.pace, each.pitch, each.volume) for each in sentence.prosodies]
    first, stop = sentence.word_ranges[1]
    assert len(values) == len(sentence.symbols)
    assert all(value == pytest.approx(expected) for value in values[first:stop])
    assert set(values[:first] + values[stop + 1 :]) == {(1, 0, 1)}


def test_nested_prosody_adds_up():
    (word,) = words(
        '<prosody rate="50%" pitch="+1st"><prosody rate="3" pitch="2st">a</prosody></prosody>'
    )
    assert word.prosody == Prosody(1.5, 3, 1)


def test_emphasis_is_slower_higher_and_louder_by_level():
    levels = ("reduced", "none", "moderate", "strong")
    each = [words(f'<emphasis level="{level}">go</emphasis>')[0].prosody for level in levels]
    for weaker, stronger in itertools.pairwise(each):
        assert stronger.pace < weaker.pace
        assert stronger.pitch > weaker.pitch
        assert stronger.volume > weaker.volume


@pytest.mark.parametrize(
    ("attributes", "text", "reading"),
    [
        ('"characters"', "cab4", "c a b four."),
        ('"characters"', "x²", "x squared."),
        ('"cardinal"', "1984", "one thousand nine hundred eighty four."),
        ('"cardinal"', "XIV", "fourteen."),
        ('"ordinal"', "22", "twenty second."),
        ('"number" format="digits"', "120", "one two zero."),
        ('"telephone"', "555 0100", "five five five, zero one zero zero."),
        ('"fraction"', "2/15", "two fifteenths."),
        ('"date" format="dmy"', "3/4/2021", "the third of april twenty twenty one."),
        ('"date" format="ym"', "1999-07", "july nineteen ninety nine."),
        ('"time"', "2:30pm", "two thirty p m."),
        ('"cardinal"', "many", "many."),
    ],
)
def test_say_as(attributes, text, reading):
    assert read(f"<say-as interpret-as={attributes}>{text}</say-as>")[0].spoken == reading


@pytest.mark.parametrize(
    "attributes",
    [
        'alphabet="ipa" ph="təˈmɑːtoʊ"',
        'ph="T AH0 M AA1 T OW0"',
        'alphabet="x-arpabet" ph="t ah0 m aa1 t ow"',
    ],
)
def test_phoneme(attributes):
    (word,) = words(f"<phoneme {attributes}>tomato</phoneme>")
    assert (word.spoken, " ".join(word.symbols)) == ("tomato", "T AH0 M AA1 T OW0")


def test_paragraphs_and_sentences():
    sentences = read("<p><s>One</s><s>Two</s></p>\n<p>Three</p>")
    assert [(each.spoken, each.pause_after) for each in sentences] == [
        ("one.", 0),
        ("two.", PARAGRAPH_PAUSE),
        ("three.", 0),
    ]


@pytest.mark.parametrize("template", ["{}", '\n<?xml version="1.0"?>\r\n<speak>{}</speak>'])
def test_spans_point_into_the_document(template):
    source = template.format(
        'Café &amp;\r\n<emphasis>$5</emphasis> <sub alias="world wide"> WW </sub><!-- é --> '
        '<say-as interpret-as="digits">42</say-as> na&#239;ve <![CDATA[end]]>'
    )
    assert [(word.spoken, source[word.start : word.end]) for word in words(source)] == [
        *[("cafe", "Café"), ("and", "&amp;"), ("five", "$5"), ("dollars", "$5")],
        *[("world", "WW"), ("wide", "WW"), ("four", "42"), ("two", "42")],
        *[("naive", "na&#239;ve"), ("end", "end")],
    ]


def test_rules_see_across_tags():
    assert read("Dr. <emphasis>Lee</emphasis> ran <emphasis>1</emphasis> km")[0].spoken == (
        "doctor lee ran one kilometer."
    )


def test_other_tags_are_spoken_with_a_warning(caplog):
    assert read('<voice name="x">Hi <mark name="m"/>there</voice>')[0].spoken == "hi there."
    assert "<voice>" in caplog.text
    assert "<mark>" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('<!DOCTYPE speak [<!ENTITY a "b">]><speak>&a;</speak>', "DOCTYPE"),
        ("<s>" * 40 + "deep" + "</s>" * 40, "nested"),
        ("<speak>one\ntwo & three</speak>", "line 2, column 6"),
        ("<speak>open", "Close each tag"),
        ('a <break time="-1s"/>', "column 3: time cannot be"),
        ('a <break time="5"/>', "250ms"),
        ("a" + '<break time="60s"/>' * 11, "breaks come to"),
        ('<prosody rate="0">a</prosody>', "25% to 400%"),
        ('<prosody rate="nan">a</prosody>', "rate cannot be"),
        ('<prosody pitch="200Hz">a</prosody>', r"\+2st"),
        ("<sub>a</sub>", "needs alias"),
        ('<phoneme ph="???">a</phoneme>', "cannot read the phonemes"),
        ('<phoneme alphabet="x-sampa" ph="a">a</phoneme>', "alphabet"),
        ("<speak><break/></speak>", "nothing to say"),
        pytest.param("a " * 100_001, "in parts", id="too long"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(TextError, match=message):
        read(source)


TAGS = st.sampled_from(
    [
        *("s", "p", "x", "break", "emphasis", 'sub alias="{}"', 'phoneme ph="{}"'),
        *('prosody rate="{}"', 'prosody pitch="{}st"', 'prosody volume="{}dB"'),
        *(f'say-as interpret-as="{kind}" format="md"' for kind in ("date", "ordinal", "fraction")),
    ]
)
TEXT = st.text("ab A019.,-/é😀", max_size=6)


def element(tag, value, children):
    return f"<{tag.format(value)}>{''.join(children)}</{tag.split()[0]}>"


@given(
    st.recursive(TEXT, lambda inner: st.builds(element, TAGS, TEXT, st.lists(inner, max_size=3)))
)
def test_any_document_is_read_or_refused(source):
    with contextlib.suppress(TextError):
        assert all(0 <= word.start <= word.end <= len(source) for word in words(source))


@pytest.mark.parametrize(
    ("source", "reading"),
    [
        ("<voice>Good</voice><voice>night</voice>", "good night."),
        ('cup<mark name="a"/>board, <w>cup<emphasis>board</emphasis></w>', "cup board, cupboard."),
        ("<emphasis>Ann</emphasis>'s <sub alias='big'>b</sub>cat", "ann's big cat."),
        ("<metadata><p>No</p></metadata>Yes <audio><desc>no</desc>ding</audio>", "yes ding."),
        ('Red,<break strength="none"/> green<break strength="none"/>. Blue?', "red green blue?"),
    ],
)
def test_tags_part_words_descriptions_are_silent_and_a_break_can_be_none(source, reading):
    assert [sentence.spoken for sentence in read(source)] == [reading]


def test_voice_names_a_speaker():
    front_end = FrontEnd(TextSettings(), speakers=("ann", "bob"))
    source = 'He said <voice name="cy bob"><emphasis>go</emphasis> on</voice> to me'
    assert [(each.speaker, each.spoken) for each in front_end.sentences(source, ssml=True)] == [
        (None, "he said,"),
        ("bob", "go on,"),
        (None, "to me."),
    ]
    with pytest.raises(TextError, match="Did you mean 'ann'"):
        list(front_end.sentences('<voice name="anne">Hi</voice>', ssml=True))
