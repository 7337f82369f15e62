from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tacotron_tf
from tacotron_tf import SettingsError, Speech, TextError, Voice, VoiceError
from tacotron_tf.voice.backend import vocode
from tacotron_tf.voice.runtimes.graphs import Graphs
from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend
from tests.voices import MEL, loudness, semitones, stored_voice, tiny_voice, voice_folder

TEXT = "The lamp was left burning all night."


def say(text=TEXT, **options):
    return tiny_voice().synthesize(text, **options)


def spied_voice():
    backend = mock.Mock(wraps=(real := tiny_voice()._backend), **vars(real))
    return Voice(stored_voice().spec, backend), backend


def melody(**options):
    """Semitones above the speaker's mean, in each frame."""
    voice, backend = spied_voice()
    voice.synthesize(TEXT, **options)
    return 12 * np.log2(backend.generate.call_args.args[0]["f0"][0] / 200)


def test_every_public_name_exists():
    assert all(getattr(tacotron_tf, name).__name__ == name for name in tacotron_tf.__all__)


def test_audio_mel_and_symbols_share_one_clock():
    speech = say("One thing. Then another.\n\nA new paragraph.")
    assert speech.audio.dtype == np.float32
    assert len(speech.audio) == len(speech.mel) * MEL.hop_size
    assert sum(frames for _, frames in speech.symbols) == len(speech.mel)
    assert loudness(speech.audio) > -70


def test_a_sentence_does_not_depend_on_its_place():
    alone, last = say().audio, say(f"Something comes first. {TEXT}").audio
    np.testing.assert_array_equal(last[-len(alone) :], alone)


def test_the_seed_changes_only_the_noise():
    first, again, other = say(), say(seed=0), say(seed=1)
    np.testing.assert_array_equal(first.audio, again.audio)
    np.testing.assert_array_equal(first.mel, other.mel)
    assert not np.array_equal(first.audio, other.audio)


@pytest.mark.parametrize("pace", [0.5, 2])
def test_pace_scales_speech_and_pauses_at_the_same_pitch(pace):
    text = f"{TEXT} {TEXT}"
    plain, paced = say(text), say(text, pace=pace)
    assert paced.duration == pytest.approx(plain.duration / pace, rel=0.05)
    assert semitones(paced.audio) == pytest.approx(semitones(plain.audio), abs=0.5)


@pytest.mark.parametrize("shift", [-3, 4])
def test_pitch_shift_is_heard_at_the_same_length(shift):
    plain, shifted = say(), say(pitch_shift=shift)
    assert semitones(shifted.audio) - semitones(plain.audio) == pytest.approx(shift, abs=0.5)
    assert shifted.duration == plain.duration


@pytest.mark.parametrize(
    ("options", "factor"),
    [
        ({"pitch_flatten": True}, 0),
        ({"pitch_invert": True}, -1),
        ({"pitch_amplify": 2}, 2),
        ({"pitch_amplify": 1.5, "pitch_invert": True}, -1.5),
    ],
)
def test_melody_controls_scale_it_about_the_mean(options, factor):
    assert melody().std() > 0.3
    np.testing.assert_allclose(melody(**options), factor * melody(), atol=0.01)


def test_volume_is_in_decibels():
    assert loudness(say(volume=-12).audio) - loudness(say().audio) == pytest.approx(-12, abs=1)


def test_speakers_are_chosen_by_name():
    ann, bob = (say(speaker=name, pitch_flatten=True).audio for name in ("ann", "bob"))
    assert semitones(bob) - semitones(ann) == pytest.approx(12 * np.log2(110 / 200), abs=0.5)
    with pytest.raises(VoiceError, match="ann, bob"):
        say(speaker="zed")


