import dataclasses
import functools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacotron_tf import Speech, Voice, VoiceError
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tests.voices import MEL, voice_of

bundled = functools.cache(Voice.load)


def melody(text, voice=None, **options):
    """The semitones of the audio's voiced frames."""
    f0 = track_pitch((voice or bundled()).synthesize(text, **options).audio, MEL)
    return 12 * np.log2(f0[f0 > 0])


def rise(text, voice=None, **options):
    """How much higher it ends than the same words as a statement."""
    asked, stated = (melody(each, voice, **options) for each in (text, text.replace("?", ".")))
    return np.median(asked[len(asked) * 5 // 6 :]) - np.median(stated[len(stated) * 5 // 6 :])


def with_question_mark(rising):
    """The bundled voice as if its corpus had questions, which taught it to rise or did not."""
    spec, real = bundled()._spec, bundled()._backend
    table = SymbolTable(tuple("?" if name == "," else name for name in spec.symbols.symbols))

    def predict(inputs):
        symbols, shift = inputs["symbols"].copy(), inputs["pitch_shift"].copy()
        if symbols[0, -1] == table.index["?"]:
            symbols[0, -1] = table.index["."]
            shift[0, -4:] += 9 * rising
        return real.predict({**inputs, "symbols": symbols, "pitch_shift": shift})

    backend = mock.Mock(wraps=real, **vars(real) | {"predict": predict})
    return Voice(dataclasses.replace(spec, symbols=table), backend)


@pytest.mark.parametrize(
    "text", ["Is the door locked?", "You sold the car?", "It was cold last night, wasn't it?"]
)
def test_a_yes_or_no_question_rises(text):
    assert rise(text) > 3


@pytest.mark.parametrize(
    "text",
    [
        "So, where is the key?",
        "Is it red or green?",
        '<speak>Why did <break time="1s"/> the old man leave?</speak>',
    ],
)
def test_other_questions_fall(text):
    assert abs(rise(text)) < 1


def test_a_rise_glides_even_within_one_vowel():
    ending = melody("Is it true?")[-12:]
    assert ending[-1] - ending[0] > 4
    assert np.abs(np.diff(ending)).max() < 1.5


def test_a_flat_voice_stays_flat():
    assert abs(rise("Is the door locked?", pitch_flatten=True)) < 0.1


def test_an_exclamation_is_higher_and_wider():
    exclaimed, stated = melody("What a fine day!"), melody("What a fine day.")
    assert exclaimed.mean() > stated.mean() + 1
    assert exclaimed.std() > stated.std()


def test_a_voice_that_learnt_the_rise_keeps_its_own():
    learnt, not_learnt = with_question_mark(rising=True), with_question_mark(rising=False)
    assert rise("Was it a long day?", not_learnt) > 3
    own = learnt.synthesize("Was it a long day?")
    with mock.patch("tacotron_tf.voice.melody.Intonation.melody", return_value=None):
        np.testing.assert_array_equal(own.audio, learnt.synthesize("Was it a long day?").audio)


def test_variation_follows_the_seed_and_the_place():
    text = "The lamp was left burning all night."
    first, again, other = (bundled().synthesize(text, variation=1, seed=n) for n in (1, 1, 2))
    np.testing.assert_array_equal(first.audio, again.audio)
    assert first.symbols != other.symbols
    assert first.duration == pytest.approx(bundled().synthesize(text).duration, rel=0.15)
    repeated = bundled().synthesize(f"{text} {text}", variation=1, seed=1).symbols
    assert repeated[: len(first.symbols)] == first.symbols != repeated[-len(first.symbols) :]


@settings(max_examples=8)
@given(
    st.lists(
        st.sampled_from(["is", "it", "why", "or", "hm,", "psst?", '"true?"', "no!", "wonderfully"]),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from([0, 2]),
)
def test_streamed_pieces_have_the_melody_of_the_whole(words, variation):
    pieces = [f"{word} " for word in words]
    whole = bundled().synthesize("".join(pieces), variation=variation)
    joined = Speech.join(bundled().stream(iter(pieces), variation=variation))
    np.testing.assert_allclose(joined.audio, whole.audio, atol=2e-3)


def test_a_tacotron_reports_each_unknown_mark_once_and_refuses_variation(caplog):
    tacotron = voice_of("lpc")
    table = SymbolTable.build(tacotron._spec.text, seen=["."])
    voice = Voice(dataclasses.replace(tacotron._spec, symbols=table), tacotron._backend)
    tacotron.synthesize("Go?")
    assert "full stop" not in caplog.text
    voice.synthesize("Go? Go! Go?")
    assert [caplog.text.count(f"reads '{mark}' as a full stop") for mark in "?!"] == [1, 1]
    with pytest.raises(VoiceError, match="variation"):
        voice.synthesize("Go.", variation=1)


def test_a_language_without_question_words_is_reported(caplog):
    spec = dataclasses.replace(bundled()._spec, text=TextSettings("fi"))
    spec = dataclasses.replace(spec, symbols=SymbolTable.build(spec.text, seen=".on"))
    Voice(spec, bundled()._backend).synthesize("On?")
    assert "no rules for questions in 'fi'" in caplog.text


@pytest.mark.parametrize("speaker", ["heart", "reed"])
@pytest.mark.parametrize("text", ["Does she play the violin?", "Would that be enough?"])
def test_a_speaker_whose_statements_end_in_creak_still_rises(speaker, text):
    asked = melody(text, speaker=speaker)
    assert 3 < np.median(asked[len(asked) * 5 // 6 :]) - np.median(asked) < 12


@pytest.mark.parametrize("name", ["bundled", "en-fast"])
def test_a_question_ends_in_silence_after_its_own_symbols(name):
    speech = bundled(name).synthesize("Have they fixed the roof?")
    assert [symbol for symbol, _ in speech.symbols[-3:]] == ["UW1", "F", "?"]
    assert sum(frames for _, frames in speech.symbols) * MEL.hop_size == len(speech.audio)
    assert np.abs(speech.audio[-100:]).max() < 2e-3
