"""Each tag's effect, measured on the sound."""

import numpy as np
import pytest

from tacotron_tf import Speech, TextError
from tests.voices import loudness, semitones, tiny_voice

MIDDLE = "many more lemon yellow miles"


def say(ssml, **options):
    return tiny_voice().synthesize(f"<speak>{ssml}</speak>", ssml=True, **options)


def parts(opening="", closing=""):
    """The sound of the words before a tag, and of those inside it."""
    speech = say(f"We were rolling along {opening}{MIDDLE}{closing} away.", pitch_flatten=True)
    words, rate = speech.words, speech.sample_rate
    spans = (words[0].start, words[2].end), (words[4].start, words[8].end)
    return [speech.audio[round(start * rate) : round(end * rate)] for start, end in spans]


def changes(opening, closing):
    """(length ratio, semitones, decibels) inside the tag, once sure that none leak out."""
    outside, inside = (
        (len(new) / len(old), semitones(new) - semitones(old), loudness(new) - loudness(old))
        for old, new in zip(parts(), parts(opening, closing), strict=True)
    )
    assert outside == pytest.approx((1, 0, 0), abs=0.05)
    return inside


def silence(speech):
    return np.count_nonzero(speech.audio == 0) / speech.sample_rate


def test_break_adds_its_time_as_silence():
    speech = say('One <break time="700ms"/> two.')
    assert silence(speech) == pytest.approx(0.7, abs=0.012)
    assert speech.words[1].start - speech.words[0].end >= 0.69


def test_break_may_come_first_or_last():
    speech = say('<break time="1s"/>One.<break time="0.5s"/>')
    assert silence(speech) == pytest.approx(1.5, abs=0.024)
    assert speech.words[0].start >= 0.99


def test_breaks_in_a_row_stream_in_short_pieces():
    text = "<speak>One" + '<break time="10s"/>' * 2 + "</speak>"
    pieces = list(tiny_voice().stream(text, by_sentence=True))
    assert max(piece.duration for piece in pieces) < 3.02
    speech = Speech.join(pieces)
    assert silence(speech) == pytest.approx(20, abs=0.012)
    assert sum(frames for _, frames in speech.symbols) == len(speech.mel)


def test_prosody_rate():
    length, pitch, _ = changes('<prosody rate="50%">', "</prosody>")
    assert (length, pitch) == pytest.approx((2, 0), abs=0.1)


def test_prosody_pitch():
    length, pitch, _ = changes('<prosody pitch="+3st">', "</prosody>")
    assert (length, pitch) == pytest.approx((1, 3), abs=0.2)


def test_prosody_volume():
    length, _, decibels = changes('<prosody volume="-6dB">', "</prosody>")
    assert length == 1
    assert decibels == pytest.approx(-6, abs=0.7)


def test_emphasis_is_slower_higher_and_louder():
    length, pitch, decibels = changes('<emphasis level="strong">', "</emphasis>")
    assert length > 1.05
    assert pitch > 0.5
    assert decibels > 0.5


def test_prosody_joins_the_requests_own_controls():
    slow_twice = say(f'<prosody rate="50%">{MIDDLE}</prosody>', pace=2)
    np.testing.assert_array_equal(slow_twice.audio, say(MIDDLE).audio)


@pytest.mark.parametrize(
    ("ssml", "plain"),
    [
        ('<say-as interpret-as="digits">42</say-as>', "four two"),
        ('<say-as interpret-as="ordinal">3</say-as>', "third"),
        ('<sub alias="world wide web">WWW</sub>', "world wide web"),
        ('<phoneme alphabet="ipa" ph="ˈdɔɡ">cat</phoneme>', "dog"),
        ("<s>one</s><s>two</s>", "One. Two."),
        ("<p>one</p><p>two</p>", "One.\n\nTwo."),
    ],
)
def test_tags_sound_like_the_text_they_stand_for(ssml, plain):
    np.testing.assert_array_equal(say(ssml).audio, tiny_voice().synthesize(plain).audio)


def test_paragraphs_lie_further_apart_than_sentences():
    assert silence(say("<p>a</p><p>b</p>")) > silence(say("<s>a</s><s>b</s>")) > 0.2


def test_other_tags_are_spoken_with_a_warning(caplog):
    np.testing.assert_array_equal(
        say("a <blink>bright</blink> day").audio, say("a bright day").audio
    )
    assert "blink" in caplog.text


@pytest.mark.parametrize(
    "ssml", ["<!DOCTYPE speak><speak>Hi</speak>", f"<speak>{'<s>' * 200}Hi{'</s>' * 200}</speak>"]
)
def test_doctypes_and_deep_nesting_are_refused(ssml):
    with pytest.raises(TextError):
        tiny_voice().synthesize(ssml, ssml=True)


def test_a_whole_document_is_recognised_unless_that_is_turned_off():
    document = '<?xml version="1.0"?>\n<speak>Hello.</speak>'
    assert [word.text for word in tiny_voice().synthesize(document).words] == ["Hello"]
    assert "speak" in [word.text for word in tiny_voice().synthesize(document, ssml=False).words]


def test_timings_point_into_the_markup():
    ssml = '<speak>Tom &amp; <emphasis>Ann</emphasis> <sub alias="on the web">online</sub></speak>'
    words = tiny_voice().synthesize(ssml, ssml=True).words
    assert [word.text for word in words] == ["Tom", "&", "Ann", "online"]
    assert [ssml[slice(*word.span)] for word in words[:3]] == ["Tom", "&amp;", "Ann"]
    assert words[3].spoken == "on the web"
