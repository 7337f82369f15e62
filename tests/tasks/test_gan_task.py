"""What the GAN task adds for the universal vocoder, and for a vocoder of one's own."""

import dataclasses

import keras
import numpy as np
import pytest
import soxr
import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.quality import bandwidth, polarity
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.layers.random import random_scope
from tacotron_tf.models import NetworkSettings, Vocoder
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.registry import network_settings
from tacotron_tf.tasks.vocoders import augmentation
from tacotron_tf.tasks.vocoders.settings import GANTaskSettings
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import prepared_store, speak
from tests.tasks.test_vocoder_tasks import STEP, load, stacked

MEL = MelSettings()
SMALL = GANTaskSettings(crop_frames=12, periods=(3,), period_width=32, fft_sizes=(64,))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("gan"), clips=4)


@pytest.fixture(scope="module")
def audio():
    samples = speak("My shy boy took fish.", rate=MEL.sample_rate, silence=0.1).audio
    return samples[: len(samples) // 256 * 256].astype(np.float32)


def context_of(store):
    return ModelContext(store.mel, store.symbols, store.speakers)


class Dropping(Vocoder):
    settings_class = NetworkSettings

    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.net = keras.Sequential([keras.layers.Dense(256), keras.layers.Dropout(0.5)])

    def generate(self, inputs):
        return {"audio": tf.reshape(self.net(inputs["mel"]), [tf.shape(inputs["mel"])[0], -1])}


def test_the_preset_makes_the_network_that_ships():
    shipped = network_settings(read_voice().spec.vocoder.settings, "vocoder")
    assert load_hparams("universal_vocoder").vocoder == shipped


@pytest.mark.parametrize("discriminators", ["universal", "hifigan"])
def test_any_vocoder_meets_either_discriminators_in_training_mode(store, discriminators):
    plain = {"band_limits": False, "level_for_discriminators": False, "scales": 1}
    settings = dataclasses.replace(SMALL, discriminators=discriminators, scale_width=32, **plain)
    task = settings.build({"vocoder": Dropping(NetworkSettings(), context_of(store))}, store)
    for training, zeros in ((True, 0.5), (False, 0)):
        outcome = task.compute(stacked(load(task)), STEP._replace(training=training))
        assert np.mean(outcome.aux["fake"] == 0) == pytest.approx(zeros, abs=0.05)
        assert float(outcome.losses["adversarial"].total) > 0


def test_a_step_with_an_empty_row_reaches_every_weight(store):
    overrides = {"vocoder.width": 8, "vocoder.stack.blocks": 1, "vocoder.source_network.width": 8}
    overrides |= {
        "vocoder.source_network.stack": {
            "kind": "convolution",
            "blocks": 1,
            "hidden": 8,
            "dilations": [2],
        }
    }
    vocoder = build_model(load_hparams("universal_vocoder", overrides).vocoder, context_of(store))
    task = SMALL.build({"vocoder": vocoder}, store)

    @tf.function
    def gradients(batch):
        found = []
        for update in task.updates:
            with tf.GradientTape() as tape, random_scope(0):
                outcome = update.compute(batch, STEP)
                total = sum(x.weight * x.total for x in outcome.losses.values())
            found += tape.gradient(total, task.networks[update.networks[0]].trainable_variables)
            batch = {**batch, **outcome.aux}
        return [tf.norm(each) for each in found]

    rows = [load(task, index) for index in range(2)]
    norms = np.array(gradients(stacked(*rows, {name: 0 * x for name, x in rows[0].items()})))
    assert np.isfinite(norms).all()
    assert norms.min() > 0


def test_polarity_turns_with_the_recording(audio):
    assert polarity(audio) == -polarity(-audio)
    pulses = np.tile(np.eye(1, 150)[0], 100) + np.random.default_rng(0).normal(0, 0.01, 15000)
    assert (polarity(pulses), polarity(np.zeros(5000))) == (1, 1)


@pytest.mark.parametrize(("rate", "top"), [(8000, 4000), (16000, 8000), (22050, 11025)])
def test_bandwidth_finds_the_rate_of_the_recording(rate, top):
    noise = soxr.resample(np.random.default_rng(0).normal(0, 0.1, rate), rate, 22050)
    assert bandwidth(noise, 22050) == pytest.approx(top, abs=150)


def test_only_the_recorded_band_is_compared():
    time = np.arange(4410) / 22050
    low, high = (np.sin(2 * np.pi * hz * time).astype(np.float32) for hz in (7000, 10000))
    kept = augmentation.low_pass(tf.stack([low + high] * 2), tf.constant([8000.0, 11025.0]), MEL)
    np.testing.assert_allclose(kept, [low, low + high], atol=1e-3)


def test_a_varied_tone_keeps_mel_and_audio_in_step(audio):
    batch = {"waveform": tf.constant(audio[None]), "mel": tf.constant(log_mel(audio, MEL)[None])}
    with random_scope(1):
        only_tone = GANTaskSettings(blurred_share=0, band_limits=False)
        varied = augmentation.augment(batch, only_tone, MEL)
    loud = batch["mel"][0].numpy() > -6
    assert np.abs(varied["mel"] - batch["mel"])[0][loud].mean() > 0.1
    assert (
        np.abs(log_mel(varied["waveform"][0].numpy(), MEL) - varied["mel"][0])[loud].mean() < 0.02
    )


def test_blurring_smooths_the_mel_and_keeps_its_harmonics(audio):
    mel, f0 = log_mel(audio, MEL), track_pitch(audio, MEL)
    with random_scope(1):
        blurred, pitch = augmentation.blurred(tf.constant(mel[None]), tf.constant(f0[None]), MEL)
    blurred, voiced = blurred[0].numpy(), f0 > 0
    np.testing.assert_array_equal(pitch[0] > 0, voiced)
    in_time = [np.abs(np.diff(x, 2, axis=0)).mean() for x in (blurred, mel)]
    in_low_bands = [np.diff(x[voiced, :20]).std() for x in (blurred, mel)]
    assert in_time[0] < 0.9 * in_time[1]
    assert in_low_bands[0] > 0.7 * in_low_bands[1]
