import base64
import io
import re

import numpy as np
import pytest
import soundfile

from tacotron_tf import VoiceError
from tacotron_tf.audio.io.encoding import pcm16
from tests.books import epub
from tests.voices import tiny_voice, voice_of


def test_word_times_point_into_the_source():
    source = "<p>Fish &amp; ch<b>ips</b></p>"
    words = tiny_voice().synthesize(source, text_format="html").words
    assert [word.text for word in words] == ["Fish", "&", "chips"]
    assert [source[slice(*word.span)] for word in words] == ["Fish", "&amp;", "ch<b>ips"]


def test_a_book_is_given_by_its_path(tmp_path):
    (path := tmp_path / "book.epub").write_bytes(epub(["<p>Low tide</p>"]))
    assert [word.text for word in tiny_voice().synthesize(path).words] == ["Low", "tide"]


def test_markdown_in_pieces_says_what_the_whole_does():
    text = (
        "See [Dr. No. Go](http://a.b/c).\n\n```\nx = 1. Then\n\ny.\n```\n\n- **One. Two.**\n- End"
    )
    pieces = tiny_voice().stream(iter(text), text_format="markdown", by_sentence=True)
    whole = tiny_voice().synthesize(text, text_format="markdown")
    assert [word.span for piece in pieces for word in piece.words] == [w.span for w in whole.words]


def test_a_voice_that_cannot_change_its_pace_still_reads_emphasis():
    assert voice_of("lpc").synthesize("*Go*", text_format="markdown").words[0].text == "Go"
    with pytest.raises(VoiceError, match="pace"):
        voice_of("lpc").synthesize("*Go*", text_format="markdown", pace=2)


def test_ssml_changes_the_speaker():
    voice = tiny_voice()
    both = voice.synthesize('<speak>Hi. <voice name="bob">Bye.</voice></speak>').audio
    ann, bob = voice.synthesize("Hi.").audio, voice.synthesize("Bye.", speaker="bob").audio
    np.testing.assert_array_equal(both[: len(ann)], ann)
    np.testing.assert_array_equal(both[-len(bob) :], bob)


def test_speech_plays_in_a_notebook():
    speech = tiny_voice().synthesize("Hi.")
    wav = base64.b64decode(re.search('<audio .*base64,(.*)"', speech._repr_html_())[1])
    np.testing.assert_array_equal(
        soundfile.read(io.BytesIO(wav), dtype="int16")[0], pcm16(speech.audio)
    )