@pytest.mark.parametrize(
    "options",
    [
        *({"pace": value} for value in (0, -1, 1e-6, float("nan"), float("inf"), "fast")),
        {"pitch_shift": 100},
        {"seed": -1},
        {"seed": 0.5},
        {"pitch_flatten": True, "pitch_invert": True},
    ],
)
def test_nonsense_controls_are_refused_by_name(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        say(**options)


@pytest.mark.parametrize("text", ["", "  \n", "...", "你好"])
def test_nothing_to_say_is_an_error(text):
    with pytest.raises(TextError, match="nothing to say"):
        say(text)


def test_what_cannot_be_spoken_is_reported_or_refused():
    assert say("Good 😀 day.").dropped == ("😀",)
    with pytest.raises(TextError, match="😀"):
        say("Good 😀 day.", strict=True)


def test_words_map_to_the_written_text_and_to_their_sounds():
    text = "I paid 42.\n\nThen I left."
    speech = say(text)
    assert [word.text for word in speech.words] == ["I", "paid", "42", "Then", "I", "left"]
    assert all(text[slice(*word.span)] == word.text for word in speech.words)
    assert speech.words[2].spoken == "forty two"
    by_frame = [symbol for symbol, frames in speech.symbols for _ in range(frames)]
    start, end = (round(t * MEL.frame_rate) for t in (speech.words[5].start, speech.words[5].end))
    assert list(dict.fromkeys(by_frame[start:end])) == ["L", "EH1", "F", "T"]
    assert by_frame[start - 1] != "L"
    assert by_frame[end : end + 1] != ["T"]


def test_a_stream_equals_the_whole():
    text = f"{TEXT} Yes. " + "Again and " * 12 + "again."
    pieces, whole = list(tiny_voice().stream(text, seed=3)), say(text, seed=3)
    assert 0.2 <= pieces[0].duration < 0.25
    joined = Speech.join(pieces)
    assert np.abs(joined.audio - whole.audio).max() < 1e-4 * np.abs(whole.audio).max()
    assert (joined.words, joined.symbols) == (whole.words, whole.symbols)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 40), max_size=6))
def test_any_chunks_equal_the_whole(sizes):
    voice, backend = spied_voice()
    whole = voice.synthesize("Many a mile.").audio
    chunks = [audio for _, audio in vocode(backend, backend.generate.call_args.args[0], 0, sizes)]
    assert np.abs(np.concatenate(chunks) - whole).max() < 1e-4 * np.abs(whole).max()


def test_a_stream_works_only_as_far_as_it_is_read():
    voice, backend = spied_voice()
    next(voice.stream(f"{TEXT} " * 50))
    assert (backend.predict.call_count, backend.generate.call_count) == (1, 1)


@pytest.mark.parametrize("pace", [0.5, 1, 3])
def test_a_long_sentence_starts_before_the_rest_of_it_is_predicted(pace):
    text, (voice, backend) = "Again and " * 20 + "again.", spied_voice()
    stream, whole = voice.stream(text, pace=pace), say(text, pace=pace)
    first = next(stream)
    (call,) = backend.predict.call_args_list
    assert backend.predict(call.args[0])["mel"].shape[1] < 30
    joined = Speech.join([first, *stream])
    np.testing.assert_allclose(joined.mel, whole.mel, atol=1e-4)
    assert np.abs(joined.audio - whole.audio).max() < 1e-4 * np.abs(whole.audio).max()


def test_griffin_lim_streams_by_sentence():
    voice = Voice.load(voice_folder(), vocoder="griffin_lim")
    first, _, second = voice.stream(f"{TEXT} Yes.")
    np.testing.assert_array_equal(first.mel, say().mel)
    assert loudness(first.audio) > -70
    assert [word.text for word in second.words] == ["Yes"]


def test_threads_do_not_disturb_each_other():
    def speak(seed):
        return say("word " * (seed + 1), seed=seed, pace=1 + seed / 8).audio

    with ThreadPoolExecutor(8) as threads:
        np.testing.assert_equal(list(threads.map(speak, range(8))), list(map(speak, range(8))))


def test_a_lexicon_file_wins_over_the_voice(tmp_path):
    (tmp_path / "words.txt").write_text("zorblat Z UW1\n")
    with mock.patch.object(KerasBackend, "load", return_value=tiny_voice()._backend):
        speech = Voice.load(voice_folder(), lexicon=tmp_path / "words.txt").synthesize("zorblat")
    assert [symbol for symbol, _ in speech.symbols] == ["^", "Z", "UW1", "."]


def test_a_live_voice_follows_its_networks_without_tracing_again():
    graphs = Graphs.load(stored_voice())
    voice = Voice(graphs.spec, KerasBackend(graphs))
    graphs.acoustic.decoder.mel_projection.bias.assign_add(np.ones(MEL.bands, np.float32))
    expected = say().mel + 1
    with mock.patch.object(type(graphs.acoustic), "infer", side_effect=AssertionError):
        np.testing.assert_allclose(voice.synthesize(TEXT).mel, expected, atol=1e-4)
