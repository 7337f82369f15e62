import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import Voice
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.alignment import aligner
from tacotron_tf.corpus.alignment.hmm import Inventory, best_path, prior_means, sound_of
from tests.corpora import sentence, speak


def test_boundaries_are_learnt_from_a_flat_start():
    clips = [speak(sentence(index), seed=index) for index in range(60)]
    inventory = Inventory({symbol for clip in clips for symbol in clip.symbols}, states=2)
    utterances = []
    for clip in clips:
        mel = log_mel(clip.audio, MelSettings())
        frames = aligner.with_slopes(aligner.cepstra(mel))
        utterances.append(
            aligner.Utterance(frames, aligner.is_speech(mel), inventory.chain(clip.symbols))
        )
    model = aligner.train(utterances, inventory)
    errors = []
    for clip, utterance in zip(clips, utterances, strict=True):
        symbols = utterance.chain.symbol[aligner.align(model, utterance).states]
        ends = np.cumsum(np.bincount(symbols, minlength=len(clip.symbols))) - 0.5
        errors.extend(np.abs(ends - np.cumsum(clip.samples) / 256)[:-1])
    assert np.median(errors) < 1.5  # Frames; a phoneme lasts about eight.
    assert np.mean(np.array(errors) < 3) > 0.9


def test_the_prior_aligns_five_english_sentences():
    voice = Voice.load("en-fast")
    readings = [voice.synthesize(sentence(index), speaker="bdl") for index in range(5)]
    transcripts, durations = zip(
        *(zip(*each.symbols, strict=True) for each in readings), strict=True
    )
    inventory = Inventory({symbol for each in transcripts for symbol in each}, states=2)
    timbre = aligner.timbre(each.mel for each in readings)
    utterances = [
        aligner.Utterance.of(each.mel, timbre, inventory.chain(symbols))
        for each, symbols in zip(readings, transcripts, strict=True)
    ]
    truth = np.concatenate([np.repeat(np.arange(len(each)), each) for each in durations])

    def share_right(prior):
        model = aligner.train(utterances, inventory, prior=prior)
        found = [each.chain.symbol[aligner.align(model, each).states] for each in utterances]
        return np.mean(np.concatenate(found) == truth)

    assert (
        share_right(None) < 0.75 < 0.85 < share_right(prior_means(inventory, MelSettings(), 1000))
    )


@pytest.mark.parametrize(
    ("symbols", "mel", "frames"),
    [
        ("abc", MelSettings(), 1000),
        (["K", "AE1"], MelSettings(bands=40), 1000),
        (["K", "AE1"], MelSettings(), 100_000),
    ],
)
def test_other_symbols_other_features_and_long_corpora_have_no_prior(symbols, mel, frames):
    assert prior_means(Inventory(symbols, states=2), mel, frames) is None


@given(
    st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=4),
    st.integers(0, 20),
    st.integers(1, 2),
    st.sampled_from([("^", " ", "."), ("", ", ", ""), ('"(', " - ", ')."')]),
)
def test_any_scores_give_a_path_through_every_sound(words, spare_frames, states, marks):
    symbols = [*marks[0], *marks[1].join(words), *marks[2]]
    spoken = np.array([symbol in "abc" for symbol in symbols])
    inventory = Inventory("abc", states)
    chain = inventory.chain(symbols)
    shape = states * spoken.sum() + spare_frames, inventory.size
    scores = 30 * np.random.default_rng(spare_frames).normal(size=shape).astype(np.float32)
    path = best_path(scores, chain.classes, chain.skip_from, chain.entry_cost)
    assert (np.diff(path) >= 0).all()
    assert (np.bincount(chain.symbol[path], minlength=len(symbols))[spoken] >= states).all()


@pytest.mark.parametrize(
    ("symbol", "sound"), [("IY1", "IY"), ("AH0", "AH0"), ("ang3", "ang"), ("ˈa", "a"), ("7", "7")]
)
def test_stress_and_tone_share_a_model(symbol, sound):
    assert sound_of(symbol) == sound
