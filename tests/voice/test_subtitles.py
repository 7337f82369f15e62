import re

from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import WordTiming
from tacotron_tf.voice.subtitles import subtitles

PIECES = ["a ", "word ", '"quoted," ', "(aside) ", "extraordinary  ", "end.\n", "why? ", "so — "]


def timed(source, pattern=r"\w+", start=0.0):
    """A word every half second."""
    return [
        WordTiming(found[0], found[0], start + n / 2, start + n / 2 + 0.4, found.span())
        for n, found in enumerate(re.finditer(pattern, source))
    ]


def test_subrip_has_a_cue_for_each_sentence_with_its_punctuation():
    source = '"Well-made," she said. (Was it?)'
    assert subtitles(timed(source, start=3599), source, "srt") == (
        '1\n00:59:59,000 --> 01:00:00,900\n"Well-made," she said.\n\n'
        "2\n01:00:01,000 --> 01:00:01,900\n(Was it?)\n"
    )


def test_webvtt_drops_markup_and_escapes_text():
    source = '<speak>Tom &amp; <prosody rate="slow">Ann</prosody>,<break/>Bob</speak>'
    assert subtitles(timed(source, "Tom|Ann|Bob"), source, "vtt", ssml=True) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:01.400\nTom &amp; Ann, Bob\n"
    )


@given(st.lists(st.sampled_from(PIECES), min_size=1))
def test_cues_hold_the_whole_text_in_short_lines(words):
    source = "".join(words)
    cues = [cue.splitlines()[2:] for cue in subtitles(timed(source), source, "srt").split("\n\n")]
    assert " ".join(line for cue in cues for line in cue).split() == source.split()
    assert all(len(line) <= 42 for cue in cues for line in cue)
