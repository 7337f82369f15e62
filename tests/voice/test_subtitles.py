import re
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import WordTiming
from tacotron_tf.text.documents.formats import parse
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


def test_subrip_shows_what_looks_like_markup_as_text():
    source = r"Use <b>bold</b> --> {\an8} if 1 < 2"
    text = subtitles(timed(source), source, "srt").split("\n", 2)[2]
    assert text.replace("\u2060", "") == source + "\n"
    assert not re.search(r"<b|</|-->|\{\\", text)


def test_a_document_is_shown_without_its_markup():
    source = "# A [b](x)\n1. **c** &amp; `d`\n\ne | f\n-|-\ng | ![hi](y)"
    words = [
        replace(w, start=w.start / 4, end=w.end / 4) for w in timed(source, r"\b(?:[A-g1]|hi)\b")
    ]
    cues = subtitles(words, parse(source, "markdown"), "srt")
    assert cues.splitlines()[2:] == ["A b 1. c & d e, f g, hi"]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.floats(0.05, 0.6), st.floats(0, 1)), min_size=1)
)
def test_no_cue_is_too_short_to_read_or_overlaps_another(pieces):
    source, words, now = "", [], 0.0
    for text, length, pause in pieces:
        words.append(
            WordTiming(text, text, now, now + length, (len(source), len(source + text) - 1))
        )
        source, now = source + text, now + length + pause
    clocks = re.findall(r"00:(\d\d):([\d.]+)", subtitles(words, source, "vtt"))
    times = [60 * int(minutes) + float(seconds) for minutes, seconds in clocks]
    assert times == sorted(times)
    assert all(end - start >= 0.83 for start, end in zip(times[::2], times[1::2], strict=True))
