"""Keras and the engine meet: one model goes through `fit`, `train`, a checkpoint and a voice."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tacotron_tf
from tacotron_tf.models import FastPitch
from tests.corpora import write_corpus


def distance(one, other):
    pairs = zip(one.get_weights(), other.get_weights(), strict=True)
    return max(np.abs(ours - theirs).max() for ours, theirs in pairs)


@pytest.mark.slow
def test_a_ready_voice_is_fitted_speaks_and_trains_on_in_the_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "recordings", clips=6)

    features = tacotron_tf.prepare("recordings", "features")
    model, ready = (FastPitch.from_voice("bundled", features) for _ in range(2))
    model.compile(optimizer=keras.optimizers.AdamW(1e-4))
    model.fit(features.dataset("train", batch_size=8), verbose=0)
    assert 0 < distance(model, ready) < 1e-3
    speech = tacotron_tf.Voice.load(model, vocoder="bundled").synthesize("Hello.")
    assert speech.audio.std() > 1e-3

    path = tf.train.Checkpoint(model=model).save("checkpoint")
    tf.train.Checkpoint(model=ready).restore(path).expect_partial()  # It has no optimiser.
    assert distance(model, ready) == 0

    run = tacotron_tf.train(features, "runs/mine", model=model, vocoder="bundled", max_steps=2)
    assert 0 < distance(FastPitch.from_voice(run.folder), ready) < 0.05
    assert run.voice.synthesize("Hello.").audio.std() > 1e-3
