import pytest

from tacotron_tf.audio.io.subtitles import Cue, format_cues, read_cues
from tacotron_tf.errors import TextError

SRT = """1
00:00:01,000 --> 00:00:03,200
{\\an8}<font color="red">Fish &amp;</font>
chips.

2
00:00:04,000 --> 00:00:06,000
<i>It was</i>
1984
"""
VTT = """WEBVTT

STYLE
::cue { color: red }

first
00:01.000 --> 00:03.200 align:start
<v Ann>Fish<00:01.500><c> &amp;</c>
chips.

NOTE Not to be read.

second
00:00:04.000 --> 00:00:06.000
chips.
It was
1984
"""  # Rolling captions repeat the line before.


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("text", "kind", "lines"), [(SRT, "srt", (2, 7)), (VTT, "vtt", (7, 14))])
def test_cues_have_their_times_and_only_their_words(text, kind, lines, line_end):
    assert read_cues("\ufeff" + text.replace("\n", line_end), kind) == [
        Cue(1, 3.2, "Fish & chips.", lines[0]),
        Cue(4, 6, "It was 1984", lines[1]),
    ]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_what_is_written_is_read_back(kind):
    cues = [Cue(0.5, 2, "Write <b> --> &amp;"), Cue(3601, 3602, "42")]
    assert [cue[:3] for cue in read_cues(format_cues(cues, kind), kind)] == [c[:3] for c in cues]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SRT.replace("00:00:06,000", "6"), "Line 7"),
        (SRT.replace("-->", "to"), "Line 2"),
        ("Hi.", "no time codes"),
        (SRT + "a" * 10_001, "over"),
    ],
    ids=range(4),
)
def test_faults_are_named(text, message):
    with pytest.raises(TextError, match=message):
        read_cues(text, "srt")
